"""Results as tools and people write them, read into trials."""

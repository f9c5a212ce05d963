"""Word files: one for co-authors, and what they send back."""

"""Paper writing: the 23 stages, with what the researcher already has in place of those that would make it."""

"""`manuscript.md`, the source of the paper."""

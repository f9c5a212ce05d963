"""What a sweep measured, and all that code computes from it."""

"""A study's `manuscript.md`: keeping what a person wrote in it, and exporting it."""

"""What code can be sure of in a paper with no model: its tables, and its agreement with itself."""

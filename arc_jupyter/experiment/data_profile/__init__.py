"""The parts of what a model is told of the user's data: its structure, and never a row."""

"""A Jupyter kernel inside the sandbox."""

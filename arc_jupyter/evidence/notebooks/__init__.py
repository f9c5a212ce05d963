"""What notebooks registered: reading it from their outputs, addressing it and printing it."""

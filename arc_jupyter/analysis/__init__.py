"""The analysis notebook: its files, and the agent that writes it."""

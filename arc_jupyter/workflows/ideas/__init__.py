"""Idea discovery: from a topic to ranked ideas, one refined proposal and its experiment plan."""

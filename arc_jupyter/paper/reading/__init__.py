"""Readers that turn a paper into plain blocks and remember where each character came from."""

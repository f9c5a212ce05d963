"""Drafting, editing and revising a paper."""

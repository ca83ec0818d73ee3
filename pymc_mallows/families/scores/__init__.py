"""Families in which each item has a score, and a ranking is the order of noisy scores."""

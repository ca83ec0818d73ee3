"""Likelihoods that are more than a field, one to a file."""

"""Checking what users pass, and matching its items by name, before PyMC casts anything."""

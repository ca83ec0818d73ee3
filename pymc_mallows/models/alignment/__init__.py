"""Giving the clusters of a mixture the same labels in all draws. ``align.py`` is the way in."""

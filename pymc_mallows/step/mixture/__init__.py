"""Mixtures, which run the compiled chain in several ways and add moves of their own."""

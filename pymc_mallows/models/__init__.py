"""Ready-made models and their fits."""

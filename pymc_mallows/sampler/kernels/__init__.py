"""The compiled half of the sampler. ``rounds.py`` is the loop, and the place to start."""

"""The sampler of ``fit`` for the score families. ``run.py`` is the way in."""

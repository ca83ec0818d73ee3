"""The terms of a log density that involve the consensus. ``base.py`` is their interface."""

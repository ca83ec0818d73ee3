"""Ready-made models and their fits, and what reads a hand-written model.

``exact.py``, ``mle.py`` and the checks of arguments that they share with ``fit`` load without PyMC.
"""

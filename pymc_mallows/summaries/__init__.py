"""Questions about a prior, an exact posterior or a fit. None of this loads PyMC.

``fit.py`` has the typed view of a DataTree through which the rest reads one.
"""

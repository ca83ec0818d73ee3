"""From a sheet and its description to the parts of a ``Rankings``. Nothing here guesses.

``table.py`` hands the sheet to the reader of its layout: ``numbers`` for ranks and scores,
``places`` for orderings and marks, ``comparisons`` for pairs and duels, or ``best_worst``.
"""

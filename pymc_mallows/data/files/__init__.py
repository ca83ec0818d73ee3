"""Reading and writing files of rankings.

``read.py`` takes a file through these steps:

1. ``sources`` reads it, and ``delimited``, ``workbooks`` or ``frames`` makes a *sheet*: the
   ``headings`` and the cells under them. ``preflib`` files need none of the later steps.
2. ``layouts`` finds the columns that may be a ranking *question*, from a ``sample`` of the rows.
   ``questions`` chooses one.
3. ``tables`` turns its cells into ranks or pairs, and the other ``columns`` into covariates.
"""

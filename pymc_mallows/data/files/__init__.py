"""Reading and writing files of rankings.

``read.py`` takes a table through three steps, each with a folder:

1. ``sheets/`` turns a file or a frame into a ``Sheet``: the headings, and the cells under them.
2. ``recognition/`` proposes a ``Description`` for each way in which the sheet could hold rankings.
   All guessing about columns is there. A proposal is used only if it has no rival and no doubt.
3. ``layouts/`` reads the sheet as the description says, and guesses nothing.

Any step can raise ``ChoiceNeeded``. ``advice.py`` then tries each choice, and offers those that
read the file. PrefLib's files describe themselves, and need only ``preflib.py``.
"""

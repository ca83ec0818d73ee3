"""From a file or a frame to a ``Sheet``: the headings, and the cells under them.

``sources`` gets the content. ``delimited``, ``workbooks``, ``statistical`` and ``frames`` each take
one kind of it, with ``headings`` for its first rows. ``tidying`` drops rows that are no answers.
"""

"""Proposing descriptions of a sheet. All guessing about what its columns are is here.

A ``Sample`` holds some of the rows. Each other file looks in it for one family of layouts, and
yields a ``Proposal`` for each way to read it. ``choosing.py`` takes the only one that fits, or
refuses with the rivals as choices.
"""

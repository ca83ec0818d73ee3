"""Exact tests of whether an item is the winner."""

__all__: list[str] = []

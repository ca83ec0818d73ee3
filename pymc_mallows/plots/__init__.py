"""Plots of what the other layers compute."""

__all__: list[str] = []

"""Ready-made models and their fits."""

__all__: list[str] = []

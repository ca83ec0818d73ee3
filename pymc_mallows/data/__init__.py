"""Rankings, their validation, and the files they come in."""

__all__: list[str] = []

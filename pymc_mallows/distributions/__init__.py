"""PyMC random variables, thin over ``permutations``."""

__all__: list[str] = []

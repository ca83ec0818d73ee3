"""The step method: reads a model's graph and runs the kernels."""

__all__: list[str] = []

"""An expert's prior on the consensus, and the ways to state one."""

__all__: list[str] = []

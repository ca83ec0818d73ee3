"""The one error that bad input raises."""


class RankingError(ValueError):
    """Input that cannot be used. The message names the cause and the way out.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> try:
    ...     pmm.Rankings.from_ranks([[0, 1, 2]])
    ... except pmm.RankingError:
    ...     print("ranks start at 1")
    ranks start at 1
    """

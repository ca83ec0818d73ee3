"""Refusing a posterior with infinite mass, along which a precision would drift for ever."""

from pymc_mallows.errors import RankingError

ESCAPED = 100  # a log precision that no data could support


def improper_posterior(name: str) -> RankingError:
    return RankingError(
        f"The posterior of {name!r} is improper: its prior is improper, and one "
        "ranking agrees with every assessor and with the prior on the consensus, so nothing bounds "
        "the precision. Use JeffreysPrecision, or another proper prior."
    )

"""Adding a batch of answers to a fit."""

import json
from typing import Any

import xarray as xr

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.data.mean_ranks import pool_batches
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.models.fitting import fit
from pymc_mallows.models.inputs import Data, as_data
from pymc_mallows.summaries.fits import SampledLaw


def refit(idata: xr.DataTree, new_data: Any, **fit_kwargs: Any) -> xr.DataTree:
    """Fit the data of an earlier ``fit`` together with new answers.

    This is one fit to all the data. Its chains start afresh, since new answers can favour a
    consensus far from the old one. For complete Spearman data, ``ConsensusPrior.update``
    avoids sampling altogether.

    Parameters
    ----------
    idata : xarray.DataTree
        A result of ``fit`` or ``refit``, perhaps read from a file.
    new_data : Rankings, MeanRanks, data frame or array
        Only the new answers. Items are matched by name.
    **fit_kwargs
        For ``fit``. The model is kept, except that a fit cannot store a PyMC distribution or a
        list of priors, so those must be passed again.

    Returns
    -------
    xarray.DataTree

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> idata = pmm.fit([[1, 2, 3], [2, 1, 3]], random_seed=1, quiet=True)
    >>> pmm.refit(idata, [[1, 3, 2]], random_seed=2, quiet=True).observed_data["R"].shape
    (3, 3)
    """
    if "fit_arguments" not in getattr(idata, "attrs", {}):
        raise RankingError(
            "refit continues a result of fit. For a model of your own, build it with all the data."
        )
    law, arguments = SampledLaw(idata, "rho"), json.loads(idata.attrs["fit_arguments"])
    if lost := [name for name in arguments.pop("not_stored") if name not in fit_kwargs]:
        raise RankingError(f"The fit could not store its {lost[0]}. Pass {lost[0]}= again.")
    if text := idata.attrs.get("consensus_prior"):
        arguments["prior"] = ConsensusPrior.from_json(text)

    options = arguments | {"chains": law.variables.sizes["chain"]} | fit_kwargs
    assert law.data is not None
    return fit(_join(law.data, as_data(new_data)), **options)


def _join(old: Data, new: Data) -> Data:
    if isinstance(old, Rankings) and isinstance(new, Rankings):
        return Rankings.concat([old, new])
    return MeanRanks(*pool_batches([old, new.reorder(old.items)]), old.items)

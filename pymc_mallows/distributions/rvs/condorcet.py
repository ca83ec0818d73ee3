"""Tables of pairwise wins under Condorcet's model."""

import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.graph import Variable
from pytensor.tensor import TensorLike, TensorVariable
from pytensor.tensor.random.utils import normalize_size_param

from pymc_mallows.distributions.pymc_internals import print_name


@print_name("Condorcet")
class CondorcetRV(SymbolicRandomVariable):
    """Draws the truth where it is uncertain, then each pair's wins, above the diagonal."""

    name = "condorcet"
    extended_signature = "[rng],[size],(n,n),(),(n,n)->[rng],(n,n)"

    @classmethod
    def rv_op(
        cls,
        truth: TensorLike,
        phi: TensorLike,
        n: TensorLike,
        *,
        size: TensorLike | None = None,
        rng: Variable | None = None,
    ) -> TensorVariable:
        truth = pt.as_tensor(truth)
        phi = pt.as_tensor(phi)
        n = pt.as_tensor(n)
        rng = normalize_rng_param(rng)
        batch = normalize_size_param(size)
        if rv_size_is_none(batch):
            batch = implicit_size_from_params(truth, phi, n, ndims_params=cls.ndims_params)

        shape = (*batch, truth.shape[-2], truth.shape[-1])
        next_rng, beats = pt.random.bernoulli(truth, size=shape, rng=rng, return_next_rng=True)
        odds_of_error = phi[..., None, None]
        win_probability = pt.switch(beats, 1, odds_of_error) / (1 + odds_of_error)
        last_rng, wins = pt.random.binomial(
            n, win_probability, size=shape, rng=next_rng, return_next_rng=True
        )
        inputs = [rng, batch, truth, phi, n]
        return cls(inputs=inputs, outputs=[last_rng, from_upper_triangle(wins, n)])(*inputs)


def from_upper_triangle(wins: TensorVariable, n: TensorVariable) -> TensorVariable:
    """The whole table that the wins above the diagonal imply, out of n comparisons."""
    return pt.triu(wins, 1) + pt.triu(n - wins, 1).mT

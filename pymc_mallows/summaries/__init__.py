"""Questions about a law over rankings: a prior, an exact posterior or a fit."""

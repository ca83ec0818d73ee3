"""The way in to the notebook widget, whose dependency is optional."""

import importlib.util
from typing import TYPE_CHECKING

from pymc_mallows.data.types import ItemNames

if TYPE_CHECKING:
    from pymc_mallows.elicit.notebook import PriorWidget


def widget(items: ItemNames, *, confidence: float = 0.7) -> "PriorWidget":
    """A notebook widget in which an expert orders the items and sees what that implies.

    It needs the ``widget`` extra. Show it as a cell's last line, and read ``.prior`` afterwards.

    Parameters
    ----------
    items : sequence
        Up to 100 names, in the order in which they start.
    confidence : float
        Where the slider starts: the rank correlation that the expert expects between their whole
        list and the consensus, from 0 to 0.99.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> interview = elicit.widget(["egg", "eel", "tuna"])
    >>> interview.order = [2, 1, 0]  # as if the expert had dragged them
    >>> interview.prior.rho0
    array([3., 2., 1.])
    """
    if importlib.util.find_spec("anywidget") is None:
        raise ImportError("The widget needs anywidget: pip install 'pymc-mallows[widget]'")
    from pymc_mallows.elicit.notebook import PriorWidget

    return PriorWidget(items, confidence)

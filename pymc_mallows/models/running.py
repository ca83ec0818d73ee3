"""Calling ``pm.sample`` for users who may not know its habits."""

import multiprocessing
import platform
import sys
from multiprocessing.context import BaseContext
from typing import Any

import pymc as pm
import xarray as xr


def workers_rerun_script(mp_ctx: str | BaseContext | None) -> bool:
    """Whether PyMC's worker processes would each start by running the user's script.

    They do unless they are forked, and a script without a ``__main__`` guard then hangs.
    """
    if not hasattr(sys.modules["__main__"], "__file__"):  # a notebook or a prompt
        return False
    if isinstance(mp_ctx, BaseContext):
        return mp_ctx.get_start_method() != "fork"
    if mp_ctx is None and platform.system() == "Darwin":  # where PyMC never forks
        return True
    default, *_ = multiprocessing.get_all_start_methods()
    start_method = mp_ctx or multiprocessing.get_start_method(allow_none=True) or default
    return start_method != "fork"


def sample_or_stop(**options: Any) -> xr.DataTree:
    """PyMC swallows Ctrl-C to return the draws so far, and fails if there are none yet."""
    try:
        return pm.sample(**options)
    except ValueError as error:
        if str(error).startswith("Not enough samples") and options.get("draws") != 0:
            raise KeyboardInterrupt from None
        raise

"""ArviZ's ``rcParams``, without the time that it takes to load the rest of ArviZ."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Mapping
from importlib.machinery import PathFinder
from typing import Any


def arviz_settings() -> Mapping[str, Any]:
    """The current ones. Until ArviZ is loaded, only an ``arvizrc`` file can have changed them."""
    settings = None if "arviz_base" in sys.modules else _initial_settings()
    return importlib.import_module("arviz_base").rcParams if settings is None else settings


@functools.cache
def _initial_settings() -> Mapping[str, Any] | None:
    """Run the module that reads ``arvizrc`` apart from its package. None if it cannot be."""
    package = importlib.util.find_spec("arviz_base")
    if package is None:
        return None
    spec = PathFinder.find_spec("rcparams", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        return None
    module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ImportError:
        return None
    return getattr(module, "rcParams", None)

"""How this package compiles with Numba.

Python calls a ``@kernel``. Its hot loops belong in ``@jitable`` functions and in the methods of
``@jit_methods`` tuples. Those are compiled without reference counting, which would otherwise cost
more than the work, so they can neither allocate nor return arrays.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload_method, register_jitable

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
SOURCE_STAMP = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]

_INNER = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, and keep the machine code on disk."""
    # Numba checks only a kernel's own file for changes, not the files of what it calls.
    function.__qualname__ += f"_{SOURCE_STAMP}"
    compile_ = functools.partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return compile_()(function)


def jitable[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call a function."""
    return register_jitable(**_INNER)(function)


def jit_methods[T](cls: type[T]) -> type[T]:
    """Let compiled code call the public methods of a ``NamedTuple``.

    A kernel that takes such a tuple is compiled once for each class. Methods of one name must
    have the same parameters in every class.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _overload(cls, name, method)
    return cls


def _overload(cls: type, name: str, method: Callable[..., Any]) -> None:
    if name not in _METHODS:
        implementations = _METHODS[name] = {}

        @functools.wraps(method)
        def choose(self: Any, *args: Any) -> Callable[..., Any] | None:
            return implementations.get(self.instance_class)

        overload_method(numba.types.BaseNamedTuple, name, jit_options=_INNER, strict=False)(choose)
    _METHODS[name][cls] = method


_METHODS: dict[str, dict[type, Callable[..., Any]]] = {}

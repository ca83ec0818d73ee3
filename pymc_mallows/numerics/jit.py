"""How this package compiles with Numba.

Python calls a ``@kernel``. Its hot loops belong in ``@jitable`` functions and in the methods of
``@jit_methods`` tuples. Those are compiled without reference counting, which would otherwise cost
more than the work, so they can neither allocate nor return arrays.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

import numba
from numba.core.base import BaseContext
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, Signature
from numba.extending import infer_getattr, lower_builtin, register_jitable

_PACKAGE = Path(__file__).parents[1]

# For a kernel in each folder, the folders that hold all the compiled code that it may call.
_COMPILED_FOLDERS = {
    "numerics": ("numerics",),
    "data": ("numerics", "data"),
    "families": ("numerics", "families"),
    "families/scores": ("numerics", "families/scores"),
    "sampler": ("numerics", "families", "sampler/kernels"),
    "sampler/scores": ("numerics", "families/scores", "sampler/scores"),
}

_COMMON_OPTIONS = {
    "error_model": "numpy",  # a division by zero gives inf or NaN, and needs no check
    "no_cfunc_wrapper": True,  # nothing takes a function's address, so this saves compiling
}
_KERNEL_OPTIONS = _COMMON_OPTIONS | {"nogil": True}
_JITABLE_OPTIONS = _COMMON_OPTIONS | {"_nrt": False, "forceinline": True}

# How Numba types each method of a ``@jit_methods`` class, by the class and the method's name.
_METHODS: dict[tuple[type, str], type[AbstractTemplate]] = {}


@functools.cache
def source_stamp(*folders: str) -> str:
    """A digest of the source and the tables in some of the package's folders."""
    paths = sorted(path for folder in folders for path in (_PACKAGE / folder).rglob("*"))
    sources = [path.read_bytes() for path in paths if path.suffix in (".py", ".npz")]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _folders_for(function: Callable[..., object]) -> tuple[str, ...]:
    """The folders whose source a kernel's machine code may depend on."""
    parts = Path(inspect.getfile(function)).relative_to(_PACKAGE).parts
    return _COMPILED_FOLDERS.get("/".join(parts[:2])) or _COMPILED_FOLDERS[parts[0]]


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compile on first use, and keep the machine code on disk. A call releases the GIL."""
    # Numba checks only a kernel's own file for changes, not the files of what it calls. The
    # name is part of the cache's key, so a digest in the name makes any edit a cache miss.
    function.__qualname__ += f"_{source_stamp(*_folders_for(function))}"
    try:
        return numba.njit(cache=True, **_KERNEL_OPTIONS)(function)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return numba.njit(**_KERNEL_OPTIONS)(function)


def jitable[F: Callable[..., object]](function: F) -> F:
    """Let compiled code call a function, and inline it. It stays a plain function for Python."""
    return register_jitable(**_JITABLE_OPTIONS)(function)


def jitable_out_of_line[F: Callable[..., object]](function: F) -> F:
    """As ``jitable``, for a long function whose copy at every call would be slow to compile."""
    return register_jitable(**(_JITABLE_OPTIONS | {"forceinline": False}))(function)


def jit_methods[T](cls: type[T]) -> type[T]:
    """Let compiled code call the public methods of a ``NamedTuple``.

    A kernel that takes such a tuple is compiled once for each class. Other named tuples are not
    affected, whatever their fields and methods are called.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _METHODS[cls, name] = _method_template(method)
    return cls


@infer_getattr
class _MethodLookup(AttributeTemplate):
    """Finds the methods of our classes, and leaves every other attribute to Numba.

    Numba has one type class for all named tuples, so ``overload_method`` would claim the name on
    all of them.
    """

    key = numba.types.BaseNamedTuple
    # Numba asks a target's own templates first, so another library's overload cannot hide ours.
    metadata: ClassVar = {"target": "cpu"}

    def generic_resolve(
        self, owner: numba.types.BaseNamedTuple, name: str
    ) -> numba.types.BoundFunction | None:
        template = _METHODS.get((owner.instance_class, name))
        return None if template is None else numba.types.BoundFunction(template, owner)


@functools.cache  # classes may share a method
def _method_template(method: Callable[..., object]) -> type[AbstractTemplate]:
    """Compile ``owner.method(...)`` as the plain call ``method(owner, ...)``."""
    jitable(method)

    class Template(AbstractTemplate):
        """Gives a call of the method the type of the plain call."""

        key = ("bound", method)

        def generic(
            self, args: tuple[numba.types.Type, ...], kwargs: dict[str, numba.types.Type]
        ) -> Signature:
            function = self.context.resolve_value_type(method)
            signature = function.get_call_type(self.context, (self.this, *args), kwargs)
            return signature.replace(pysig=inspect.signature(method)).as_method()

    @lower_builtin(Template.key, numba.types.VarArg(numba.types.Any))
    def lower(
        context: BaseContext, builder: object, signature: Signature, values: Sequence[object]
    ) -> object:
        """Emit the plain call. The builder, the values and the result are LLVM's own objects."""
        function = context.typing_context.resolve_value_type(method)
        unbound = function.get_call_type(context.typing_context, signature.args, {})
        call = context.get_function(function, unbound)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, values)

    return Template

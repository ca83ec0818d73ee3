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
from typing import Any, ClassVar

import numba
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, Signature
from numba.extending import infer_getattr, lower_builtin, register_jitable

_PACKAGE = Path(__file__).parents[1]

# For a kernel in each layer, the folders that hold all the compiled code that it may call.
_COMPILED_FOLDERS = {
    "numerics": ("numerics",),
    "data": ("numerics", "data"),
    "families": ("numerics", "families"),
    "sampler": ("numerics", "families", "sampler/kernels"),
}

_INNER = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


@functools.cache
def source_stamp(*folders: str) -> str:
    """A digest of the source and the tables in some of the package's folders."""
    paths = sorted(path for folder in folders for path in (_PACKAGE / folder).rglob("*"))
    sources = [path.read_bytes() for path in paths if path.suffix in (".py", ".npz")]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _folders_for(function: Callable[..., object]) -> tuple[str, ...]:
    layer = Path(inspect.getfile(function)).relative_to(_PACKAGE).parts[0]
    return _COMPILED_FOLDERS[layer]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, and keep the machine code on disk. A call releases the GIL."""
    # Numba checks only a kernel's own file for changes, not the files of what it calls.
    function.__qualname__ += f"_{source_stamp(*_folders_for(function))}"
    compile_ = functools.partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True, nogil=True)
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return compile_()(function)


def jitable[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call a function."""
    return register_jitable(**_INNER)(function)


def jitable_out_of_line[F: Callable[..., object]](function: F) -> F:
    """As ``jitable``, for a long function whose copy at every call would be slow to compile."""
    return register_jitable(**(_INNER | {"forceinline": False}))(function)


def jit_methods[T](cls: type[T]) -> type[T]:
    """Let compiled code call the public methods of a ``NamedTuple``.

    A kernel that takes such a tuple is compiled once for each class. Other named tuples are not
    affected, whatever their fields and methods are called.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _METHODS[cls, name] = _method_template(method)
    return cls


_METHODS: dict[tuple[type, str], type[AbstractTemplate]] = {}


@infer_getattr
class _MethodLookup(AttributeTemplate):
    """Finds the methods of our classes, and leaves every other attribute to Numba.

    Numba has one type class for all named tuples, so ``overload_method`` would claim the name on
    all of them.
    """

    key = numba.types.BaseNamedTuple
    # Numba asks a target's own templates first, so another library's overload cannot hide ours.
    metadata: ClassVar = {"target": "cpu"}

    def generic_resolve(self, owner: Any, name: str) -> Any:
        template = _METHODS.get((owner.instance_class, name))
        return None if template is None else numba.types.BoundFunction(template, owner)


@functools.cache  # classes may share a method
def _method_template(method: Callable[..., Any]) -> type[AbstractTemplate]:
    """Compile ``owner.method(...)`` as the plain call ``method(owner, ...)``."""
    jitable(method)

    class Template(AbstractTemplate):
        key = ("bound", method)

        def generic(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Signature:
            function = self.context.resolve_value_type(method)
            signature = function.get_call_type(self.context, (self.this, *args), kwargs)
            return signature.replace(pysig=inspect.signature(method)).as_method()

    @lower_builtin(Template.key, numba.types.VarArg(numba.types.Any))
    def lower(context: Any, builder: Any, signature: Signature, values: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        unbound = function.get_call_type(context.typing_context, signature.args, {})
        call = context.get_function(function, unbound)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, values)

    return Template

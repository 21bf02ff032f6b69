"""Decorators that set numba's options once.

Only a `jit_cached` function, called a kernel, can be called from Python. The others may not
allocate, and in return numba keeps no reference counts for their arrays, which otherwise cost more
than a Metropolis move does. So only a `jit_inline_ir` function may return an array to a kernel,
which would otherwise release a reference that was never taken.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from popmc.jit_cache import enable_cache
from popmc.jit_linking import KernelCompiler, LinkOnlyCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

TRUE, FALSE = cast(tuple[bool, bool], (np.True_, np.False_))
"""For arguments in compiled code, where a literal would compile the callee again."""

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Left unset, `forceinline` is inherited from a caller, which bloats the code and slows compiling.
_INTERNAL_OPTIONS = _OPTIONS | {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "forceinline": False,
    "pipeline_class": LinkOnlyCompiler,
}


def jit_cached(function: Function) -> Function:
    """Compile a kernel that releases the GIL, once per machine and version of the source."""
    return cast(
        Function,
        enable_cache(
            numba.njit(nogil=True, _nrt=True, pipeline_class=KernelCompiler, **_OPTIONS)(function)
        ),
    )


def jit_internal(function: Function) -> Function:
    """Compile a function for other compiled functions to call."""
    return cast(Function, numba.njit(**_INTERNAL_OPTIONS)(function))


def jit_inline(function: Function) -> Function:
    """Compile a small or hot function that LLVM inlines into each caller."""
    return cast(Function, numba.njit(**_INTERNAL_OPTIONS | {"forceinline": True})(function))


def jit_inline_ir(function: Function) -> Function:
    """Inline a function into its one caller before type inference, so it is compiled only once."""
    return cast(Function, numba.njit(inline="always", **_INTERNAL_OPTIONS)(function))


def jit_vectorised(function: Function) -> Function:
    """Compile a function whose sums may be reordered, which lets them use vector instructions."""
    flags = {"reassoc", "contract", "nsz", "nnan", "arcp"}
    return cast(Function, numba.njit(fastmath=flags, **_INTERNAL_OPTIONS)(function))

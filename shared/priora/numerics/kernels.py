"""The one way to declare a loop that numba compiles.

| Decorator | For |
|---|---|
| `kernel` | Any loop. It is cached and releases the GIL. Python or another kernel may call it. |
| `lean_kernel` | The same, if it makes no array and is called often. |
| `inline` | A few lines of a lean kernel, which Python never calls. |

numba's cache watches only a function's own file, though the machine code includes all that the
function calls and the constants that it reads. So the cache is named after all of that source.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast, overload

import numba
import numpy as np

from priora.numerics.sources import source_digest

# numba compiles a kernel afresh for each constant, and each kind of integer, that it is passed.
signed = cast(Callable[[int], int], np.int64)
# numba checks a signed index for being negative, at a cost in the hot loops.
unsigned = cast(Callable[[int], int], np.uint64)

# Left unset, the first four would be inherited from whichever caller was compiled first.
_DEFAULTS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": False,
    "forceinline": False,
    "_nrt": True,
    "cache": True,
    "nogil": True,
    "no_cfunc_wrapper": True,
}


@overload
def kernel[F: Callable[..., Any]](function: F, /, **options: Any) -> F: ...
@overload
def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Use as `@kernel`, or with options of `numba.njit`, as in `@kernel(fastmath={"reassoc"})`.

    Options hold for this function, and not for the kernels that it calls.
    """
    if function is None:
        return partial(kernel, **options)
    options = _DEFAULTS | options
    if options["cache"]:
        function.__qualname__ += f"_{source_digest(function)}"
    return numba.njit(**options)(function)


def lean_kernel[F: Callable[..., Any]](function: F) -> F:
    """It only borrows arrays, and so counts no references, which is most of a short call."""
    return kernel(function, _nrt=False)


def inline[F: Callable[..., Any]](function: F) -> F:
    """It is compiled into its callers, and cached with them."""
    return kernel(function, _nrt=False, forceinline=True, cache=False, no_cpython_wrapper=True)


def unchecked[F: Callable[..., Any]](function: F, *example: object) -> F:
    """A kernel's machine code for arguments of the types of `example`, and for no others.

    It skips numba's check of each argument's type, which takes as long as a small question.
    """
    return cast(F, cast(Any, function).compile(tuple(map(numba.typeof, example))))

"""`@kernel`, the one way to declare a function that numba compiles."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast, overload

import numba
import numpy as np

from priora.numerics.sources import source_digest

# numba compiles a kernel again for each literal, and each type of integer, that it is passed.
signed = cast(Callable[[int], int], np.int64)
# numba checks a signed index for being negative, at a cost in the hot loops.
unsigned = cast(Callable[[int], int], np.uint64)


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](
    *, refcount: bool = ..., inline: bool = ..., fastmath: bool | set[str] = ...
) -> Callable[[F], F]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    refcount: bool = True,
    inline: bool = False,
    fastmath: bool | set[str] = False,
) -> Any:
    """`numba.njit` with a cache on disk, no GIL, and NumPy's handling of division by zero.

    `refcount=False` omits reference counting, which halves the time of variable elimination. Such
    a kernel cannot allocate an array. `inline=True` implies it, and compiles a small function into
    its callers. Options apply to this function, not to the kernels that it calls.
    """
    if function is None:
        return partial(kernel, refcount=refcount, inline=inline, fastmath=fastmath)
    if not inline:
        # numba's cache watches only the function's own file, though the machine code includes its
        # callees and constants. Cache files are named after `__qualname__`, so it gets their hash.
        function.__qualname__ += f"_{source_digest(function)}"
    # An option that is left out would be inherited from whichever caller was compiled first.
    options: dict[str, Any] = {
        "error_model": "numpy",
        "fastmath": fastmath,
        "forceinline": inline,
        "_nrt": refcount and not inline,  # undocumented, but numba has no public equivalent
    }
    return numba.njit(cache=not inline, nogil=True, **options)(function)

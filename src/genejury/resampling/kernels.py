"""The one way in which the package compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    # Without Python's check for division by zero, loops that divide can be vectorised.
    jit = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast("Callable[[Function], Function]", jit)


kernel = _compiler()
"""Serial, free of the GIL, compiled on first use and cached on disk."""

inline_kernel = _compiler(inline="always")
"""For a small helper inside a hot loop."""

summing_kernel = _compiler(fastmath={"reassoc", "contract"})
"""May reorder a sum, which vectorising it needs. NaN keeps its meaning."""


@intrinsic
def _popcount(context: Any, word: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount = cast("Callable[[Any], int]", _popcount)
"""The number of set bits in a 64-bit word, inside a kernel."""

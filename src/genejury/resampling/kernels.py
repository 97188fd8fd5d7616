"""The one way in which the package compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    # Without Python's check for division by zero, loops that divide can be vectorised.
    jit = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast("Callable[[Function], Function]", jit)


kernel = _compiler()
"""Serial, free of the GIL, compiled on first use and cached on disk."""

inline_kernel = _compiler(inline="always")
"""For a small helper inside a hot loop, where passing arrays would cost more than its work."""

summing_kernel = _compiler(fastmath={"reassoc", "contract"})
"""May reorder a sum, which vectorising it needs. NaN keeps its meaning."""

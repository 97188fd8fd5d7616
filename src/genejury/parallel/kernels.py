"""The one way in which the package compiles a kernel."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def _ingredients(module: str, found: dict[str, bytes]) -> dict[str, bytes]:
    """A module's source and numbers, and those of the modules whose kernels and tuples it uses."""
    names = vars(sys.modules[module])
    numbers = [(name, value) for name, value in names.items() if isinstance(value, int | float)]
    found[module] = repr([pair for pair in numbers if pair[0].isupper()]).encode()
    with suppress(KeyError, OSError):  # without a source file Numba caches nothing
        found[module] += Path(names["__file__"]).read_bytes()
    for value in list(names.values()):
        is_compiled_in = is_jitted(value) or (isinstance(value, type) and issubclass(value, tuple))
        if is_compiled_in and value.__module__ not in found:
            _ingredients(value.__module__, found)
    return found


def _compiler(**options: Any) -> Callable[[Function], Function]:
    # Without Python's check for division by zero, loops that divide can be vectorised.
    options.update(nogil=True, error_model="numpy")

    def compile_on_first_use(function: Function) -> Function:
        # Numba's cache watches the kernel's own file alone, but is filed under this name.
        sources = _ingredients(function.__module__, {__name__: Path(__file__).read_bytes()})
        function.__qualname__ += "_" + hashlib.sha256(b"".join(sources.values())).hexdigest()[:12]
        try:
            return cast("Function", numba.njit(cache=True, **options)(function))
        except RuntimeError:  # neither the package's folder nor the user's cache can be written to
            return cast("Function", numba.njit(**options)(function))

    return compile_on_first_use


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


@intrinsic
def _multiply_add(context: Any, a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return numba.float64(numba.float64, numba.float64, numba.float64), generate


multiply_add = cast("Callable[[Any, Any, Any], float]", _multiply_add)
"""a * b + c inside a kernel, in one step where the processor has one. Unlike fast-math, it rounds
every element of a loop in the same way."""

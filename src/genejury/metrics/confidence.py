"""The one level of all tests and intervals."""

from collections.abc import Callable
from statistics import NormalDist

LEVEL = 0.05
BORDERLINE = 0.02, 0.1  # p-values that other folds might carry across the level
Z = NormalDist().inv_cdf(1 - LEVEL / 2)


def last_plausible(is_plausible: Callable[[float], bool], inside: float, outside: float) -> float:
    """The limit of an interval on the way from `inside` to `outside`, by bisection."""
    while abs(outside - inside) > 1e-13:
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
    return inside

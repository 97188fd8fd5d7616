"""Seeds and bootstrap draws."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import InputError, option
from genejury.outcomes.outcome import units_of
from genejury.resampling.resamples import Resamples

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
SEED_LIMIT = 2**32


def as_seed(random_state: RandomState) -> int:
    """A whole number is its own seed; anything else gives a new one each time."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(SEED_LIMIT))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(SEED_LIMIT, dtype=np.int64))
    if isinstance(random_state, Integral) and 0 <= random_state < SEED_LIMIT:
        return int(random_state)
    raise InputError(
        f"The seed ({option('random_state')}) must be a whole number from 0 to "
        f"{SEED_LIMIT - 1}, not {random_state!r}."
    )


def seeded_clone(model: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that was None, at any depth, is `seed`."""
    from sklearn.base import clone

    model = clone(model)
    settings = model.get_params().items()
    unset = [key for key, value in settings if key.endswith("random_state") and value is None]
    return model.set_params(**dict.fromkeys(unset, seed))


def draw_rows(
    rows: Ints,
    groups: Ints | None,
    rng: np.random.Generator,
    n_draws: int = 1,
    weights: Floats | None = None,
) -> list[Ints]:
    """`n_draws` times, draw as many of `rows` as there are, with replacement, by any `weights`.

    With `groups`, whole groups are drawn instead, each by its mean weight.
    """
    unit = units_of(rows, None if groups is None else groups[rows])
    sizes = np.bincount(unit)
    ladder = np.cumsum(np.bincount(unit, weights) / sizes)
    heights = rng.random((n_draws, len(sizes))) * ladder[-1]
    drawn = (
        heights.astype(int) if weights is None else np.searchsorted(ladder[:-1], heights, "right")
    )
    return [rows.repeat(np.bincount(units, minlength=len(sizes))[unit]) for units in drawn]


def bootstrap(resamples: Resamples, n_draws: int, seed: int) -> Resamples:
    """`n_draws` bags of each resample in turn, drawn as if it were the only one."""
    bags = []
    for rows in resamples.rows:
        bags += draw_rows(rows, resamples.groups, np.random.default_rng(seed), n_draws)
    return resamples.take(np.repeat(np.arange(len(resamples)), n_draws), bags)

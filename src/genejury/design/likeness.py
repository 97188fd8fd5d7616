"""Whether the samples of a set are more alike than others, and sets that show in the values."""

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.design.groups import join_duplicates
from genejury.preprocess.sketch import (
    FEWEST_SHARED,
    nearest,
    standardise,
    without_broad_trends,
)
from genejury.resampling.study import Study

_LIKENESS_SHUFFLES = 60
_LEAST_LIKENESS = 0.02
_MOST_SAMPLES_COMPARED = 2000
_LARGEST_CLOSE_SET = 6
_FEWEST_CLOSE_SETS = 10
_CLEAR_GAP = 0.05
_LEAST_IN_CLOSE_SETS = 0.8  # in real studies of unrelated samples, 0.2 to 0.65


def close_sets(scaled: Floats, batch: Ints | None) -> tuple[Ints, Ints] | None:
    """Each sample's set, if most samples fall into small sets that are each other's nearest.

    An individual's samples do, even where they are too far apart to be duplicates. In the second
    result, a sample that is left over has joined its nearest: kept apart, it could flatter a score.
    """
    if len(scaled) < 2 * _FEWEST_CLOSE_SETS or scaled.shape[1] < FEWEST_SHARED:
        return None
    view = without_broad_trends(standardise(scaled, batch))
    distances, others = nearest(view, _LARGEST_CLOSE_SET)
    rows = np.arange(len(scaled))
    first, gaps = rows.copy(), np.zeros(len(rows))
    for size in range(2, _LARGEST_CLOSE_SET + 1):
        members = np.sort(np.column_stack([rows, others[:, : size - 1]]))
        agreed = (members[members] == members[:, None]).all(axis=(1, 2))
        # Two tight sets may be each other's nearest by chance, and then no gap surrounds both.
        gap = (1 - distances[:, size - 2] / distances[:, size - 1])[members].mean(axis=1)
        agreed &= gap >= np.minimum(gaps[members].max(axis=1), _CLEAR_GAP)
        first[agreed], gaps[agreed] = members[agreed, 0], gap[agreed]
    _, codes, sizes = np.unique(first, return_inverse=True, return_counts=True)
    sizes = sizes[sizes > 1]
    if len(sizes) < _FEWEST_CLOSE_SETS or sizes.sum() < _LEAST_IN_CLOSE_SETS * len(rows):
        return None
    return codes, join_duplicates(codes, list(np.column_stack([rows, others[:, 0]])), len(rows))


def residual_profiles(scaled: Floats, study: Study) -> Floats:
    """Each sample's departure from its class and batch, with length 1."""
    cells = study.labels if study.batch is None else study.batch * len(study.levels) + study.labels
    profiles = np.nan_to_num(standardise(scaled, cells))
    return profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-12)


def likeness(profiles: Floats, codes: Ints, labels: Ints) -> float:
    """How much more a set's samples correlate than others of their classes, in standard errors."""
    from scipy import sparse  # slow to load, and most studies have no candidate

    sizes, rng = np.bincount(codes), np.random.default_rng(0)
    rows = np.flatnonzero(sizes[codes] > 1)
    rows = np.sort(rng.permutation(rows)[:_MOST_SAMPLES_COMPARED])
    _, codes, sizes = np.unique(codes[rows], return_inverse=True, return_counts=True)
    sets = sparse.csr_array((np.ones(len(rows), np.float32), (codes, np.arange(len(rows)))))

    def mean_correlation(samples: Ints) -> float:
        own = profiles[samples]
        products = np.square(sets @ own).sum(dtype=np.float64) - np.square(own).sum(
            dtype=np.float64
        )
        return float(products / max(sizes @ (sizes - 1), 1))

    def shuffled() -> Ints:
        order = np.empty(len(labels), dtype=int)
        order[np.argsort(labels, kind="stable")] = np.lexsort((rng.random(len(labels)), labels))
        return order[rows]

    null = [mean_correlation(shuffled()) for _ in range(_LIKENESS_SHUFFLES)]
    excess = mean_correlation(rows) - float(np.mean(null))
    return excess / max(float(np.std(null)), 1e-9) if excess >= _LEAST_LIKENESS else 0.0

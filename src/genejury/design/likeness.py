"""Whether the samples of a set are more alike than others of their class."""

import numpy as np
from scipy import sparse

from genejury.arrays import Floats, Ints
from genejury.preprocess.sketch import draw_sketch, standardise
from genejury.resampling.study import Study

_LIKENESS_SHUFFLES = 60
_LEAST_LIKENESS = 0.02
_MOST_SAMPLES_COMPARED = 2000


def residual_profiles(study: Study) -> Floats:
    """Each sample's departure from its class and batch, with length 1."""
    cells = study.labels if study.batch is None else study.batch * len(study.levels) + study.labels
    profiles = np.nan_to_num(
        standardise(draw_sketch(study.matrix.values, study.kind).scaled, cells)
    )
    return profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-12)


def likeness(profiles: Floats, codes: Ints, labels: Ints) -> float:
    """How much more a set's samples correlate than others of their classes, in standard errors."""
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

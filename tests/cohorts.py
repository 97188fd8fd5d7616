"""Made-up cohorts in which the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.utils.fixes import parse_version

import genejury as gj

QUICK = {"repeats": 1, "permutations": 0}


def planted(n=40, genes=120, effect=2.0, seed=0):
    """Cases and controls in turn. g0 and g2 are higher in cases, and g1 and g3 lower."""
    rng = np.random.default_rng([seed, n])
    samples = pd.Index([f"sample{row:02}" for row in range(n)], name="sample")
    names = [f"g{column}" for column in range(genes)]
    is_case = np.arange(n) % 2 == 0
    values = rng.normal(size=(n, genes))
    values[:, :4] += effect * np.outer(is_case, [1, -1, 1, -1])
    return gj.Cohort(
        X=pd.DataFrame(values, samples, names),
        y=pd.Series(np.where(is_case, "case", "control"), samples, name="label"),
        samples=pd.DataFrame({"age": rng.normal(60, 10, n)}, samples),
        features=pd.DataFrame({"symbol": [f"SYM{column}" for column in range(genes)]}, names),
    )


def with_outcome(kind, n=60, genes=80, effect=1.0, seed=0):
    """A survival or continuous outcome that rises with g0 and g2, and falls with g1 and g3."""
    cohort, rng = planted(n, genes, 0.0, seed), np.random.default_rng([seed, n, 1])
    latent = effect * cohort.X.to_numpy()[:, :4] @ [1, -1, 1, -1]
    if kind == "continuous":
        y = pd.Series(latent + rng.normal(size=n), cohort.X.index, name="level")
    else:
        time, end = rng.exponential(np.exp(-latent)), rng.exponential(4, n)
        y = np.asarray(np.rec.fromarrays([time <= end, np.minimum(time, end)], names="event,time"))
    return replace(cohort, y=y, outcome=kind)


routes_to_a_pipelines_score = pytest.mark.skipif(
    parse_version(sklearn.__version__) < parse_version("1.8"),
    reason="scikit-learn passes metadata to a pipeline's score from 1.8",
)

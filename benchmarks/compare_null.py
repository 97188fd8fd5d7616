"""What `compare` reports on pure noise, where every model's true AUC is 0.5.

    python benchmarks/compare_null.py [number of data sets]

Exits with 1 if the mean nested AUC is more than 0.015 from 0.5.
"""

import sys

import numpy as np
import pandas as pd

import genejury as gj

GRID = gj.Grid(
    rankers=["info_gain", "roc", "signal_to_noise"],
    sizes=[5, 10, 25, 50],
    classifiers=["knn", "logistic"],
    ensembles="none",
)


def on_noise(seed):
    X, y = np.random.default_rng(seed).normal(size=(60, 1000)), np.arange(60) % 2
    result = gj.compare(GRID, X, y, random_state=seed)
    nested, tests = result.nested.iloc[0], result.tests
    claims = (tests["p_holm"] <= 0.05).groupby(tests["factor"]).any()
    return {
        "AUC of the best of 24 models": nested["best_score"],
        "nested AUC": nested["score"],
        "its interval holds 0.5": nested["low"] <= 0.5 <= nested["high"],
        **{f"a difference is claimed: {factor}": claim for factor, claim in claims.items()},
    }


if __name__ == "__main__":
    n_datasets = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    runs = pd.DataFrame(map(on_noise, range(n_datasets))).astype(float)
    print(f"{n_datasets} data sets of 60 samples x 1,000 genes, 4 x 5 folds")
    print(runs.agg(["mean", "sem"]).T.round(3))
    sys.exit(int(abs(runs["nested AUC"].mean() - 0.5) > 0.015))

"""Does the verdict of `discover` hold? Simulations in which the truth is known.

python -m benchmarks.verdict [null] [power] [interval] [genes] [cost] [--sets N]
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import genejury as gj
from genejury.evaluation.permutation import permutation_test

N_GENES = 500
DESIGNS = ("independent", "three samples a patient", "pairs", "undeclared replicates", "batch")


class Simulated(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None
    batch: np.ndarray | None = None


def simulate(design, seed, effect=0.0, n=60, planted=10, genes=N_GENES):
    """Unit noise, plus what the design adds; the first `planted` genes differ by `effect`."""
    rng = np.random.default_rng([seed, n, DESIGNS.index(design)])
    sample, groups, batch = np.arange(n), None, None
    X, y = rng.normal(size=(n, genes)), sample % 2
    if design in ("three samples a patient", "pairs"):
        groups = sample // (2 if design == "pairs" else 3)
        y = y if design == "pairs" else groups % 2
        X = (X + rng.normal(size=(n, genes))[groups]) / 2**0.5
    elif design == "undeclared replicates":
        X, y = X[sample // 2] + 0.15 * rng.normal(size=X.shape), y[sample // 2]
    elif design == "batch":  # 80% of the cases and 20% of the controls are in the second batch
        batch = np.where(sample < 0.8 * n, y, 1 - y)
        X += batch[:, None] * rng.normal(size=genes)
    X[:, :planted] += effect * y[:, None]
    return Simulated(X, y, groups, batch)


def judge(data, permutations=199):
    """The headline AUC and the p-value, by the steps that `discover` takes for them."""
    model = gj.SignatureClassifier()
    found = gj.evaluate(model, data.X, data.y, groups=data.groups, batch=data.batch)
    return found.auc, permutation_test(model, found, permutations, seed=0).p


def true_auc(data, effect, planted):
    """Of the model fitted on all of `data`, on 2,000 new samples."""
    model = gj.SignatureClassifier(random_state=0).fit(data.X, data.y)
    new = simulate("independent", 10**6, effect, 2000, planted)
    return roc_auc_score(new.y, model.predict_proba(new.X)[:, 1])


def interval_and_truth(seed, effect, n, planted):
    # Not the seeds on which the interval's allowances were set.
    data = simulate("independent", 1000 + seed, effect, n, planted)
    found = gj.evaluate(gj.SignatureClassifier(), data.X, data.y)
    return found.auc, *found.auc_interval, true_auc(data, effect, planted)


def gene_errors(design, seed, effect):
    """The share of planted genes in the signature, and of false ones among q <= 0.1."""
    data = simulate(design, seed, effect)
    found = gj.discover(*data[:2], groups=data.groups, batch=data.batch, permutations=0, repeats=1)
    planted = [f"x{column}" for column in range(10)]
    called = found.ranking.loc[found.ranking["q_value"] <= 0.1, "gene"]
    return np.isin(planted, found.genes).mean(), (~called.isin(planted)).sum() / max(len(called), 1)


def repeat(work, sets, *arguments):
    return np.array(Parallel(-1)(delayed(work)(seed, *arguments) for seed in range(sets)))


def tested(seed, design, effect):
    return judge(simulate(design, seed, effect))


def null_rows(sets):
    for design in DESIGNS:
        auc, p = repeat(tested, sets, design, 0.0).T
        planted = repeat(tested, sets // 10, design, 1.2)[:, 1]
        yield {
            "design": design,
            "null sets with p <= 0.05": f"{(p <= 0.05).sum()} of {len(p)}",
            "mean null AUC": auc.mean(),
            "planted signal found": f"{(planted <= 0.05).sum()} of {len(planted)}",
        }


def power_rows(sets):
    for planted, effect in POWER:
        p = repeat(powered, sets // 2, effect, planted)
        yield {
            "planted genes": planted,
            "true AUC": p[:, 1].mean(),
            "sets with p <= 0.05": f"{(p[:, 0] <= 0.05).sum()} of {len(p)}",
        }


def powered(seed, effect, planted):
    data = simulate("independent", seed, effect, planted=planted)
    return judge(data)[1], true_auc(data, effect, planted)


def interval_rows(sets):
    for n, planted, effect in INTERVALS:
        auc, low, high, truth = repeat(interval_and_truth, sets, effect, n, planted).T
        yield {
            "samples": n,
            "planted genes": planted if effect else 0,
            "true AUC": truth.mean(),
            "coverage": np.mean((low <= truth) & (truth <= high)),
            "width": np.mean(high - low),
            "over the narrowest fixed": np.mean(high - low)
            / (2 * np.quantile(abs(auc - truth), 0.95)),
        }


def gene_rows(sets):
    for design in DESIGNS:
        recovered, false = repeat(lambda s, d: gene_errors(d, s, 1.2), sets // 2, design).T
        yield {
            "design": design,
            "planted genes in the signature": recovered.mean(),
            "false share at q <= 0.1": false.mean(),
        }


def cost_rows(_):
    """The whole default job on 136 x 12,600, with a signal so that every shuffle is run."""
    seconds = {}
    for design in ("independent", *DESIGNS):  # the first run warms up
        data = simulate(design, 0, 1.5, n=136, genes=12_600)
        start = time.perf_counter()
        gj.discover(*data[:2], groups=data.groups, batch=data.batch)
        seconds[design] = time.perf_counter() - start
    for design, taken in seconds.items():
        yield {"design": design, "time over the plain job's": taken / seconds["independent"]}


# Effects at which the final model's true AUC is about 0.85, and about 0.5, 0.75 and 0.95.
POWER = [(10, 0.76), (2, 1.27)]
INTERVALS = [
    *[(20, 10, 0.0), (20, 10, 0.98), (20, 10, 1.4), (20, 2, 1.55), (20, 2, 2.25)],
    *[(60, 10, 0.0), (60, 10, 0.64), (60, 10, 1.0), (60, 2, 1.02), (60, 2, 1.75)],
    *[(200, 10, 0.0), (200, 10, 0.44), (200, 10, 0.78), (200, 2, 0.75), (200, 2, 1.66)],
]
PARTS = {
    "null": null_rows,
    "power": power_rows,
    "interval": interval_rows,
    "genes": gene_rows,
    "cost": cost_rows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--sets", type=int, default=200)
    options = parser.parse_args()
    for part in options.parts:
        print(
            pd.DataFrame(PARTS[part](options.sets)).round(3).to_string(index=False),
            "\n",
            flush=True,
        )


if __name__ == "__main__":
    main()

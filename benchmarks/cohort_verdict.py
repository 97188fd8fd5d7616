"""Do the verdict and the intervals hold for several cohorts, and what do the cohorts cost in time?

    python -m benchmarks.cohort_verdict DATA [--part PART] [--sets N] [--outcome KIND]

A null takes up to 40 samples of each real cohort of one collection, on 250 shared genes, and gives
them an outcome that depends on the cohort alone. For coverage, cohorts of 40 are simulated from a
real matrix, each with a platform and an effect of its own. The truth is the final model's score in
30 further cohorts.
"""

import argparse
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import clone

import genejury as gj
from benchmarks.outcome_nulls import normal, study_of, survival
from benchmarks.public_data import load_set
from benchmarks.verdict import judge, repeat
from benchmarks.verdict_designs import SOURCES, cohort
from genejury.arrays import Split
from genejury.evaluation.held_out import predict_held_out
from genejury.resampling.study import as_study
from genejury.workflows.discover.plan import make_plan
from genejury.workflows.discover.settings import Settings

COLLECTIONS = ("breast_er", "crc_metagenome", "prostate_tumour")
N_SAMPLES, N_GENES, N_PLANTED, N_FURTHER = 40, 250, 10, 30


def _classes(X, rng, latent, share):
    places = np.argsort(np.argsort(normal(rng, latent)))
    return cohort(X, np.where(places >= (1 - share) * len(X), "case", "control"))


def _measured(draw):
    def make(X, rng, latent, share):
        return replace(study_of(X, draw(rng, latent + ndtri(share))), time_unit="months")

    return make


# Each makes a cohort whose outcome follows `latent`, at a level that `share` sets.
OUTCOMES = {
    "classes": _classes,
    "continuous": _measured(normal),
    "survival": _measured(survival(0.3)),
}


@cache
def real_cohorts(data, collection):
    paths = sorted((data / "cohorts" / collection).glob("*.parquet"))
    return [gj.read(path, label="label") for path in paths]


@cache
def real_matrices(data, collection):
    pooled = gj.pool(real_cohorts(data, collection))
    return [own.to_numpy(float) for _, own in pooled.X.groupby(pooled.cohorts)]


def null(seed, data, outcome, most):
    rng, matrices = np.random.default_rng([seed, 17]), real_matrices(data, COLLECTIONS[seed % 3])
    matrices = [matrices[own] for own in rng.permutation(len(matrices))[:most]]
    genes, cohorts = rng.permutation(matrices[0].shape[1])[:N_GENES], []
    for X, share in zip(matrices, np.linspace(0.2, 0.8, len(matrices)), strict=True):
        X = X[np.ix_(rng.permutation(len(X))[:N_SAMPLES], genes)]
        cohorts.append(OUTCOMES[outcome](X, rng, np.zeros(len(X)), share))
    return judge(gj.pool(cohorts), random_state=seed)


def simulated_cohorts(seed, data, outcome, signal, count):
    """A sample mixes three real ones. A cohort has 1/3 to 5/3 of the `signal`."""
    rng = np.random.default_rng([seed, 18])
    real = load_set(data, SOURCES["logs"][seed % len(SOURCES["logs"])])[0]
    real = real[:, rng.permutation(np.flatnonzero(np.isfinite(real).all(axis=0)))[:N_GENES]]
    mean, spread = real.mean(axis=0), real.std(axis=0)
    for _ in range(count):
        mixed = (real - mean)[rng.integers(len(real), size=(3, N_SAMPLES))]
        X = (mixed * rng.choice([-1, 1], (3, N_SAMPLES, 1))).sum(axis=0) / 3**0.5
        X += 0.3 * spread * rng.normal(size=X.shape)
        state = rng.normal(size=N_SAMPLES)
        X[:, :N_PLANTED] += np.outer(state, (-1) ** np.arange(N_PLANTED)) * spread[:N_PLANTED]
        X = (X + mean + spread * rng.normal(size=X.shape[1])) * rng.uniform(0.3, 1)
        latent = state * signal * rng.uniform(1 / 3, 5 / 3)
        yield OUTCOMES[outcome](X, rng, latent, rng.uniform(0.3, 0.7))


def covered(seed, data, outcome, signal, count):
    cohorts = list(simulated_cohorts(seed, data, outcome, signal, count + N_FURTHER))
    plan = make_plan(gj.pool(cohorts[:count]), Settings(random_state=seed))
    study, pooled = plan.study, plan.cohort
    held_out = predict_held_out(plan.model, study, plan.splits, plan.seed)
    found = gj.Evaluation(study, plan.splits, held_out).cohort_scores
    model = clone(plan.model).fit(pooled.X, pooled.y, batch=pooled.cohorts)
    further = np.array([_score(model, as_study(own)) for own in cohorts[count:]])
    (low, high), expected = found.interval, found.new_cohort
    inside = np.mean((expected[0] <= further) & (further <= expected[1])) if expected else np.nan
    truth = further.mean()
    sides = truth < low, truth > high
    return found.table["score"].mean(), truth, *sides, high - low, inside


def _score(model, study):
    rows, outputs = np.arange(N_SAMPLES), model.predictor_.outputs(study.matrix.values)
    scoring = study.labels[None], outputs[None], Split(rows, rows), np.zeros_like(rows)
    return study.outcome.scores(*scoring)[0][0]


def print_nulls(data, seeds, outcomes):
    print("| outcome | cohorts | nulls with p <= 0.05 | mean null score |")
    for outcome, most in [("classes", 2)] * ("classes" in outcomes) + [(o, 5) for o in outcomes]:
        score, p = repeat(null, seeds, data, outcome, most).T
        cohorts = "2" if most == 2 else "3 or 5"
        row = f"{outcome} | {cohorts} | {(p <= 0.05).sum()} of {len(p)} | {score.mean():.3f}"
        print(f"| {row} |", flush=True)


def print_coverage(data, seeds, outcomes):
    print("| outcome | cohorts | score | truth | below | above | width | new cohorts covered |")
    for outcome in outcomes:
        for count in 2, 3, 6:
            row = repeat(covered, seeds, data, outcome, 1.0, count).mean(axis=0)
            cells = "{:.3f} | {:.3f} | {:.0%} | {:.0%} | {:.2f} | {:.0%}".format(*row)
            cells = cells.replace("nan%", "none given")
            print(f"| {outcome} | {count} | {cells} |", flush=True)


def print_time(data, *_):
    """The one matrix holds the same values, with nothing said of cohorts."""
    print("| collection | cohorts, s | one matrix, s | ratio |")
    for collection in COLLECTIONS[1:]:
        cohorts = real_cohorts(data, collection)
        pooled = gj.pool(cohorts)
        one = replace(pooled, X=pooled.X.rank(axis=1), cohorts=None, cohort_kinds={}, kind="logs")
        one = replace(one, samples=pd.DataFrame(index=one.X.index))
        seconds = [min(_seconds(given) for _ in range(3)) for given in (cohorts, one)]
        print("| {} | {:.1f} | {:.1f} | {:.2f} |".format(collection, *seconds, np.divide(*seconds)))


def _seconds(given):
    start = time.perf_counter()
    gj.discover(given)
    return time.perf_counter() - start


PARTS = {"nulls": print_nulls, "coverage": print_coverage, "time": print_time}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--outcome", choices=OUTCOMES, action="append")
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.sets)
    for part in options.part or PARTS:
        PARTS[part](options.data, seeds, options.outcome or list(OUTCOMES))


if __name__ == "__main__":
    main()

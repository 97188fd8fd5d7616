"""Do the intervals for the C-index, and for the AUC at a horizon, hold? The truth is simulated.

    python -m benchmarks.survival_interval DATA [--sets N] [--seed S]

The studies are those of continuous_interval, whose outcome is taken as the log of a survival time.
The true scores are those of the final model on 4,000 new samples, censored in the same way.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

import genejury as gj
from benchmarks.continuous_interval import SIGNALS, simulate
from benchmarks.verdict import repeat
from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.result import Evaluation
from genejury.metrics.concordance import concordance
from genejury.metrics.horizon import horizon_auc
from genejury.workflows.discover.plan import labelled_cohort, make_plan
from genejury.workflows.discover.settings import Settings

FOLLOW_UP = {"light": 8.0, "heavy": 1.35}  # the longest; about 20% and 70% are censored


def study(seed, data, n, signal, censoring):
    """The cross-validation, as `discover` does it, and the final model on new samples."""
    X, log_time = simulate(data, seed, n, signal, "normal")
    end = np.random.default_rng(seed).uniform(0, FOLLOW_UP[censoring], len(X))
    death = np.exp(log_time)
    y = np.rec.fromarrays([death <= end, np.minimum(death, end)], names="event,time")
    plan = make_plan(labelled_cohort(X[:n], y[:n], None, None), Settings(random_state=seed))
    held_out = predict_held_out(plan.model, plan.study, plan.splits, plan.seed)
    risk = gj.SignatureSurvival(random_state=seed).fit(X[:n], y[:n]).predict(X[n:])
    return Evaluation(plan.study, plan.splits, held_out), (y["time"][n:], y["event"][n:], risk)


def intervals_and_truth(seed, *setting):
    found, new = study(seed, *setting)
    middle = found.horizons.iloc[len(found.horizons) // 2]
    auc = middle["auc_low"] <= horizon_auc(*new, middle["time"]) <= middle["auc_high"]
    censored = 1 - new[1].mean()
    return found.score, *found.score_interval, concordance(*new).c, auc, censored


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=int, default=100, help="studies in each setting")
    parser.add_argument("--seed", type=int, default=100_000, help="of the first study")
    options = parser.parse_args()
    print(
        "samples | signal | censoring | censored | true C | estimate | covered | width | "
        "over the narrowest fixed width | AUC at the middle horizon covered"
    )
    for number, setting in enumerate(product((60, 200), SIGNALS, FOLLOW_UP)):
        seeds = options.seed + number * options.sets + np.arange(options.sets)
        runs = repeat(intervals_and_truth, seeds.tolist(), options.data, *setting)
        score, low, high, truth, auc, censored = runs.T
        covered, width = np.mean((low <= truth) & (truth <= high)), np.mean(high - low)
        narrowest = 2 * np.quantile(abs(score - truth), 0.95)
        means = censored.mean(), truth.mean(), score.mean()
        figures = *means, covered, width, width / narrowest, auc.mean()
        print(*setting, *(f"{figure:.3f}" for figure in figures), sep=" | ", flush=True)


if __name__ == "__main__":
    main()

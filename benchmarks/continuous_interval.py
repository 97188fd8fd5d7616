"""Do the intervals for R squared, and the prediction intervals, hold? The truth is simulated.

    python -m benchmarks.continuous_interval DATA [--sets N] [--seed S]

Each study takes the marginal distributions and the correlations of 300 genes of a real matrix
in DATA. The true R squared is that of the final model on 3,000 new samples, against the
training mean.
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata, zscore
from sklearn.base import clone

from benchmarks.public_data import load_set
from benchmarks.verdict import repeat
from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.result import Evaluation
from genejury.workflows.discover.plan import labelled_cohort, make_plan
from genejury.workflows.discover.settings import Settings

MATRICES = ("dlbcl_nih", "sotiriou_grade", "leukaemia_yeoh")
N_GENES, N_NEW = 300, 3000
OWN_VARIANCE = 0.2  # of each gene, or the genes would span no more than the real samples do
SIGNALS = {"none": 0.0, "weak": 0.35, "strong": 0.8}  # the variance that planted genes explain
SHAPES = {"normal": lambda y: y, "skewed": lambda y: np.exp(0.75 * y)}  # a skewness of 3.3


@cache
def real_genes(data, name):
    values = load_set(data, name)[0]
    return values[:, np.isfinite(values).all(axis=0) & (values.std(axis=0) > 0)]


def simulate(data, seed, n, signal, shape):
    """A Gaussian copula of real genes, and an outcome that follows 2 or 10 of them."""
    rng, real = np.random.default_rng([seed, n]), real_genes(data, MATRICES[seed % len(MATRICES)])
    real = real[:, rng.choice(real.shape[1], N_GENES, replace=False)]
    scores = zscore(ndtri(rankdata(real, axis=0) / (len(real) + 1))).astype(np.float32)
    shared = rng.standard_normal((n + N_NEW, len(real)), np.float32) @ scores / len(real) ** 0.5
    own = rng.standard_normal(shared.shape, np.float32)
    latent = (1 - OWN_VARIANCE) ** 0.5 * shared + OWN_VARIANCE**0.5 * own
    places = (ndtr(latent) * len(real)).astype(int).clip(max=len(real) - 1)
    X = np.take_along_axis(np.sort(real, axis=0), places, axis=0)
    planted = zscore(latent[:, : rng.choice([2, 10])].sum(axis=1))
    share = SIGNALS[signal]
    return X, SHAPES[shape](share**0.5 * planted + (1 - share) ** 0.5 * rng.normal(size=len(X)))


def judged(X, y, n, seed):
    """The cross-validation of the first `n` samples by the steps of `discover`, and their model."""
    settings = Settings(random_state=seed, equalise=False)  # the new samples are not equalised
    plan = make_plan(labelled_cohort(X[:n], y[:n], None, None), settings)
    held_out = predict_held_out(plan.model, plan.study, plan.splits, plan.seed)
    return Evaluation(plan.study, plan.splits, held_out), clone(plan.model).fit(X[:n], y[:n])


def interval_and_truth(seed, data, n, signal, shape):
    X, y = simulate(data, seed, n, signal, shape)
    found, model = judged(X, y, n, seed)
    predicted, new = model.predict(X[n:]), y[n:]
    truth = 1 - np.sum((new - predicted) ** 2) / np.sum((new - y[:n].mean()) ** 2)
    inside = model.readout_.covers(predicted[:, None], new).mean()
    return found.score, *found.score_interval, truth, inside


def run(description, measure, variants, headings):
    """Print a row for each setting. `measure` gives a score, its limits, the truth, and more."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=int, default=100, help="studies in each setting")
    parser.add_argument("--seed", type=int, default=100_000, help="of the first study")
    options = parser.parse_args()
    common = "setting | truth | estimate | covered | width | over the narrowest fixed width"
    print(common, *headings, sep=" | ")
    for number, setting in enumerate(product((60, 200), SIGNALS, variants)):
        seeds = options.seed + number * options.sets + np.arange(options.sets)
        score, low, high, truth, *more = repeat(measure, seeds.tolist(), options.data, *setting).T
        covered, width = (low <= truth) & (truth <= high), high - low
        narrowest = 2 * np.quantile(abs(score - truth), 0.95)
        columns = truth, score, covered, width, width / narrowest, *more
        name = "{} samples, signal {}, {}".format(*setting)
        print(name, *(f"{column.mean():.3f}" for column in columns), sep=" | ", flush=True)


if __name__ == "__main__":
    run(__doc__, interval_and_truth, SHAPES, ["new samples inside their prediction interval"])

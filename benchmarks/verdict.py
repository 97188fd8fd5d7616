"""Does the verdict of `discover` hold? Simulations in which the truth is known.

    python -m benchmarks.verdict DATA [null] [genes] [seeds] [shift] [interval] [--sets N]

DATA holds the public data sets in papers/, more/, classes/ and cohorts/.
"""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import permutations
from multiprocessing import Manager
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile
from scipy.stats import norm
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import genejury as gj
from benchmarks.public_data import load_set, set_paths
from benchmarks.verdict_designs import CLASS_SIZES, DESIGNS, N_PLANTED, Maker, cohort
from genejury.evaluation.effects import gene_effects
from genejury.evaluation.held_out import predict_held_out
from genejury.evaluation.permutation import permutation_test
from genejury.evaluation.result import Evaluation
from genejury.parallel.threads import thread_limit
from genejury.workflows.discover.plan import make_plan
from genejury.workflows.discover.settings import Settings

EFFECT = 1.5
WEAK_SETS = ("cns", "lung_beer", "crc_metagenome/hannigan", "crc_metagenome/vogtmann")
# Samples, planted genes and their effect, for a final model's true AUC of about 0.5, 0.75 or 0.95.
INTERVALS = [
    *[(20, 10, 0.0), (20, 10, 0.98), (20, 10, 1.4), (20, 2, 1.55), (20, 2, 2.25)],
    *[(60, 10, 0.0), (60, 10, 0.64), (60, 10, 1.0), (60, 2, 1.02), (60, 2, 1.75)],
    *[(200, 10, 0.0), (200, 10, 0.44), (200, 10, 0.78), (200, 2, 0.75), (200, 2, 1.66)],
]


def judge(study, **options):
    """The headline score and the p-value, by the steps that `discover` takes for them."""
    return judge_plan(make_plan(study, Settings(**options)))


def judge_plan(plan):
    held_out = predict_held_out(plan.model, plan.study, plan.splits, plan.seed)
    found = Evaluation(plan.study, plan.splits, held_out)
    return found.score, permutation_test(plan.model, found, plan.settings.permutations, plan.seed).p


def q_values(study):
    """Of each gene, by the steps that `discover` takes for them."""
    plan = make_plan(study, Settings(folds=2))
    rows = np.arange(len(study.X))
    preparation = plan.model.preparer().learn(plan.study.matrix.values, rows, plan.study.batch)
    return gene_effects(plan.study, preparation).q


def on_one_thread(work, arguments, seed):
    with thread_limit(1):
        return work(seed, *arguments)


def repeat(work, seeds, *arguments):
    return np.array(list(workers().map(partial(on_one_thread, work, arguments), seeds)))


@cache
def workers():
    """They last for the whole run, so that each reads a matrix once."""
    return ProcessPoolExecutor()


def tested(seed, data, design, effect, known):
    """A structure that is found gives the very study of one that is declared: judge it once."""
    plan = make_plan(DESIGNS[design](Maker(data, seed, effect)), Settings(random_state=seed))
    study = plan.study
    parts = study.matrix.values, study.labels, study.groups, study.batch
    key = joblib.hash([seed, *(part if part is None else part.astype(float) for part in parts)])
    if key not in known:
        known[key] = judge_plan(plan)
    return known[key]


def null_rows(options):
    known = Manager().dict()
    for design in filter(re.compile(options.only).search, DESIGNS):
        auc, p = repeat(tested, range(options.sets), options.data, design, 0.0, known).T
        planted = repeat(tested, range(options.sets // 10), options.data, design, EFFECT, known)[
            :, 1
        ]
        yield {
            "design": design,
            "nulls with p <= 0.05": f"{(p <= 0.05).sum()} of {len(p)}",
            "mean null AUC": auc.mean(),
            "planted signal found": f"{(planted <= 0.05).sum()} of {len(planted)}",
        }


def gene_calls(seed, data, sizes, effect):
    """The planted genes at q <= 0.05, and the others."""
    study = cohort(*Maker(data, seed, effect, n_genes=5000).any_kind(sizes))
    called = q_values(study) <= 0.05
    return called[:N_PLANTED].sum(), called[N_PLANTED:].sum()


def gene_rows(options):
    for design in filter(re.compile(options.only).search, CLASS_SIZES):
        sizes = CLASS_SIZES[design]
        null = repeat(gene_calls, range(options.sets), options.data, sizes, 0.0).sum(axis=1)
        # Six standard errors of the difference between the planted class and the rest.
        effect = 6 * (1 / sizes[1] + 1 / (sum(sizes) - sizes[1])) ** 0.5
        true, false = repeat(gene_calls, range(options.sets // 2), options.data, sizes, effect).T
        yield {
            "classes": design,
            "nulls with any q <= 0.05": f"{(null > 0).sum()} of {len(null)}",
            "planted genes found": true.mean() / N_PLANTED,
            "false share": np.mean(false / np.maximum(true + false, 1)),
        }


def reseeded(seed, data, name):
    return judge(cohort(*load_set(data, name)), random_state=seed)[1]


def seed_rows(options):
    for name in filter(re.compile(options.only).search, WEAK_SETS):
        p = repeat(reseeded, range(10), options.data, name)
        yield {
            "data": name,
            "least p": p.min(),
            "largest p": p.max(),
            "sd of z": norm.isf(p).std(ddof=1),
        }


def frozen(X, y):
    fitted = gj.SignatureClassifier(random_state=0).fit(X, y)
    return gj.export_model(fitted, X, class_shares=np.unique(y, return_counts=True)[1])


def halves(seed, data, name):
    """Whether the other half of a study is refused: as it is, and one class of it alone."""
    X, y = load_set(data, name)
    train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
    model, parts = frozen(X[train], y[train]), [test, test[y[test] == y[test[0]]]]
    return [model.predictions(X[rows]).refusal is not None for rows in parts]


def shift_rows(options):
    paths = dict(set_paths(options.data))
    large = [name for name in paths if len(load_set(options.data, name)[1]) >= 50]
    refused = np.vstack([repeat(halves, range(4), options.data, name) for name in large])
    for part, column in zip(("the other half", "one class of it"), refused.T, strict=True):
        yield {"new samples": part, "refused": f"{column.sum()} of {len(column)}"}
    tables = {}
    for name in filter(lambda name: "/" in name, paths):
        X, y = load_set(options.data, name)
        tables[name] = pd.DataFrame(X, columns=ParquetFile(paths[name]).schema.names[2:]), y
    accuracies = {True: [], False: []}
    for (first, (X, y)), (second, (new, truth)) in permutations(tables.items(), 2):
        if first.split("/")[0] == second.split("/")[0] and len(y) >= 28:
            genes = X.columns.intersection(new.columns)
            model = frozen(X[genes], y)
            try:
                found = model.predictions(new[genes], allow_shift=True)
            except gj.InputError:  # logged against unlogged
                continue
            known = ~found.withheld
            score = balanced_accuracy_score(truth[known], found.labels[known].astype(str))
            accuracies[found.shift is not None and bool(found.shift.spoils_calls)].append(score)
    for is_shifted, scores in accuracies.items():
        yield {
            "new samples": f"another study, {'refused' if is_shifted else 'called'}",
            "pairs": len(scores),
            "balanced accuracy of the calls": np.mean(scores),
            "under 0.55": (np.array(scores) < 0.55).sum(),
        }


def normal_study(seed, n, planted, effect):
    rng, y = np.random.default_rng([seed, n, 0]), np.arange(n) % 2
    X = rng.normal(size=(n, 500))
    X[:, :planted] += effect * y[:, None]
    return X, y


def interval_and_truth(seed, effect, n, planted):
    """The true AUC needs 2,000 new samples, which no real matrix has."""
    # Not the seeds on which the interval's allowances were set.
    X, y = normal_study(1000 + seed, n, planted, effect)
    new, truth = normal_study(10**6, 2000, planted, effect)
    found = gj.evaluate(gj.SignatureClassifier(), X, y)
    model = gj.SignatureClassifier(random_state=0).fit(X, y)
    return found.auc, *found.auc_interval, roc_auc_score(truth, model.predict_proba(new)[:, 1])


def interval_rows(options):
    for n, planted, effect in INTERVALS:
        runs = repeat(interval_and_truth, range(options.sets), effect, n, planted)
        auc, low, high, truth = runs.T
        yield {
            "samples": n,
            "planted genes": planted if effect else 0,
            "true AUC": truth.mean(),
            "coverage": np.mean((low <= truth) & (truth <= high)),
            "width": np.mean(high - low),
            "over the narrowest fixed": np.mean(high - low)
            / (2 * np.quantile(abs(auc - truth), 0.95)),
        }


PARTS = {
    "null": null_rows,
    "genes": gene_rows,
    "seeds": seed_rows,
    "shift": shift_rows,
    "interval": interval_rows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--only", default="", help="a pattern that picks designs")
    options = parser.parse_args()
    for part in options.parts:
        for row in PARTS[part](options):
            cells = (
                f"{k}: {v:.3f}" if isinstance(v, float) else f"{k}: {v}" for k, v in row.items()
            )
            print(*cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()

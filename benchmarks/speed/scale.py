"""How time and memory grow."""

import json
import sys
import tracemalloc

import numpy as np

import genejury as gj
from genejury.evaluation.permutation import permutation_test
from genejury.parallel.threads import thread_limit

from .data import simulate
from .timing import best_run, run_command, timed

GIANTS = ("500x850000", "10000x20000")
_BASE, _MORE_GENES, _MORE_SAMPLES = "100x5000", "100x50000", "1000x5000"
_SHUFFLES = 19


def scaling(cases):
    datasets = [simulate(shape) for shape in (_BASE, _MORE_GENES, _MORE_SAMPLES)]
    for case in cases:
        works = [case.ours(data) for data in datasets]
        works[0]()
        base, genes, samples = (best_run(lambda w=work: timed(w))[0] for work in works)
        yield {
            "work": case.name,
            f"seconds at {_BASE}": base,
            "10x genes (at most 12)": genes / base,
            "10x samples (at most 15)": samples / base,
        }


def memory():
    """Peak memory of Python, NumPy and the kernels above the matrix, by the number of resamples."""
    data = simulate("100x20000")
    works = {
        "bagging, info_gain": lambda n: gj.SelectBaggingClassifier(n_estimators=n).fit(
            data.X, data.y
        ),
        "discover's permutations": lambda n: gj.discover(data.X, data.y, permutations=n - 1),
    }
    for name, work in works.items():
        row = {"work": name}
        work(20)
        for n_resamples in (64, 640):
            tracemalloc.start()
            work(n_resamples)
            row[f"MB at {n_resamples}"] = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
        yield row


def giants(shapes):
    """Each in a process of its own, whose peak memory includes the matrix."""
    for shape in shapes:
        _, peak, printed = run_command([sys.executable, "-m", __name__, shape])
        size = np.prod([int(side) for side in shape.split("x")]) * 4 / 1e9
        row = {"float32 matrix": shape, "its GB": size, "peak GB": peak, "allowed GB": 4 * size + 1}
        yield row | json.loads(printed.splitlines()[-1])


def _discover_giant(shape):
    data = simulate(shape)
    seconds, result = timed(lambda: gj.discover(data.X, data.y, permutations=0))
    model, evaluation = result.estimator, result.evaluation
    del result
    with thread_limit(None):
        shuffling, _ = timed(lambda: permutation_test(model, evaluation, _SHUFFLES, 0))
    return {
        "discover s": seconds,
        "AUC": evaluation.auc,
        f"s per permutation (of {_SHUFFLES})": shuffling / _SHUFFLES,
    }


if __name__ == "__main__":
    print(json.dumps(_discover_giant(sys.argv[1])))

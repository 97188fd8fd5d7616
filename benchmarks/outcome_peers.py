"""The Python peers of outcome_speed.py. They may run in an environment without genejury.

speed/peers.py describes the protocol. No times are tied, which spares NumPy the rule for ties.
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from .speed.timing import timed

_PAIRS_AT_ONCE = 1 << 20


def quickest(work, enough=0.05):
    """The least (seconds, answer) of many calls, since one may take only microseconds."""
    least, answer = timed(work)
    spent = least
    while spent < enough:
        seconds = timed(work)[0]
        least, spent = min(least, seconds), spent + seconds
    return least, answer


def coxnet(data, _):
    """Tune on the first half, fitting one path in each inner fold; give the other half's risks."""
    from sklearn.model_selection import StratifiedKFold
    from sklearn.preprocessing import StandardScaler
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored
    from sksurv.util import Surv

    half = len(data.X) // 2
    scaler = StandardScaler().fit(data.X[:half])
    X, y = scaler.transform(data.X[:half]), Surv.from_arrays(data.event[:half], data.time[:half])
    path = CoxnetSurvivalAnalysis(n_alphas=20, alpha_min_ratio=0.1).fit(X, y)
    scores = np.zeros(len(path.alphas_))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"]):
        fit = CoxnetSurvivalAnalysis(alphas=path.alphas_).fit(X[train], y[train])
        for step, risk in enumerate((X[test] @ fit.coef_).T):
            scores[step] += concordance_index_censored(y["event"][test], y["time"][test], risk)[0]
    return scaler.transform(data.X[half:]) @ path.coef_[:, scores.argmax()]


def numpy_scores(data, genes):
    order = np.argsort(-data.time)
    X, died = data.X[order, :genes], data.event[order]
    jumps = died / np.arange(1, len(X) + 1)
    hazard = np.cumsum(jumps[::-1])[::-1]
    sums = np.cumsum(X, axis=0)[died]
    information = hazard @ X**2 - jumps[died] ** 2 @ sums**2
    return np.abs((died - hazard) @ X) / np.sqrt(information)


def sksurv_scores(data, genes):
    """It has no score test, so this takes the derivatives at 0 from its own optimiser."""
    from sksurv.linear_model.coxph import CoxPHOptimizer

    scores = []
    for gene in range(genes):
        fit = CoxPHOptimizer(data.X[:, [gene]], data.event, data.time, np.zeros(1), "efron")
        fit.update(np.zeros(1))
        scores.append(abs(fit.gradient[0]) * np.sqrt(len(data.X) / fit.hessian[0, 0]))
    return scores


def lifelines_scores(data, genes):
    """Likewise: one step of its own fit."""
    import pandas as pd
    from lifelines.fitters.coxph_fitter import SemiParametricPHFitter

    order, fitter, scores = np.argsort(data.time), SemiParametricPHFitter(), []
    rest = [pd.Series(own[order]) for own in (data.time, data.event, np.ones(len(order)))]
    for gene in range(genes):
        values = pd.DataFrame(data.X[order, gene])
        hessian, gradient, _ = fitter._get_efron_values_single(values, *rest, None, np.zeros(1))
        scores.append(abs(gradient[0]) / np.sqrt(-hessian[0, 0]))
    return scores


def _pair_tables(data):
    """For some deaths at a time: their rows, who outlived them, and who did with a lower risk."""
    deaths, step = np.flatnonzero(data.event), max(_PAIRS_AT_ONCE // len(data.time), 1)
    for start in range(0, len(deaths), step):
        rows = deaths[start : start + step]
        outlived = data.time[rows, None] < data.time
        yield rows, outlived, outlived & (data.risk[rows, None] > data.risk)


def numpy_c(data, _):
    wins = pairs = 0
    for _, outlived, won in _pair_tables(data):
        wins, pairs = wins + np.count_nonzero(won), pairs + np.count_nonzero(outlived)
    return [wins / pairs]


def numpy_c_and_error(data, _):
    wins, pairs = np.zeros((2, len(data.time)))
    for rows, outlived, won in _pair_tables(data):
        for tally, table in ((wins, won), (pairs, outlived)):
            tally += table.sum(axis=0)
            tally[rows] += table.sum(axis=1)
    total = pairs.sum()
    c = wins.sum() / total
    return [c, np.linalg.norm(wins - c * pairs) * 2 / total]


def sksurv_c(data, _):
    from sksurv.metrics import concordance_index_censored

    return concordance_index_censored(data.event, data.time, data.risk, tied_tol=0)[:1]


def lifelines_c(data, _):
    from lifelines.utils import concordance_index

    return [concordance_index(data.time, -data.risk, data.event)]


def load(folder):
    X, time, event = (np.fromfile(Path(folder, name)) for name in ("X", "time", "event"))
    X = X.reshape(len(time), -1)
    return SimpleNamespace(X=X, time=time, event=event > 0, risk=X[:, 0].copy())


def serve():
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        job, argument = line.strip().split(" ", 1)
        if job == "load":
            data, seconds, answer = load(argument), 0, []
        else:
            try:
                seconds, answer = quickest(partial(globals()[job], data, int(argument)))
            except ImportError:
                seconds, answer = "not installed", []
        print(seconds, *np.asarray(answer, float).tolist(), flush=True)


if __name__ == "__main__":
    serve()

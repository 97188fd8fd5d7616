"""The peers that run in Python. Each job takes the data, a number of units and its options."""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from .data import Data
from .timing import timed


def _against_rest(data):
    return [data.y == c for c in range(1 if data.y.max() == 1 else data.y.max() + 1)]


def _moments(data, rows):
    values = data.X[rows]
    if data.has_missing:
        size = (~np.isnan(values)).sum(axis=0)
        return np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1), size
    return values.mean(axis=0), values.std(axis=0, ddof=1), np.full(values.shape[1], len(values))


def _pairs_of_moments(data):
    return [(*_moments(data, cases), *_moments(data, ~cases)) for cases in _against_rest(data)]


def anova(data, _):
    return f_classif(data.X, data.y)[0]


def anova_of_frame(data, _):
    return f_classif(data.frame, data.y)[0]


def t_test(data, _):
    return np.max([abs(stats.ttest_ind_from_stats(*m)[0]) for m in _pairs_of_moments(data)], axis=0)


def squared_t(data, _):
    return t_test(data, _) ** 2


def signal_to_noise(data, _):
    ratios = [abs(a - b) / (sd_a + sd_b) for a, sd_a, _, b, sd_b, _ in _pairs_of_moments(data)]
    return np.max(ratios, axis=0)


def roc(data, _):
    ranks = stats.rankdata(
        np.nan_to_num(data.X, nan=np.inf) if data.has_missing else data.X, axis=0
    )
    present, areas = ~np.isnan(data.X), []
    for cases in _against_rest(data):
        n_cases, n_others = present[cases].sum(axis=0), present[~cases].sum(axis=0)
        wins = (ranks[cases] * present[cases]).sum(axis=0) - n_cases * (n_cases + 1) / 2
        areas.append(0.5 + abs(wins / (n_cases * n_others) - 0.5))
    return np.max(areas, axis=0)


def _fast_select(X, y):
    from fast_select import ReliefF

    return ReliefF(n_neighbors=10, discrete_limit=1, backend="cpu").fit(X, y).feature_importances_


def fast_select(data, _):
    return _fast_select(data.X, data.y)


def fast_select_bags(data, units):
    bags = [np.repeat(np.arange(len(counts)), counts) for counts in data.bags[:units]]
    first, *_ = [_fast_select(data.X[rows], data.y[rows]) for rows in bags]
    return first


def skrebate(data, _):
    from skrebate import ReliefF

    model = ReliefF(n_neighbors=10, n_jobs=-1)
    return model.fit(data.X.astype(float), data.y).feature_importances_


def mrmrs(data, _):
    import polars as pl
    from mrmrs import mrmr

    table = pl.DataFrame(data.X, schema=[str(gene) for gene in range(data.X.shape[1])])
    return [int(pick.name) for pick in mrmr(table, pl.Series("y", data.y), 50, "classification")]


def pipeline(data, classifier):
    steps = {
        "knn": (MinMaxScaler(), KNeighborsClassifier(5, weights="distance")),
        "logistic": (StandardScaler(), LogisticRegression(C=0.5)),
        "svm": (MinMaxScaler(), SVC(gamma="auto")),
    }
    filling = [SimpleImputer()] if data.has_missing else []
    return make_pipeline(*filling, SelectKBest(k=25), *steps[classifier])


def fit(data, _, classifier):
    train, test = data.first_fold
    return [pipeline(data, classifier).fit(*train).score(*test)]


def cross_validate(data, units, ensemble):
    model = pipeline(data, "knn")
    if ensemble == "bagging":
        model = BaggingClassifier(model, n_estimators=10, random_state=0)
    return cross_val_score(model, data.X, data.y, cv=data.folds[:units], n_jobs=-1)


def predict(data, _):
    return data.fitted.predict_proba(data.X[:1])[0]


def serve():
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        job, argument = line.strip().split(" ", 1)
        name, *options = job.split(":")
        if name == "load":
            data, seconds, answer = Data.load(Path(argument)), 0, []
            _ = data.has_missing, data.first_fold, data.bags, data.frame
            data.fitted = pipeline(data, "logistic").fit(data.X, data.y)
        else:
            try:
                seconds, answer = timed(partial(globals()[name], data, int(argument), *options))
            except ImportError:
                seconds, answer = "not installed", []
        print(seconds, *np.asarray(answer, float).tolist(), flush=True)


if __name__ == "__main__":
    serve()

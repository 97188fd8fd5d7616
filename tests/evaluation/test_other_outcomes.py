"""`evaluate` on survival and continuous outcomes, against plain loops in other libraries."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sksurv.ensemble import ComponentwiseGradientBoostingSurvivalAnalysis as Boosting
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge
from sksurv.metrics import as_concordance_index_ipcw_scorer, concordance_index_censored
from sksurv.svm import FastSurvivalSVM, NaiveSurvivalSVM
from sksurv.util import Surv

import genejury as gj

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 8))).add_prefix("g")
VALUES = (2 * X["g2"] - 2 * X["g5"] + RNG.normal(size=60)).to_numpy()
TIMES = Surv.from_arrays(RNG.random(60) < 0.7, np.ceil(20 * np.exp(-VALUES / 3)))
QUICK = {"folds": 3, "repeats": 1}
DESIGN = {"groups": np.arange(60) // 2, "batch": np.arange(60) // 30}


def by_time(X, y):
    return f_regression(X, np.log(y["time"]))


def test_r_squared_is_that_of_a_plain_loop_pooled_over_the_folds():
    model = make_pipeline(SelectKBest(f_regression, k=2), Ridge())
    result = gj.evaluate(model, X, VALUES, **QUICK)
    left = total = 0
    for train, test in result.splits:
        predicted = clone(model).fit(X.iloc[train], VALUES[train]).predict(X.iloc[test])
        left += np.square(VALUES[test] - predicted).sum()
        total += np.square(VALUES[test] - VALUES[train].mean()).sum()
    assert (result.metric, result.score) == ("r2", pytest.approx(1 - left / total))
    assert result.frequencies[["g2", "g5"]].tolist() == [1, 1]


@pytest.mark.parametrize(
    "model",
    [
        CoxPHSurvivalAnalysis(alpha=1),
        IPCRidge(),
        Boosting(loss="squared", n_estimators=20),
        FastSurvivalSVM(rank_ratio=0, fit_intercept=True),
        NaiveSurvivalSVM(random_state=0),
        make_pipeline(SelectKBest(by_time, k=2), IPCRidge()),
        GridSearchCV(make_pipeline(IPCRidge()), {"ipcridge__alpha": [1]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_c_is_that_of_a_plain_loop_whether_a_model_predicts_risk_or_time(model):
    result = gj.evaluate(model, X, TIMES, **QUICK)
    scores, pairs = [], []
    for train, test in result.splits:
        fitted, y = clone(model).fit(X.iloc[train], TIMES[train]), TIMES[test]
        predicted = fitted.predict(X.iloc[test])
        c, *counts, _ = concordance_index_censored(y["event"], y["time"], predicted)
        scores.append(max(c, 1 - c))  # the signal is strong, so this is the right way round
        pairs.append(sum(counts))
    np.testing.assert_allclose(result.fold_scores, scores)
    assert result.score == pytest.approx(np.average(scores, weights=pairs))


@pytest.mark.parametrize(
    ("wrap", "y"),
    [
        (
            lambda: TransformedTargetRegressor(
                make_pipeline(SelectKBest(f_regression, k=2), Ridge())
            ),
            VALUES,
        ),
        (
            lambda: as_concordance_index_ipcw_scorer(
                make_pipeline(SelectKBest(by_time, k=2), IPCRidge())
            ),
            TIMES,
        ),
    ],
)
def test_genes_and_direction_are_followed_through_wrappers(wrap, y):
    result = gj.evaluate(wrap(), X, y, **QUICK)
    assert result.frequencies[result.frequencies > 0].index.tolist() == ["g2", "g5"]
    assert result.score > 0.75


@pytest.mark.parametrize("cv", [3, GroupKFold(2)])
@pytest.mark.parametrize(("model", "y"), [(Ridge(), VALUES), (IPCRidge(), TIMES)])
def test_a_search_keeps_groups_whole(model, y, cv):
    tested = []

    def scoring(fitted, X, y):
        tested.append(X.index.to_numpy().astype(int) // 2)
        return 0

    search = GridSearchCV(model, {"alpha": [1]}, cv=cv, scoring=scoring)
    gj.evaluate(search, X, y, groups=DESIGN["groups"], **QUICK)
    assert len(tested) >= 6
    assert all(set(np.unique(groups, return_counts=True)[1]) == {2} for groups in tested)


@pytest.mark.parametrize(
    ("model", "y"), [(gj.SignatureRegressor(3), VALUES), (gj.SignatureSurvival(3), TIMES)]
)
def test_our_models_get_their_groups_and_batches_inside_a_pipeline(model, y):
    shifted = X + 3 * DESIGN["batch"][:, None]
    alone, piped = (
        gj.evaluate(own, shifted, y, **DESIGN, **QUICK) for own in (model, make_pipeline(model))
    )
    np.testing.assert_allclose(np.concatenate(piped.outputs), np.concatenate(alone.outputs))


def test_a_regressor_takes_a_few_whole_numbers_as_continuous():
    grades = np.digitize(VALUES, [-1, 1])
    assert gj.evaluate(Ridge(), X, grades, **QUICK).metric == "r2"
    assert gj.evaluate(LogisticRegression(), X, grades, **QUICK).metric == "auc"


class Predicts(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.array([self.value] * len(X))


def cohort(y, outcome):
    return gj.Cohort(X, y, pd.DataFrame(index=X.index), pd.DataFrame(), outcome=outcome)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (Predicts(np.nan), (X, VALUES), "Predicts gave predictions of NaN or infinite"),
        (Predicts(np.inf), (X, VALUES), "NaN or infinite"),
        (Predicts([1, 2]), (X, VALUES), r"shape \(20, 2\)"),
        (Ridge(), (X, TIMES), "Use a survival model"),
        (LogisticRegression(), (X, TIMES), "not for survival"),
        (LogisticRegression(), (X, VALUES), "not for a continuous outcome"),
        (IPCRidge(), (X, VALUES), "survival outcome must be"),
        (Ridge(), (cohort(TIMES, "survival"),), "read for survival. Use a survival model"),
        (Ridge(), (cohort(pd.Series(["1", "2"] * 30), "classes"),), "read for classes"),
        (IPCRidge, (X, TIMES), "Give an instance"),
    ],
)
def test_a_wrong_model_is_refused(model, data, message):
    with pytest.raises(gj.InputError, match=message):
        gj.evaluate(model, *data, **QUICK)

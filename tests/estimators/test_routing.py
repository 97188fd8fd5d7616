"""Groups and batches reach the estimators under scikit-learn's metadata routing too."""

import numpy as np
import pandas as pd
import pytest
from cohorts import routes_to_a_pipelines_score
from numpy.testing import assert_allclose, assert_array_equal
from oracles import made_up
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import genejury as gj

GROUPS, BATCH = np.arange(48) // 2, np.arange(48) // 24
X, Y = made_up(48, 12)
X = X + 3 * BATCH[:, None] * np.random.default_rng(0).normal(size=12)
DESIGN = {"groups": GROUPS, "batch": BATCH}

SIGNATURE = gj.SignatureClassifier(max_genes=3, random_state=0)
BAGGING = gj.SelectBaggingClassifier("anova", 3, n_estimators=2, random_state=0)
SELECTOR = gj.EnsembleSelector(["anova"], size=3, n_resamples=2, random_state=0)
SIZES = {"size": [2, 3]}
MODELS = {
    "pipeline": make_pipeline(FunctionTransformer(), SIGNATURE),
    "selector": make_pipeline(SELECTOR, GaussianNB()),
    "search": GridSearchCV(SIGNATURE, {"max_genes": [2, 3]}, cv=2),
    "search in pipeline": make_pipeline(SELECTOR, GridSearchCV(BAGGING, SIZES, cv=GroupKFold(2))),
    "pipeline in search": GridSearchCV(
        make_pipeline(make_pipeline(BAGGING)), {"pipeline__selectbaggingclassifier__size": [2, 3]}
    ),
}


def routing(enabled=True):
    return config_context(enable_metadata_routing=enabled)


@pytest.mark.parametrize("name", MODELS)
def test_evaluate_gives_the_same_with_routing(name):
    def predictions(enabled):
        with routing(enabled):
            result = gj.evaluate(MODELS[name], X, Y, folds=2, repeats=1, **DESIGN)
            assert get_config()["enable_metadata_routing"] is enabled
        return result.predictions

    pd.testing.assert_frame_equal(predictions(True), predictions(False), check_exact=True)


def test_compare_gives_the_same_with_routing():
    def scores(enabled):
        with routing(enabled):
            return gj.compare(MODELS, X, Y, folds=2, repeats=1, inner_folds=2, **DESIGN).table

    pd.testing.assert_frame_equal(scores(True), scores(False), check_exact=True)


@pytest.mark.parametrize("model", [SIGNATURE, BAGGING], ids=["signature", "bagging"])
def test_a_pipeline_routes_to_every_method(model):
    alone = clone(model).fit(X, Y, **DESIGN)
    assert not np.allclose(alone.predict_proba(X, BATCH), clone(model).fit(X, Y).predict_proba(X))
    with routing():
        piped = make_pipeline(FunctionTransformer(), clone(model)).fit(X, Y, **DESIGN)
        assert_allclose(piped.predict_proba(X, batch=BATCH), alone.predict_proba(X, BATCH))
        assert_array_equal(piped.predict(X, batch=BATCH), alone.predict(X, BATCH))
        assert piped.score(X, Y, batch=BATCH) == np.mean(alone.predict(X, BATCH) == Y)


def test_a_pipeline_routes_groups_to_a_selector():
    with routing():
        piped = clone(MODELS["selector"]).fit(X, Y, groups=GROUPS)
    assert_array_equal(piped[0].ranking_, clone(SELECTOR).fit(X, Y, GROUPS).ranking_)
    assert not np.array_equal(piped[0].ranking_, clone(SELECTOR).fit(X, Y).ranking_)


@routes_to_a_pipelines_score
def test_cross_validate_and_a_search_are_a_plain_loop():
    cv, corrected, uncorrected = GroupKFold(3), [], []
    for train, test in cv.split(X, Y, GROUPS):
        fitted = clone(SIGNATURE).fit(X[train], Y[train], GROUPS[train], BATCH[train])
        corrected.append(np.mean(fitted.predict(X[test], BATCH[test]) == Y[test]))
        uncorrected.append(fitted.score(X[test], Y[test]))
    assert corrected != uncorrected
    with routing():
        scores = cross_validate(MODELS["pipeline"], X, Y, cv=cv, params=DESIGN)["test_score"]
        search = GridSearchCV(SIGNATURE, {"max_genes": [3]}, cv=cv).fit(X, Y, **DESIGN)
    assert_allclose(scores, corrected)
    assert_allclose(search.best_score_, np.mean(corrected))
    assert_allclose(search.predict_proba(X), clone(SIGNATURE).fit(X, Y, **DESIGN).predict_proba(X))

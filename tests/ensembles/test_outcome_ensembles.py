"""The papers' methods on continuous and survival outcomes, and the refusal of unsuitable ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from survival_cases import EVENT, GENES, TIME, records, simulated

import genejury as gj
from genejury.ensembles.select import select_model
from genejury.learners.ridge import RidgeCox
from genejury.resampling.draws import draw_rows

both_kinds = pytest.mark.parametrize("kind", ["continuous", "survival"])
QUICK = {"folds": 3, "repeats": 1, "permutations": 19, "normalise": "none", "n_jobs": 1}


def scikit_ridge(X, y, alpha):
    """Genes are scaled with the divisor n - 1 here, and with n by scikit-learn."""
    return make_pipeline(StandardScaler(), Ridge(alpha * len(y) / (len(y) - 1))).fit(X, y)


def test_ridge_equals_scikit_learn():
    X, y = simulated("continuous", 40, 30)
    model = select_model("continuous", size=5).fit(X, y)
    genes = X[:, model.get_support()]
    assert_allclose(model.predict(X), scikit_ridge(genes, y, 4 * 5).predict(genes))


def test_ridge_cox_equals_r():
    # survival 3.8: coxph(Surv(time, event) ~ ridge(scale(g1 to g4), theta = 16, scale = FALSE))
    slopes = [0.389646320564, -0.505471525652, 0.202816152905, 0.096468012402]
    X = GENES[:, :4]
    model = select_model("survival", estimator=RidgeCox(16)).fit(X, records(EVENT, TIME))
    assert_allclose(model.predict(X), (X - X.mean(axis=0)) @ slopes, atol=1e-7)


@both_kinds
def test_bagging_is_the_mean_of_fits_to_its_bags(kind):
    X, y = simulated(kind, 40, 30)
    X[::7, 0] = np.nan
    bagged = select_model(kind, bagging=True, size=3, n_estimators=4, random_state=1).fit(X, y)
    drawn = draw_rows(np.arange(40), None, np.random.default_rng(1), 4)
    members = [select_model(kind, size=3).fit(X[rows], y[rows]).predict(X) for rows in drawn]
    assert_allclose(bagged.predict(X), np.mean(members, axis=0), atol=1e-7)


def test_a_scikit_learn_regressor_is_fitted_on_the_values():
    X, y = simulated("continuous", 40, 30)
    model = select_model("continuous", size=5, estimator=Ridge(3)).fit(X, y)
    genes = X[:, model.get_support()]
    assert_allclose(model.predict(X), Ridge(3).fit(genes, y).predict(genes))


@both_kinds
@pytest.mark.parametrize("options", [{}, {"n_resamples": 5}, {"size": "fisher_blocks"}])
def test_the_selector_finds_the_planted_genes_and_few_others(kind, options):
    selector = gj.EnsembleSelector(random_state=0, **options).fit(*simulated(kind, 120, 200))
    assert set(selector.selected_[:2]) == {0, 1}
    assert len(selector.selected_) <= 16


def test_the_selector_serves_a_pipeline():
    X, y = simulated("continuous", 200, 100)
    pipeline = make_pipeline(gj.EnsembleSelector(), Ridge()).fit(X[:100], y[:100])
    assert pipeline.score(X[100:], y[100:]) > 0.5


@both_kinds
@pytest.mark.parametrize("method", ["select", "select-bagging", "ensemble"])
def test_discover_runs_the_papers_methods_and_saves_their_model(kind, method, tmp_path):
    X, y = simulated(kind, 80, 30)
    X = pd.DataFrame(X).add_prefix("g")
    found = gj.discover(X, y, method=method, max_genes=3, **QUICK)
    assert found.verdict == "signal"
    assert {"g0", "g1"} <= set(found.genes)
    assert len(found.size_curve) > 3
    found.model.save(tmp_path / "model.json")
    table = gj.load_model(tmp_path / "model.json").predictions(X).table
    column = {"continuous": "prediction", "survival": "risk"}[kind]
    assert_allclose(table[column], found.estimator.predict(X), atol=1e-9)


def test_discover_takes_an_estimator_of_its_own_kind():
    X, y = simulated("survival", 60, 30)
    assert len(gj.discover(X, y, method=gj.SignatureSurvival(3), **QUICK).genes) <= 3


@both_kinds
@pytest.mark.parametrize(
    ("attempt", "instead"),
    [
        (lambda X, y: gj.score_genes(X, y, "info_gain"), "correlation"),
        (lambda X, y: gj.rank_genes(X, y, gj.MRMR(), counts=np.ones(len(y))), "spearman"),
        (lambda X, y: gj.score_genes(X, y, gj.CFSSelector()), "EnsembleSelector"),
        (lambda X, y: gj.EnsembleSelector(["spearman", gj.ReliefF()]).fit(X, y), "spearman"),
        (lambda X, y: gj.InteractSelector().fit(X, y), "EnsembleSelector"),
        (lambda X, y: gj.SelectBoostingClassifier().fit(X, y), "Signature[RS]"),
        (lambda X, y: gj.evaluate(gj.E2Classifier(), X, y), "Signature[RS]"),
        (lambda X, y: gj.compare(gj.Grid(["spearman", "roc"]), X, y), "correlation"),
        (lambda X, y: gj.discover(X, y, method="select-boosting"), "select-bagging"),
        (lambda X, y: gj.discover(X, y, method="select", ranker="roc"), "correlation"),
        (lambda X, y: gj.discover(X, y, method="ensemble", estimator="svm"), "(ridge|cox)"),
        (
            lambda X, y: gj.discover(X, y, method="select", estimator=LogisticRegression()),
            "(ridge|cox)",
        ),
        (lambda X, y: gj.discover(X, y, method=gj.SignatureClassifier()), "Signature[RS]"),
    ],
)
def test_a_method_for_classes_is_refused(kind, attempt, instead):
    with pytest.raises(gj.InputError, match=f"is for classes, not for .*Use .*{instead}"):
        attempt(*simulated(kind, 40, 10))


@pytest.mark.parametrize(
    ("attempt", "instead"),
    [
        (lambda X, y: gj.score_genes(X, y, "cox"), "info_gain"),
        (lambda X, y: gj.score_genes(X, y, "correlation"), "anova"),
        (lambda X, y: gj.SelectClassifier(estimator="ridge").fit(X, y), "knn, logistic or svm"),
        (lambda X, y: gj.evaluate(gj.SelectClassifier(estimator=Ridge()), X, y), "knn"),
        (lambda X, y: gj.discover(X, y, method=gj.SignatureSurvival()), "SignatureClassifier"),
    ],
)
def test_a_method_for_other_outcomes_is_refused_for_classes(attempt, instead):
    with pytest.raises(gj.InputError, match=f"not for classes. Use .*{instead}"):
        attempt(simulated("survival", 40, 10)[0], ["a", "b"] * 20)

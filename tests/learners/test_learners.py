"""The built-in learners against WEKA and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import bags, logistic_regression, made_up, written_out
from reference import dataset, reference_json
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import genejury as gj
from genejury.learners.learner import fit_members
from genejury.resampling.study import as_study

WEKA_CASES = [*reference_json("weka_classifiers_small.json"), "colon_2", "colon_25", "colon_100"]
# On the others the classes are separable, and WEKA stops short of the optimum.
CONVERGED = [case for case in WEKA_CASES if case not in ("wine_all", "colon_25", "colon_100")]
every_learner = pytest.mark.parametrize("learner", [gj.KNN(), gj.Logistic(), gj.SVM()], ids=repr)


def fitted(learner, X, y, rows=None):
    resamples = as_study(X, y).resamples(rows)
    return fit_members(learner, resamples, [np.arange(X.shape[1])] * len(resamples))


def proba(learner, X, y, queries):
    return fitted(learner, X, y)[0].rule.outputs(queries)


def assert_as_weka(learner, case, key, tolerance):
    file = "weka_classifiers.json" if "colon" in case else "weka_classifiers_small.json"
    weka = reference_json(file)[case]
    X, y = dataset(weka["data"])
    X, test = X[:, weka["columns"]], np.isin(np.arange(len(y)), weka["test_rows"])
    assert_allclose(proba(learner, X[~test], y[~test], X[test]), weka[key], rtol=0, atol=tolerance)


@pytest.mark.parametrize("case", WEKA_CASES)
def test_nearest_neighbours_are_wekas(case):
    assert_as_weka(gj.KNN(), case, "knn5_train_range", 1e-10)


@pytest.mark.parametrize("case", WEKA_CASES)
def test_ridge_logistic_regression_is_wekas(case):
    assert_as_weka(gj.Logistic(), case, "logistic_ridge1", 1e-4)


@pytest.mark.parametrize("case", CONVERGED)
def test_all_but_unpenalised_logistic_regression_is_wekas(case):
    assert_as_weka(gj.Logistic(ridge=1e-8), case, "logistic", 1e-4)


@pytest.mark.parametrize("ridge", [0.01, 1, 100])
@pytest.mark.parametrize("n_genes", [8, 90])
def test_logistic_regression_is_scikit_learns(ridge, n_genes):
    X, y = made_up(60, n_genes)
    z = (X - X[:40].mean(axis=0)) / X[:40].std(axis=0, ddof=1)
    peer = logistic_regression(2 * ridge, solver="newton-cholesky", tol=1e-12)
    expected = peer.fit(z[:40], y[:40]).predict_proba(z[40:])
    assert_allclose(proba(gj.Logistic(ridge), X[:40], y[:40], X[40:]), expected, atol=1e-8)


@pytest.mark.parametrize(("n_genes", "n_classes"), [(25, 2), (25, 4), (200, 2), (200, 3)])
def test_logistic_regression_reaches_the_optimum_of_separable_classes(n_genes, n_classes):
    X, y = made_up(40, n_genes, n_classes, shift=3)
    X[:, 7], X[:, 8] = X[:, 0], 1.0
    rule = fitted(gj.Logistic(ridge=1e-8), X, y)[0].rule
    pull = (np.eye(n_classes)[y] - rule.outputs(X)).T @ (X - X.mean(axis=0))
    penalty = 2e-8 * rule.weights * X.var(axis=0, ddof=1)
    assert_allclose(pull[:-1], penalty[:-1], rtol=0, atol=1e-4 * abs(penalty).max())


@pytest.mark.parametrize(("C", "gamma"), [(1, None), (50, 2.0), (0.01, 0.01)])
@pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0), (3, 0.1)])
def test_the_svm_is_libsvms(C, gamma, n_classes, gaps):
    X, y = made_up(70, 8, n_classes, gaps=gaps)
    machines = OneVsRestClassifier(SVC(C=C, gamma=gamma or "auto", tol=1e-9))
    peer = make_pipeline(SimpleImputer(), MinMaxScaler(), machines).fit(X[:50], y[:50])
    decision = peer.decision_function(X[50:])
    odds = expit(np.column_stack([-decision, decision]) if n_classes == 2 else decision)
    ours = proba(gj.SVM(C, gamma), X[:50], y[:50], X[50:])
    assert_allclose(ours, odds / odds.sum(axis=1, keepdims=True), atol=1e-5)


@every_learner
@pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0), (3, 0.1)])
def test_a_batch_of_bags_is_their_rows_written_out(learner, n_classes, gaps):
    X, y = made_up(30, 7, n_classes, gaps=gaps)
    counts = [*bags(5, 30), np.arange(30) % 7 * 3]
    members = fitted(learner, X, y, [np.repeat(np.arange(30), row) for row in counts])
    for member, row in zip(members, counts, strict=True):
        expected = proba(learner, *written_out(X, y, row), X + 0.1)
        assert_allclose(member.rule.outputs(X + 0.1), expected, atol=1e-8)


@every_learner
def test_units_and_company_change_no_prediction(learner):
    X, y = made_up(40, 7, gaps=0.05)
    together = proba(learner, X[:30], y[:30], X[30:])
    rescaled = X * np.logspace(-9, 9, 7) + np.logspace(-6, 12, 7)
    assert_allclose(proba(learner, rescaled[:30], y[:30], rescaled[30:]), together, atol=1e-8)
    alone = [proba(learner, X[:30], y[:30], X[[row]])[0] for row in range(30, 40)]
    assert_allclose(alone, together, atol=1e-14)


@every_learner
def test_empty_genes_and_wild_samples_still_give_probabilities(learner):
    X, y = made_up(20, 8)
    X[:, 6], X[:, 7] = 3.0, np.nan
    answers = proba(learner, X, y, np.outer([np.nan, 1e30, -1e30, 0], np.ones(8)))
    assert_allclose(answers.sum(axis=1), 1)


@every_learner
def test_a_member_gives_nothing_to_a_class_that_it_never_saw(learner):
    X, y = made_up(30, 7, 3)
    two, one = fitted(learner, X, y, [np.flatnonzero(y != 1), np.flatnonzero(y == 2)])
    assert_allclose(two.outputs(X, 3)[:, [0, 2]], proba(learner, X[y != 1], y[y != 1], X))
    assert_array_equal(two.outputs(X, 3)[:, 1], 0)
    assert_array_equal(one.outputs(X[:1, one.genes], 3), [[0, 0, 1]])


def test_a_member_without_genes_gives_the_class_shares():
    resamples = as_study(np.eye(4), [0, 1, 1, 1]).resamples()
    (member,) = fit_members(gj.KNN(), resamples, [np.empty(0, dtype=int)])
    assert_allclose(member.outputs(np.empty((1, 0)), 2), [[0.25, 0.75]])


@pytest.mark.parametrize(("ridge", "n_genes"), [(1, 20), (1e-8, 12), (1e-8, 20), (1e-8, 150)])
def test_conjugate_gradients_reach_the_solution_of_the_whole_hessian(monkeypatch, ridge, n_genes):
    X, y = made_up(120, n_genes, 6, shift=0.3)
    X[y == 0, 0] += 20  # one class apart leaves the loss all but flat in one direction
    iterated = proba(gj.Logistic(ridge), X[:100], y[:100], X[100:])
    monkeypatch.setattr("genejury.learners.logistic._FEW_UNKNOWNS", 1000)
    assert_allclose(iterated, proba(gj.Logistic(ridge), X[:100], y[:100], X[100:]), atol=1e-7)

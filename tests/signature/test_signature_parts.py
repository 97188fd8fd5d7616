import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import logistic_regression
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from genejury.model.rules import softmax
from genejury.signature.factors import study_background, z_scores
from genejury.signature.weighing import calibrate, fit_discriminants


def flags(y):
    return (y == np.arange(y.max() + 1)[:, None])[None], np.ones((1, len(y)), dtype=bool)


def damped_correlations(X, y, threshold):
    background = study_background(X, threshold, 0.2)
    return background.correlations(background.probes(*flags(y)))[0, 1]


def factored(n, strength):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 600)) + rng.normal(size=(n, 2)) @ rng.normal(0, strength, (2, 600))
    return X - X.mean(axis=0), np.arange(n) % 2


def test_without_damping_the_score_is_pearsons():
    X, y = factored(40, 1)
    assert_allclose(
        damped_correlations(X, y, np.inf), stats.pearsonr(X.T, y[None], axis=1)[0], atol=1e-12
    )


@pytest.mark.parametrize(("n", "tolerance"), [(40, 1e-10), (200, 0.02)])
def test_damping_is_the_mixed_model_solve(n, tolerance):
    X, y = factored(n, 0.2)
    Z = stats.zscore(X)
    damped = np.linalg.solve(np.eye(n) + Z @ Z.T / (4 * 600), Z)
    expected = stats.pearsonr(damped.T, y[None], axis=1)[0]
    assert_allclose(damped_correlations(X, y, 4), expected, atol=tolerance)


def test_single_precision_is_close_and_copies_of_a_gene_tie():
    X, _ = factored(150, 1)
    X = np.hstack([X, X[:, :7], -2 * X[:, :6]])
    single, double = (study_background(X.astype(own), 4, 0.05) for own in ("f4", "f8"))
    lengths = single.scale / single.damped_scale
    assert_allclose(lengths, double.scale / double.damped_scale, rtol=1e-4)
    assert lengths[600:].tolist() == [*lengths[:7], *lengths[:6]]


def test_rows_that_are_not_counted_get_no_weight():
    X, y = factored(40, 1)
    members, _ = flags(y)
    counted = np.arange(40)[None] < 30
    background = study_background(X, 4, 0.2)
    probes = background.probes(members, counted)
    assert not probes[..., 30:].any()
    assert_allclose(background.probes(members ^ ~counted, counted), probes)


@pytest.mark.parametrize("n", [12, 100])
def test_z_scores_are_as_rare_as_the_t_test_says(n):
    r = np.linspace(0.05, 0.9, 10)
    expected = stats.norm.isf(stats.t.sf(r * np.sqrt((n - 2) / (1 - r**2)), n - 2))
    assert_allclose(z_scores(r, np.array([n])), expected, rtol=0.03)


def test_two_classes_are_weighed_as_by_ridge_regression():
    X, y = factored(50, 1)
    X, trust = stats.zscore(X[:, :8]), np.linspace(0.5, 2, 8)
    weights, _ = fit_discriminants(X.T[None], *flags(y), trust[None])
    prior = trust / np.sqrt(np.mean(trust**2))
    ratios = (weights[0, 1] - weights[0, 0]) / (Ridge(alpha=50).fit(X * prior, y).coef_ * prior)
    assert_allclose(ratios, abs(ratios[0]))


def test_many_samples_give_plain_discriminant_analysis():
    y = np.arange(30_000) % 3
    X = stats.zscore(np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None] * [1, 0.5, 0])
    weights, intercepts = fit_discriminants(X.T[None], *flags(y), np.ones((1, 3)))
    expected = LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)
    assert_allclose(softmax(X @ weights[0].T + intercepts), expected, atol=0.005)


def test_many_samples_are_calibrated_as_by_logistic_regression():
    y = (np.arange(20_000) % 4 == 0).astype(int)
    score = 5 * (np.random.default_rng(0).normal(size=len(y)) + y) + 3
    scores = np.column_stack([np.zeros(len(y)), score])
    slope, offsets = calibrate(scores[None], flags(y)[0].mT, np.zeros(1))
    expected = logistic_regression(1e-9, tol=1e-8).fit(score[:, None], y)
    assert_allclose(
        softmax(slope * scores + offsets), expected.predict_proba(score[:, None]), atol=0.002
    )


def test_scores_that_point_the_wrong_way_get_the_least_slope():
    y = np.arange(40) % 2
    slope, _ = calibrate(np.eye(2)[1 - y][None], flags(y)[0].mT, np.array([0.01]))
    assert slope[0] == 0.01

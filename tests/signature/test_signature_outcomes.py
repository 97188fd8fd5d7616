"""The recipe for a continuous outcome and for survival."""

import pickle

import numpy as np
import pandas as pd
import pytest
from cohorts import routes_to_a_pipelines_score
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import genejury as gj
from genejury.estimators.fold import prepare_fold
from genejury.outcomes.continuous.outcome import Continuous
from genejury.rankers.ranking import Ranking
from genejury.resampling.study import as_study
from genejury.signature.regression import Regression
from genejury.signature.weighing import InnerScores

REGRESSOR = gj.SignatureRegressor(random_state=0, n_jobs=1)
SURVIVAL = gj.SignatureSurvival(random_state=0, n_jobs=1)
both = pytest.mark.parametrize("model", [REGRESSOR, SURVIVAL], ids=["continuous", "survival"])


def records(event, time):
    return np.rec.fromarrays([np.asarray(event, bool), 1.0 * time], names="event,time")


def outcome(model, signal, rng):
    """A number with `signal` as its mean, or a time with `signal` as its log hazard."""
    if isinstance(model, gj.SignatureRegressor):
        return signal + rng.normal(size=len(signal))
    time, end = rng.exponential(np.exp(-signal)), rng.exponential(3, len(signal))
    return records(time < end, np.minimum(time, end))


def planted(model, n=80, genes=200, effect=0.8, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, genes))
    return X, outcome(model, effect * X[:, :3].sum(axis=1), rng)


def fitted(model, X, y, groups=None, batch=None, **options):
    return clone(model).set_params(**options).fit(X, y, groups, batch)


def test_the_regressor_passes_scikit_learns_checks():
    results = estimator_checks.check_estimator(REGRESSOR, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45
    estimator_checks.check_dataframe_column_names_consistency("SignatureRegressor", REGRESSOR)


class UncensoredSurvival(gj.SignatureSurvival):
    """Takes the plain numbers that scikit-learn's checks give as times of death."""

    def fit(self, X, y, groups=None, batch=None):
        return super().fit(X, self._records(y), groups, batch)

    def score(self, X, y, batch=None):
        return super().score(X, self._records(y), batch=batch)

    def _records(self, y):
        return (
            y
            if y is None
            else records(np.ones(len(np.asarray(y))), abs(np.asarray(y)).astype(float))
        )


def test_the_survival_model_passes_scikit_learns_checks():
    excused = {"check_fit2d_1sample": "the error speaks of events, not of samples"}
    results = estimator_checks.check_estimator(
        UncensoredSurvival(), expected_failed_checks=excused, on_skip=None, on_fail=None
    )
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 35


@both
def test_planted_genes_are_found_and_the_score_is_on_the_true_scale(model):
    X, y = planted(model, 2300)
    model, truth = fitted(model, X[:300], y[:300]), 0.8 * X[300:, :3].sum(axis=1)
    line = stats.linregress(model.predict(X[300:]), truth)
    assert model.get_support()[:3].all()
    assert line.rvalue > 0.93
    assert line.slope == pytest.approx(1, abs=0.2)


@both
def test_an_outcome_that_follows_the_strongest_factor_is_predicted(model):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=600)
    X = rng.normal(size=(600, 500)) + factor[:, None] * rng.normal(0, 0.7, 500)
    predicted = fitted(model, X[:100], outcome(model, factor[:100], rng)).predict(X[100:])
    assert stats.pearsonr(predicted, factor[100:])[0] > 0.93


@both
@pytest.mark.parametrize("copies", [1, 4])
def test_noise_gives_predictions_that_hardly_vary(model, copies):
    spreads, groups = [], np.arange(60).repeat(copies)
    for seed in range(15):
        X, y = planted(model, 160, effect=0, seed=seed)
        spreads.append(fitted(model, X[groups], y[groups], groups).predict(X[60:]).std())
    assert 0 < np.median(spreads) < 0.05
    assert np.mean(np.square(spreads)) < 0.02


def test_an_offset_in_each_inner_fold_does_not_move_the_slope():
    rng = np.random.default_rng(0)
    scores, folds = rng.normal(size=5000), np.arange(5000) % 5
    y = 3 * scores + rng.normal(size=5000)
    continuous, labels = Continuous.encode(y)
    held_out = InnerScores((scores + 2 * folds)[None, :, None], folds[None], 1.0)
    slopes, _ = Regression().calibrate(held_out, continuous, labels[None], np.zeros(1))
    assert slopes[0] == pytest.approx(stats.linregress(scores, y).slope, rel=0.002)


def test_skew_does_not_change_the_genes_and_the_mean_is_still_met():
    X, y = planted(REGRESSOR, 2200)
    skewed = np.exp(y / 2)
    plain, model = (fitted(REGRESSOR, X[:200], own[:200]) for own in (y, skewed))
    assert_array_equal(model.genes_, plain.genes_)
    assert model.predict(X[:200]).mean() == pytest.approx(skewed[:200].mean(), rel=0.05)
    best_line = stats.pearsonr(X[200:, :3].sum(axis=1), skewed[200:])[0] ** 2
    assert model.score(X[200:], skewed[200:]) > 0.8 * best_line


@pytest.mark.parametrize("wild", [1e9, -1e9])
def test_one_wild_value_decides_neither_the_genes_nor_the_scale(wild):
    X, y = planted(REGRESSOR, 1100)
    X[0, 10], spoilt = 30, np.append(wild, y[1:100])
    clean, model = (fitted(REGRESSOR, X[:100], own) for own in (y[:100], spoilt))
    assert model.get_support()[:3].all()
    assert "x10" not in fitted(REGRESSOR, X[:100], spoilt, max_genes=3).genes_
    assert model.score(X[100:], y[100:]) > clean.score(X[100:], y[100:]) - 0.1
    assert np.ptp(model.predict_interval(X[:1])) < 6


@both
@pytest.mark.parametrize("detected", [1, 2, 10])
def test_a_gene_that_is_nearly_always_zero_gives_modest_predictions(model, detected):
    X, y = planted(model, genes=20)
    extremes = np.argsort(y["time"] if y.dtype.names else y)[:detected]
    X[:, 5] = 0
    X[extremes, 5] = 3
    model = fitted(model, X, y, force_genes=[5])
    X[:, 5] *= 1e6
    assert abs(model.predict(X)).max() < 8


def test_a_gene_that_orders_the_deaths_perfectly_gives_finite_curves():
    X = np.random.default_rng(0).normal(size=(60, 50))
    y = records(np.ones(60), np.exp(-X[:, 0]))
    model = fitted(SURVIVAL, X, y, max_genes=1, normalise="none")
    assert model.score(X, y) > 0.99
    assert abs(model.predict(X)).max() < 25
    assert np.isfinite(model.predict_cumulative_hazard_function(X, return_array=True)).all()


def test_an_outcome_that_is_a_gene_is_predicted_almost_exactly():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 50))
    X[:, 1] = X[:, 0]
    assert fitted(REGRESSOR, X[:100], X[:100, 0]).score(X[100:], X[100:, 0]) > 0.98


@both
@pytest.mark.parametrize("n", [2, 3, 6])
@pytest.mark.parametrize("spread", [0, 1])
def test_a_few_samples_or_constant_genes_give_finite_predictions(model, n, spread):
    X = spread * np.random.default_rng(0).normal(size=(n, 10))
    y = np.arange(n) + 0.5 if model is REGRESSOR else records(np.arange(n) < 1, np.arange(n))
    assert np.isfinite(fitted(model, X, y).predict(X)).all()


@both
def test_permuted_outputs_have_the_order_of_whole_fits(model):
    X, y = planted(model)
    study = as_study(X, y, None, None, outcome=model.outcome_kind)
    training, test = prepare_fold(model.preparer(), study, np.arange(60)), np.arange(60, 80)
    labels = np.random.default_rng(0).permuted(np.tile(study.labels, (8, 1)), axis=1)
    whole = training.predict(model.fit_resamples(training.relabelled(labels), Ranking(), 0), test)
    quick = model.permuted_outputs(training, labels, test, 0)
    assert_array_equal(quick.argsort(axis=1), np.argsort(whole, axis=1))


@pytest.mark.parametrize("effect", [0, 0.8])
def test_prediction_intervals_cover_nine_in_ten(effect):
    covered = []
    for seed in range(25):
        X, y = planted(REGRESSOR, 260, effect=effect, seed=seed)
        low, high = fitted(REGRESSOR, X[:60], y[:60]).predict_interval(X[60:]).T
        covered.append(np.mean((low <= y[60:]) & (y[60:] <= high)))
    assert 0.86 <= np.mean(covered) <= 0.94


def test_survival_curves_are_near_the_true_ones():
    X, y = planted(SURVIVAL, 700, genes=50)
    model, new = fitted(SURVIVAL, X[:600], y[:600]), X[600:]
    curves, times = model.predict_survival_function(new), np.array([0, 0.3, 1, 2])
    truth = np.exp(-np.exp(0.8 * new[:, :3].sum(axis=1))[:, None] * times)
    assert abs([curve(times) for curve in curves] - truth).mean() < 0.04

    table = model.predict_survival_function(new, return_array=True)
    hazard = model.predict_cumulative_hazard_function(new)[3]
    assert_array_equal(curves[3].x, np.unique(y.time[:600]))
    assert_array_equal(curves[3](model.unique_times_), table[3])
    assert_allclose(np.exp(-hazard.y), curves[3].y)
    assert (curves[3](0), hazard(0)) == (1, 0)
    with pytest.raises(gj.InputError, match="followed from time 0 to"):
        hazard(y.time.max() + 1)


def test_the_survival_score_is_the_share_of_concordant_pairs():
    X, y = planted(SURVIVAL)
    model = fitted(SURVIVAL, X, y)
    risk, pairs = model.predict(X), y.event[:, None] & (y.time[:, None] < y.time)
    frame = pd.DataFrame({"time": y.time, "event": y.event.astype(int)})
    assert model.score(X, frame) == pytest.approx((risk[:, None] > risk)[pairs].mean())
    with pytest.raises(gj.InputError, match="Leave out sample_weight"):
        model.score(X, y, np.ones(80))


def test_the_regressors_score_reads_batches_and_refuses_a_missing_value():
    X, y = planted(REGRESSOR)
    batch = np.arange(80) % 2
    X[:, 0] += 3 * batch
    model = fitted(REGRESSOR, X, y, batch=batch)
    assert model.score(X, y, batch=batch) == r2_score(y, model.predict(X, batch))
    assert model.score(X, y, batch=batch) > model.score(X, y) + 0.05
    assert model.score(X, 0 * y + 1) == 0
    with pytest.raises(gj.InputError, match="missing for sample"):
        model.score(X, np.append(np.nan, y[1:]))


@both
@routes_to_a_pipelines_score
def test_a_grid_search_routes_groups_and_batches_through_a_pipeline(model):
    X, y = planted(model)
    groups, batch = np.arange(80) // 2, np.arange(80) % 2
    X[:, 0] += 3 * batch
    pipeline, folds = make_pipeline(model), GroupKFold(2)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__max_genes": [3]}, cv=folds)
        search.fit(X, y, groups=groups, batch=batch)
    expected = [
        fitted(model, X[own], y[own], groups[own], batch[own], max_genes=3).score(
            X[test], y[test], batch=batch[test]
        )
        for own, test in folds.split(X, groups=groups)
    ]
    assert search.best_score_ == pytest.approx(np.mean(expected))
    assert cross_val_score(model, X, y, cv=2).shape == (2,)


@both
def test_a_panel_with_a_forced_gene_survives_pickling_and_saving(model, tmp_path):
    X, y = planted(model)
    X = pd.DataFrame(2 ** (X / 2 + np.linspace(6, 12, 200))).add_prefix("g")
    model = fitted(model, X, y, max_genes=10, panel=True, force_genes=["g77"])
    assert "g77" in model.genes_
    assert len(model.genes_) < len(model.required_genes_) <= 10
    assert model.transform(X).shape == (80, len(model.genes_))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    gj.save_model(model, tmp_path / "model.json")
    table = gj.load_model(tmp_path / "model.json").predictions(X[model.required_genes_]).table
    assert_allclose(table["risk" if y.dtype.names else "prediction"], model.predict(X))
    if not y.dtype.names:
        assert_allclose(table[["low", "high"]], model.predict_interval(X))


@both
def test_an_outcome_that_differs_between_batches_keeps_its_slope(model):
    X, batch, rng = planted(model, 600)[0], np.arange(600) % 4, np.random.default_rng(1)
    truth = 0.8 * X[:, :3].sum(axis=1)
    model = fitted(model, X[:200], outcome(model, truth + 2 * batch, rng)[:200], batch=batch[:200])
    line = stats.linregress(model.predict(X[200:], batch=batch[200:]), truth[200:])
    assert line.rvalue > 0.85
    assert line.slope == pytest.approx(1, abs=0.25)

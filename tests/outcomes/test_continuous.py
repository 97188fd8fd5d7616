"""The scores of a continuous outcome, in cross-validation and on new samples."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_validate

import genejury as gj
from genejury.design.folds import splits_of
from genejury.evaluation.held_out import HeldOut
from genejury.metrics.regression import errors_within, log_ratio_error, r2_limits, typical_errors
from genejury.outcomes import outcome
from genejury.outcomes.continuous.intervals import PredictionIntervals
from genejury.outcomes.kinds import kind_of
from genejury.resampling.study import as_study


def study(n=60, effect=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 12))).add_prefix("g")
    return X, 5 + effect * (X["g0"] - X["g1"]).to_numpy() + rng.normal(size=n)


@cache
def model():
    X, y = study(120)
    return gj.export_model(gj.SignatureRegressor(3, normalise="none").fit(X, y), X)


def validated(predicted, y, shifted=False, groups=None, batch=None):
    outputs, measured = np.array(predicted, dtype=float)[:, None], np.ones(len(y), dtype=bool)
    test = outcome.TestSamples(outputs, measured, shifted, groups, batch)
    return PredictionIntervals(0.0, 1.0, 2.0).validate(np.asarray(y), test)


def test_cross_validated_scores_are_scikit_learns():
    X, y = study()
    found = gj.evaluate(Ridge(), X, y, repeats=2)
    scoring = {
        "mse": "neg_mean_squared_error",
        "mae": "neg_mean_absolute_error",
        "r": metrics.make_scorer(lambda a, b: stats.pearsonr(a, b).statistic),
    }
    own = cross_validate(Ridge(), X, y, cv=found.splits, scoring=scoring)
    mean = cross_validate(DummyRegressor(), X, y, cv=found.splits, scoring=scoring["mse"])
    assert found.folds["r"].to_numpy() == pytest.approx(own["test_r"])
    assert found.folds["rmse"].to_numpy() ** 2 == pytest.approx(-own["test_mse"])
    assert found.r == pytest.approx(own["test_r"].mean())
    assert found.mae == pytest.approx(-own["test_mae"].mean())
    assert found.rmse**2 == pytest.approx(-own["test_mse"].mean())
    assert found.baseline_rmse**2 == pytest.approx(-mean["test_score"].mean())
    assert found.r2 == pytest.approx(1 - own["test_mse"].sum() / mean["test_score"].sum())
    assert np.isnan(found.coverage)


def test_predicting_the_mean_scores_zero_though_pooled_folds_correlate_negatively():
    found = gj.evaluate(DummyRegressor(), *study(), repeats=2)
    assert (found.r, found.r2) == pytest.approx((0, 0), abs=1e-9)
    assert stats.pearsonr(found.predictions["outcome"], found.predictions["prediction"])[0] < 0


def test_knowing_the_batch_earns_nothing():
    X, y = study(300, effect=0)
    batch = np.arange(300) % 20
    found = gj.evaluate(
        LinearRegression(), X[["g0"]].assign(b=batch), y + batch, batch=batch, repeats=1
    )
    assert found.pooled_r2 > 0.9
    assert found.r2_interval[0] < 0
    assert found.r < 0.1


def test_errors_within_batches_have_the_variance_of_an_analysis_of_variance():
    errors, batch = np.random.default_rng(0).normal(size=9), np.array([0, 0, 1, 1, 1, 2, 2, 2, 5])
    variances = [errors[batch == number].var(ddof=1) for number in range(3)]
    rmse = typical_errors(errors_within(errors + batch, batch))[0]
    assert rmse**2 == pytest.approx(np.average(variances, weights=[2, 3, 3]))


def test_a_patients_repeated_samples_do_not_narrow_the_interval():
    X, y = study(50)
    rows = np.repeat(np.arange(50), 4)
    once = gj.evaluate(LinearRegression(), X.iloc[:, :2], y)
    often = gj.evaluate(LinearRegression(), X.to_numpy()[rows, :2], y[rows], groups=rows)
    assert np.ptp(often.r2_interval) == pytest.approx(np.ptp(once.r2_interval), rel=0.2)


def test_the_jackknife_leaves_out_whole_units():
    rng = np.random.default_rng(0)
    squares, units = rng.exponential(size=(2, 30)), np.arange(30) % 9
    left = [np.divide(*squares[:, units != unit].sum(axis=1)) for unit in range(9)]
    left = np.array(left) / np.divide(*squares.sum(axis=1))
    error, n_units = log_ratio_error(squares, units)
    assert (error, n_units) == pytest.approx((stats.sem(left) * 8, 9))
    limits = 1 - np.exp(stats.t.interval(0.95, 8, np.log(0.6), error))[::-1]
    assert r2_limits(0.4, error, 9) == pytest.approx(limits)


def test_one_miss_among_exact_predictions_leaves_the_interval_near_1():
    y = np.linspace(-2, 2, 40)
    assert validated(y + 1e-6 + 0.3 * (np.arange(40) == 0), y).score_interval[0] > 0.9


@pytest.mark.parametrize("shape", [lambda y: y, lambda y: np.exp(y / 2) - 1.2])
def test_the_interval_on_new_samples_covers_the_true_value(shape):
    predicted, noise = np.random.default_rng(0).normal(0, 0.8, (2, 300, 40))
    y = shape(predicted + noise)
    truth = 1 - np.mean((y - 0.6 * predicted) ** 2) / np.mean(y**2)
    pairs = zip(0.6 * predicted, y, strict=True)
    low, high = np.array([validated(*pair).score_interval for pair in pairs]).T
    assert 0.9 <= np.mean((low <= truth) & (truth <= high)) < 0.99


def test_a_validation_gives_the_scores_of_scikit_learn_and_scipy():
    X, y = study(seed=1)
    y[:5] = np.nan
    found = gj.validate(model(), X, y)
    table, y = found.predictions[5:], y[5:]
    predicted, mean = table["prediction"], np.full(55, study(120)[1].mean())
    assert (found.n_scored, found.notes) == (55, ["Not scored: 5 with no outcome."])
    expected = {
        "r2": 1 - metrics.mean_squared_error(y, predicted) / metrics.mean_squared_error(y, mean),
        "r2_own_mean": metrics.r2_score(y, predicted),
        "r": stats.pearsonr(y, predicted).statistic,
        "rank_correlation": stats.spearmanr(y, predicted).statistic,
        "rmse": metrics.root_mean_squared_error(y, predicted),
        "mae": metrics.mean_absolute_error(y, predicted),
        "baseline_mae": metrics.mean_absolute_error(y, mean),
        "bias": np.mean(predicted - y),
        "coverage": table["outcome"].between(table["low"], table["high"]).mean(),
    }
    assert {name: found.to_dict()[name] for name in expected} == pytest.approx(expected)


def test_a_cohort_with_another_mean_is_told_to_quote_the_score_against_its_own():
    noise = np.random.default_rng(0).normal(size=(2, 50))
    found = validated(*(noise + 5))
    assert found.score > 0.8
    assert found.r2_own_mean < 0
    assert f"own mean too: {found.r2_own_mean:.3f}" in found.notes[0]


def test_new_samples_are_compared_within_batches_and_clustered_by_group():
    noise, batch = np.random.default_rng(0).normal(size=(2, 60)), np.arange(60) % 2
    found = validated(*(noise + 10 * batch), batch=batch)
    assert found.score < 0 < 0.9 < found.pooled_score
    rows = np.repeat(np.arange(60), 3)
    repeated = validated(*noise[:, rows], groups=rows)
    assert repeated.score_interval == pytest.approx(validated(*noise).score_interval)


@pytest.mark.parametrize(
    ("y", "batch", "reason"),
    [
        ([0.1, 0.1, 0.1], None, "does not vary,"),
        ([np.nan, 2, np.nan], None, "Only one sample"),
        ([1, 1, 2], np.array([0, 0, 1]), "within any batch"),
    ],
)
def test_without_variation_there_is_a_note_and_no_score(y, batch, reason):
    found = validated([1, 2, 3], y, batch=batch)
    assert found.score is found.score_interval is found.r is None
    assert reason in found.notes[-1]


def test_shifted_samples_get_only_a_rank_correlation():
    found = validated([1, 2, 4, 3], [1, 2, 3, 40], shifted=True)
    given = {name for name, value in vars(found).items() if isinstance(value, float)}
    assert given == {"rank_correlation"}
    assert found.rank_correlation == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (["case", "control"] * 30, "sample '0' has 'case'"),
        (np.ones(60, dtype=[("event", bool), ("time", float)]), "events and times"),
        (np.full(60, np.inf), "finite numbers"),
        (np.full(60, np.nan), "No sample has a value"),
    ],
)
def test_another_kind_of_outcome_is_refused(y, reason):
    with pytest.raises(gj.InputError, match=reason):
        gj.validate(model(), study(seed=1)[0], y)


def test_a_sample_is_predicted_alone_as_in_a_crowd():
    X, columns = study(seed=1)[0], ["prediction", "low", "high"]
    crowd = gj.predict(model(), X).table[columns].to_numpy()
    alone = np.vstack([gj.predict(model(), X[n : n + 1]).table[columns] for n in range(6)])
    assert np.array_equal(alone, crowd[:6])


def test_prediction_intervals_hold_nine_in_ten_even_of_skewed_errors():
    errors, shares = np.random.default_rng(0).exponential(size=(400, 40)) - 1, []
    for own in errors:
        learnt = PredictionIntervals.learn(own, np.zeros(40))
        shares.append(np.diff(stats.expon(-1).cdf([-learnt.below, learnt.above])))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.01)


def test_a_few_fractions_among_zeros_are_no_classes():
    assert kind_of(np.r_[np.zeros(50), 0.2, 0.7, 1.5]) == "continuous"
    assert kind_of(np.repeat([0, 0.5, 1.5], 10)) == "classes"


def test_grouped_folds_ignore_the_values_so_that_the_permutation_test_is_exact():
    (X, y), patient = study(60), np.arange(60) // 3
    first, second = (
        gj.evaluate(LinearRegression(), X, own, groups=patient, repeats=1).splits
        for own in (y, np.random.default_rng(0).permutation(y))
    )
    assert [split.test.tolist() for split in first] == [split.test.tolist() for split in second]


def test_only_a_saved_model_is_validated():
    with pytest.raises(gj.InputError, match=r"not a str.*load_model"):
        gj.validate("model.json", *study())


def held_out_cohorts(slope):
    """Three cohorts of 40 with their own levels, predicted by `slope` times a good predictor."""
    rng, cohorts = np.random.default_rng(0), np.repeat(range(3), 40)
    X = rng.normal(size=(120, 2))
    y = X[:, 0] + rng.normal(size=120) + cohorts
    data = replace(as_study(X, y, batch=cohorts), cohorts=cohorts)
    data = replace(data, cohort_kinds=dict.fromkeys("ABC", "logs"))
    splits = splits_of(cohorts)
    folds = [HeldOut(slope * X[test, :1], np.arange(1)) for _, test in splits]
    return gj.Evaluation(data, splits, folds).cohort_scores, X[:, 0], y


def test_timid_models_of_other_cohorts_do_not_prove_that_r2_is_near_zero():
    found = held_out_cohorts(0.01)[0]
    assert found.table["high"].max() < 0.02
    assert -0.1 < found.interval[0] < 0 < 0.1 < found.interval[1] < 0.2


def test_each_cohort_has_the_error_of_its_predictions_as_they_stand():
    found, predicted, y = held_out_cohorts(1)
    expected = metrics.mean_squared_error(y[80:], predicted[80:]) ** 0.5
    assert found.table["pooled_rmse"][2] == pytest.approx(expected)
    assert expected > 1.5 * found.table["rmse"][2]

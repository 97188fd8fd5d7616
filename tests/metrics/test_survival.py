"""Curves, hazards, concordance and scores at a horizon, against R and against brute force."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from survival_cases import (
    CLUSTERED,
    EVENT,
    GOLDEN,
    PATIENTS,
    RISK,
    STRATA,
    TABLE,
    TIME,
    assert_close,
    spoilt,
    tied_stack,
)

from genejury.metrics.concordance import concordance, stacked_concordance, uno_weights
from genejury.metrics.horizon import horizon_auc, horizon_brier, horizon_calibration
from genejury.metrics.survival import baseline_hazard, kaplan_meier, log_rank, null_residuals


def test_curves_load_without_the_heavy_libraries():
    code = "import sys, genejury.metrics.survival; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("scale", ["log", "log-log"])
@pytest.mark.parametrize("group", ["all", "high", "low"])
def test_kaplan_meier_equals_r(group, scale):
    rows = (TABLE["group"] == group).to_numpy() | (group == "all")
    names = ["time", "n.risk", "n.event", "n.censor", "surv", "std.err", "lower", "upper"]
    for found, name in zip(kaplan_meier(TIME[rows], EVENT[rows], scale), names, strict=True):
        assert_close(found, GOLDEN["kaplan_meier"][group][scale][name])


def test_a_curve_says_nothing_beyond_the_follow_up():
    curve = kaplan_meier(np.array([1.0, 2, 4, 4]), np.array([True, False, True, False]))
    times = np.array([0, 1, 3, 4, 5.0])
    assert_close(curve.at(times)[0], [1, 0.75, 0.75, 0.375, np.nan])
    assert curve.at_risk_at(times).tolist() == [4, 4, 2, 2, 0]


@pytest.mark.parametrize("name", ["group", "group3", "group_stratified"])
def test_log_rank_equals_r(name):
    column, _, stratified = name.partition("_")
    found = log_rank(TIME, EVENT, TABLE[column].to_numpy(str), STRATA if stratified else None)
    for value, key in zip(found[1:], ["observed", "expected", "chisq", "df", "p"], strict=True):
        assert_close(value, GOLDEN["logrank"][name][key])


def test_groups_that_never_meet_have_no_log_rank_p():
    assert np.isnan(log_rank(TIME, EVENT, STRATA, STRATA).p)


@pytest.mark.parametrize("name", ["multivariable", "multivariable_stratified"])
def test_baseline_hazard_equals_r(name):
    fit = GOLDEN[name]["efron"]
    predictor = np.array(fit["linear_predictor_uncentred"])
    parts = [STRATA == "A", STRATA == "B"] if "stratified" in name else [slice(None)]
    found = np.hstack([baseline_hazard(TIME[r], EVENT[r], predictor[r]) for r in parts])
    expected = fit["baseline_cumhaz_at_zero_covariates"]
    assert_close(found, [expected["time"], expected["hazard"]])


@pytest.mark.parametrize("seed", range(6))
def test_null_residuals_are_those_of_the_rows_written_out(seed):
    stack = tied_stack(seed)
    found = null_residuals(*stack)
    np.testing.assert_array_equal(null_residuals(*spoilt(*stack)), found)
    for residuals, time, event, counts, strata in zip(found, *stack, strict=True):
        expected = event.astype(float)
        for when, where in set(zip(time[event], strata[event], strict=True)):
            at_risk = (time >= when) & (strata == where)
            dying = at_risk & event & (time == when)
            deaths = counts[dying].sum()
            for k in range(deaths):
                share = at_risk - dying * k / deaths
                expected -= share / (share @ counts)
        assert_close(residuals, expected * (counts > 0))


def test_concordance_equals_r():
    for name, found in {
        "harrell": concordance(TIME, EVENT, RISK),
        "harrell_stratified": concordance(TIME, EVENT, RISK, STRATA),
        "uno": concordance(TIME, EVENT, RISK, weights=uno_weights(TIME, EVENT, None, np.inf)),
        "uno_up_to_10.5": concordance(
            TIME, EVENT, RISK, weights=uno_weights(TIME, EVENT, None, 10.5)
        ),
    }.items():
        expected = GOLDEN["concordance_of_risk"][name]
        pairs = sum(expected["counts"][kind] for kind in ("concordant", "discordant", "tied.x"))
        assert_close(found, [expected["c"], expected["se"], pairs])


@pytest.mark.parametrize("seed", range(8))
def test_concordance_equals_a_count_of_all_pairs(seed):
    stack = times, events, risks, stratas = tied_stack(seed)
    stacked = np.transpose(stacked_concordance(times, events, risks, stratas))
    clusters = np.arange(times.shape[1]) // 3
    for found, time, event, risk, strata in zip(stacked, *stack, strict=True):
        outlived = (time[:, None] < time) | ((time[:, None] == time) & ~event)
        pairs = outlived & event[:, None] & (strata[:, None] == strata)
        wins = pairs * (np.sign(risk[:, None] - risk) + 1) / 2
        c = wins.sum() / pairs.sum()
        excess = (wins - c * pairs) / pairs.sum()
        error = np.linalg.norm(np.bincount(clusters, excess.sum(0) + excess.sum(1)))
        assert_close(found, [c, pairs.sum()])
        assert_close(concordance(time, event, risk, strata, clusters), [c, error, pairs.sum()])


def test_concordance_is_nan_without_pairs_or_with_a_missing_risk():
    for event, risk in [(EVENT & False, RISK), (EVENT, np.where(TIME == 2, np.nan, RISK))]:
        assert np.isnan(concordance(TIME, event, risk)[:2]).all()
        assert np.isnan(stacked_concordance(TIME, event, risk[None])[0]).all()


def test_scores_at_a_horizon_without_censoring_are_those_of_two_classes():
    died, survival = np.ones(len(TIME), bool), 1 / (1 + np.exp(RISK))
    assert_close(horizon_auc(TIME, died, RISK, 4), roc_auc_score(TIME <= 4, RISK))
    assert_close(horizon_brier(TIME, died, survival, 4), brier_score_loss(TIME > 4, survival))


def test_censoring_weights_give_each_stratum_its_kaplan_meier_share():
    wins = pairs = 0
    for rows in (STRATA == "A", STRATA == "B"):
        alive = kaplan_meier(TIME[rows], EVENT[rows]).at(4)[0]
        assert_close(horizon_brier(TIME[rows], EVENT[rows], alive, 4), alive * (1 - alive))
        weight = rows.sum() ** 2 * alive * (1 - alive)
        wins += weight * horizon_auc(TIME[rows], EVENT[rows], RISK[rows], 4)
        pairs += weight
    assert_close(horizon_auc(TIME, EVENT, RISK, 4, STRATA), wins / pairs)


def test_scores_beyond_the_follow_up_are_nan():
    time, event, values = np.array([1.0, 2, 3]), np.array([True, True, False]), np.full(3, 0.5)
    assert np.isnan(horizon_auc(time, event, values, 4))
    assert np.isnan(horizon_brier(time, event, values, 4))
    assert horizon_calibration(time, event, values, 4)["observed"].isna().all()


def test_calibration_holds_each_bins_kaplan_meier_from_r():
    table = horizon_calibration(TIME, EVENT, np.where(TABLE["group"] == "high", 0.3, 0.6), 4)
    for found, group, predicted in zip(table.to_numpy(), ["high", "low"], [0.3, 0.6], strict=True):
        curve = GOLDEN["kaplan_meier"][group]["log-log"]
        at = curve["time"].index(4)
        assert_close(found, [30, predicted, *(curve[k][at] for k in ("surv", "lower", "upper"))])


def test_clusters_and_strata_together_equal_r():
    assert_close(concordance(TIME, EVENT, RISK, STRATA, PATIENTS)[:2], CLUSTERED["harrell"])
    weights = uno_weights(TIME, EVENT, STRATA, 9)
    assert_close(concordance(TIME, EVENT, RISK, STRATA, weights=weights)[:2], CLUSTERED["uno"])
    residuals = null_residuals(TIME, EVENT, np.ones((1, len(TIME)), int), STRATA)
    assert_close(residuals[0], CLUSTERED["null_residuals"])

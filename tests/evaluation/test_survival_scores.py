"""The cross-validated and the external scores of survival models."""

import itertools
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from survival_cases import EVENT, GENES, GOLDEN, RISK, STRATA, TABLE, TIME, assert_close, study

import genejury as gj
from genejury.metrics.concordance import concordance
from genejury.metrics.cox_inference import changing_effects, gene_hazards
from genejury.metrics.interval import auc_variance
from genejury.metrics.survival import equivalent_sizes, kaplan_meier
from genejury.outcomes import outcome
from genejury.outcomes.survival.curves import RiskCurves

Y = np.rec.fromarrays([EVENT, TIME], names="event,time")


@cache
def discovered():
    return gj.discover(*study(), max_genes=4, repeats=2, permutations=0)


def validated(risk, y=Y, groups=None, batch=None, shifted=False, horizons=(4.0,)):
    curves = replace(RiskCurves.learn(Y, RISK, horizons), threshold=np.median(GENES[:, 0]))
    samples = outcome.TestSamples(risk[:, None], np.ones(len(y), bool), shifted, groups, batch)
    return curves.validate(y, samples)


def uncensored_chance(table, times):
    """Kaplan-Meier of the censoring, just before each of `times`, for times without ties."""
    censored = table["time"][table["event"] == 0]
    factors = np.array([1 - 1 / (table["time"] >= time).sum() for time in censored])
    return np.array([factors[censored < time].prod() for time in times])


@pytest.mark.parametrize("seed", range(4))
def test_equivalent_sizes_give_the_variance_of_c_over_all_orders_of_the_risks(seed):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(0, 4, 6).astype(float), np.arange(6) < 4
    strata, units = np.arange(6) % 2, np.repeat(np.arange(6), rng.integers(1, 4, 6))
    data = time[units], event[units]
    orders = np.array(list(itertools.permutations(range(6))))
    scores = [concordance(*data, order[units], strata[units]).c for order in orders]
    sizes = equivalent_sizes(*data, units, strata[units])
    assert auc_variance(0.5, *sizes.T) == pytest.approx(np.var(scores))


@pytest.mark.parametrize("group", ["all", "high", "low"])
def test_the_median_survival_equals_r(group):
    rows = (TABLE["group"] == group) | (group == "all")
    expected = GOLDEN["kaplan_meier"][group]["log"]["median"]["estimate"]
    assert_close(kaplan_meier(TIME[rows], EVENT[rows]).median, expected)
    assert kaplan_meier(np.arange(1.0, 5), np.ones(4, bool)).median == 2.5


def test_cross_validated_scores_equal_a_count_of_pairs_in_the_predictions():
    result, unos, aucs, briers = discovered(), [], [], []
    row = result.horizons.iloc[1]
    horizon = row["time"]
    for repeat, table in result.predictions.groupby("repeat"):
        time, event, risk, fold = (table[k].to_numpy() for k in ("time", "event", "risk", "fold"))
        weight = event / uncensored_chance(table, time)
        wins, same = risk[:, None] > risk, fold[:, None] == fold
        pairs = (weight**2 * (time <= np.quantile(time, 0.9)))[:, None] * (time[:, None] < time)
        unos += [np.average(wins, weights=pairs * same * (fold == k)) for k in np.unique(fold)]
        pairs = (weight * (time <= horizon))[:, None] * (time > horizon) * same
        aucs.append(np.average(wins, weights=pairs))
        weight = np.where(time > horizon, 1 / uncensored_chance(table, [horizon]), weight)
        plain = np.empty(len(time))
        for k in np.unique(fold):
            plain[fold == k] = kaplan_meier(time[fold != k], event[fold != k]).at(horizon)[0]
        both = table[f"survival_{horizon:g}"], plain
        briers.append([np.mean(weight * ((time > horizon) - own) ** 2) for own in both])
        if repeat == 0:
            groups = table.groupby("risk_group")["event"].agg(["size", "sum"]).loc[["low", "high"]]
            assert result.risk_groups[["n", "events"]].values.tolist() == groups.values.tolist()
    assert_close(result.evaluation.folds["uno_c"], unos)
    expected = np.mean(aucs), *np.mean(briers, axis=0)
    assert_close(row[["auc", "brier", "brier_without_genes"]], expected)


def test_replicates_of_a_patient_do_not_count_as_evidence():
    X, y = study()
    rows = np.repeat(np.arange(len(X)), 3)
    thrice = gj.discover(
        X.to_numpy()[rows], y.iloc[rows], groups=rows, max_genes=4, repeats=2, permutations=0
    )
    assert thrice.risk_groups["n"].sum() == len(X)
    assert thrice.summary()["n_events"] == y["event"].sum()
    assert np.ptp(thrice.score_interval) > 0.8 * np.ptp(discovered().score_interval)


def test_knowing_the_batch_earns_nothing():
    rng, batch = np.random.default_rng(0), np.arange(200) % 2
    y = pd.DataFrame({"event": rng.random(200) < 0.8, "time": rng.exponential(20.0**-batch)})
    X = batch[:, None] + rng.normal(0, 0.1, (200, 2))
    model = gj.SignatureSurvival(1, normalise="none")
    pooled = gj.evaluate(model, X, y, repeats=1)
    within = replace(pooled, study=replace(pooled.study, batch=batch))
    assert min(pooled.uno_c, *pooled.horizons["auc"]) > 0.68
    assert max(within.uno_c, *within.horizons["auc"]) < 0.63
    assert within.score_interval[0] < 0.5 < within.score_interval[1]


def test_evaluate_gives_what_needs_no_hazard_and_a_perfect_score_is_not_certain():
    time = np.arange(1.0, 41)
    y = pd.DataFrame({"event": True, "time": time})
    result = gj.evaluate(gj.SignatureSurvival(1, normalise="none"), time[:, None] - 20, y)
    assert result.score == result.uno_c == 1
    assert 0.8 < result.score_interval[0] < 0.99
    assert (result.horizons["auc"] == 1).all()
    assert "brier" not in result.horizons
    assert result.calibration.empty
    assert result.risk_groups.empty


def test_an_effect_that_reverses_is_found_among_steady_ones():
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(200, 3))
    time = rng.exponential(np.exp(-genes[:, 0] - genes[:, 1]))
    time = np.where(time < 0.5, time, 0.5 + rng.exponential(np.exp(genes[:, 0] - genes[:, 1])))
    p = changing_effects(genes, time, np.ones(200, bool), None)
    assert p[0] < 1e-6 < 0.01 < p[1:].min()


@pytest.mark.parametrize("suffix", ["", "_stratified"])
def test_a_validation_equals_r(suffix):
    batch = (STRATA == "B").astype(int) if suffix else None
    found, expected = (
        validated(GENES[:, 0], batch=batch),
        GOLDEN["per_gene" + suffix]["efron"]["g1"],
    )
    assert_close(found.calibration_slope, expected["coef"])
    limits = [expected["lower95"], expected["upper95"]]
    assert_close(np.exp(found.calibration_slope_interval), limits)
    assert_close(found.log_rank_p, GOLDEN["logrank"]["group" + suffix]["p"])
    groups = gene_hazards((TABLE[["group"]] == "high").to_numpy(float), TIME, EVENT, batch)
    assert_close(np.log(found.hazard_ratio), groups.log_hazard_ratio[0])
    found, expected = (
        validated(RISK, batch=batch),
        GOLDEN["concordance_of_risk"]["harrell" + suffix],
    )
    assert_close(found.score, expected["c"])
    assert 0.95 < np.ptp(found.score_interval) / (3.92 * expected["se"]) < 1.4


def test_a_validation_counts_a_patient_once():
    rows = np.repeat(np.arange(len(Y)), 3)
    once, thrice = validated(RISK), validated(RISK[rows], Y[rows], rows)
    for name in "score_interval", "uno_c", "hazard_ratio_interval", "log_rank_p", "horizons":
        assert_close(getattr(thrice, name), getattr(once, name))


def test_litter_mates_that_are_censored_together_all_count():
    y = np.rec.fromarrays([EVENT & (TIME < 6), np.minimum(TIME, 6)], names="event,time")
    alone, in_litters = validated(RISK, y), validated(RISK, y, np.arange(len(y)) // 6)
    assert in_litters.risk_groups.equals(alone.risk_groups)
    assert np.ptp(in_litters.hazard_ratio_interval) >= np.ptp(alone.hazard_ratio_interval)


def test_a_validation_says_what_it_could_not_score():
    y = Y.copy()
    y["time"][:5] = np.nan
    found = validated(RISK, y, horizons=(4.0, 400.0))
    assert found.score == validated(RISK[5:], Y[5:]).score
    assert "Not scored: 5" in found.notes[0]
    assert "unit of the training data" in found.notes[1]
    y["event"] = False
    for found in validated(RISK, y), validated(RISK, batch=np.arange(len(Y))):
        assert found.score is found.log_rank_p is None
        assert "no scores" in found.notes[-1]


def test_perfect_or_equal_risks_give_no_infinite_estimate():
    y = np.rec.fromarrays([np.ones(20, bool), np.arange(20.0)], names="event,time")
    perfect, equal = validated(10 - y["time"], y), validated(np.zeros(20), y)
    assert (perfect.score, equal.score) == (1, 0.5)
    assert perfect.score_interval[0] < 0.95
    for found in perfect, equal:
        assert found.calibration_slope is found.hazard_ratio is None
    assert equal.log_rank_p is None


def test_shifted_samples_get_only_what_depends_on_their_order():
    found, plain = validated(RISK + 9, shifted=True), validated(RISK)
    assert (found.score, found.uno_c) == (plain.score, plain.uno_c)
    assert found.horizons.equals(plain.horizons.drop(columns=["brier", "brier_without_genes"]))
    assert found.calibration_slope is found.hazard_ratio is found.log_rank_p is None


def test_a_saved_model_validates_and_predicts_one_sample_as_in_a_crowd(tmp_path):
    discovered().model.save(tmp_path / "model.json")
    model, (X, y) = gj.load_model(tmp_path), study(seed=1)
    crowd = gj.predict(model, X).table
    assert {"risk", "risk_group", f"survival_{model.horizons[0]:g}"} <= set(crowd)
    for row in 0, 7:
        assert gj.predict(model, X.iloc[[row]]).table.iloc[0].equals(crowd.iloc[row])
    summary = json.loads(json.dumps(gj.validate(model, X, y).to_dict(), allow_nan=False))
    assert summary["c_index"] > 0.65
    assert summary["log_rank_p"] < 0.01
    for wrong in y["time"], y["event"].map({True: "dead", False: "alive"}):
        with pytest.raises(gj.InputError, match="survival outcome must be"):
            gj.validate(model, X, wrong)
    with pytest.raises(gj.InputError):
        model.predict_proba(X)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ({"event": EVENT, "time": pd.to_timedelta(TIME, unit="D")}, "dates or durations"),
        ({"event": EVENT, "time": pd.to_datetime(TIME, unit="D")}, "dates or durations"),
        ({"OS_STATUS": EVENT, "OS_MONTHS": TIME}, "only the columns event and time"),
    ],
)
def test_a_frame_that_is_not_of_events_and_plain_times_is_refused(y, message):
    with pytest.raises(gj.InputError, match=message):
        gj.discover(GENES, pd.DataFrame(y))


@pytest.mark.parametrize(("factor", "warns"), [(1, False), (2, False), (30, True), (1 / 12, True)])
def test_times_in_another_unit_draw_a_note(factor, warns):
    y = np.rec.fromarrays([EVENT, TIME * factor], names="event,time")
    assert any("median time of the events" in note for note in validated(RISK, y).notes) == warns

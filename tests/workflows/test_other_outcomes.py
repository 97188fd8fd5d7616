"""One pipeline: the designs and options of `discover`, for survival and continuous outcomes."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted, with_outcome
from scipy import stats

import genejury as gj
from genejury.design.permutations import Association, shuffles_of
from genejury.resampling.study import as_study

pytestmark = pytest.mark.parametrize("kind", ["survival", "continuous"])


def test_a_planted_signal_is_found_and_its_model_survives_a_file(kind, tmp_path):
    cohort = with_outcome(kind, n=160)
    found = gj.discover(cohort, max_genes=4, repeats=1, permutations=19)
    assert (found.verdict, sorted(found.genes)) == ("signal", ["g0", "g1", "g2", "g3"])
    assert np.sign(found.signature.sort_values("gene")["effect"]).tolist() == [1, -1, 1, -1]
    found.model.save(tmp_path / "model.json")
    model, new = gj.load_model(tmp_path), with_outcome(kind, seed=1).X
    table = model.predictions(new).table
    pd.testing.assert_frame_equal(table, found.model.predictions(new).table)
    pd.testing.assert_frame_equal(model.predictions(new.iloc[[0]]).table, table[:1])
    np.testing.assert_allclose(model.predict(new), found.estimator.predict(new))
    parts = model.explain(new).groupby("sample")["contribution"].sum()
    np.testing.assert_allclose(parts, model.predict(new))
    with pytest.raises(gj.InputError, match="no class probabilities"):
        model.predict_proba(new)


def test_a_damaged_readout_is_refused(kind, tmp_path):
    content = json.loads(gj.discover(with_outcome(kind), **QUICK).model.to_json())
    name = "hazard" if kind == "survival" else "below"
    content |= {name: content[name][::-1] if kind == "survival" else -1, "checksum": None}
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(gj.InputError, match=f"damaged: .*{name}"):
        gj.load_model(tmp_path)


def test_held_out_rows_reach_neither_the_model_nor_its_readout(kind):
    cohort = with_outcome(kind)
    split = np.where(np.arange(60) < 45, "train", "test")
    other = with_outcome(kind, seed=1)
    X, y = cohort.X.copy(), cohort.y.copy()
    X.iloc[45:], y[45:] = other.X.iloc[45:], other.y[45:]
    models = [
        gj.discover(own, split=split, **QUICK).model for own in (cohort, replace(cohort, X=X, y=y))
    ]
    assert models[0].to_json() == models[1].to_json()


def test_a_held_out_row_does_not_reach_its_fold(kind):
    cohort = with_outcome(kind)
    before = gj.discover(cohort, **QUICK).evaluation
    X, test = cohort.X.copy(), before.splits[0].test
    X.iloc[test[1:]] = np.random.default_rng(1).normal(0, 3, (len(test) - 1, 80))
    after = gj.discover(replace(cohort, X=X), **QUICK).evaluation
    pd.testing.assert_series_equal(
        before.predictions.iloc[test[0]], after.predictions.iloc[test[0]]
    )


def test_a_batch_that_leans_on_the_outcome_earns_nothing(kind):
    cohort = with_outcome(kind, n=120)
    batch = (cohort.X[["g0", "g2"]].sum(axis=1) > 0).to_numpy()
    X = with_outcome(kind, n=120, seed=1).X + 2.0 * batch[:, None] * (np.arange(80) % 2)
    cohort = replace(cohort, X=X, samples=cohort.samples.assign(plate=batch.astype(int)))
    found, chance = gj.discover(cohort, **QUICK), 0.5 * (kind == "survival")
    assert found.undeclared.batch.column == "plate"
    assert found.score < chance + 0.08 < gj.discover(cohort, batch="none", **QUICK).score
    assert found.batches[found.metric].notna().all()


def test_patients_stay_together_and_keep_their_outcome_under_permutation(kind):
    cohort, patient = with_outcome(kind, n=20), np.arange(60) // 3
    X = with_outcome(kind, seed=1).X + cohort.X.to_numpy()[patient]
    found = gj.discover(X, np.asarray(cohort.y)[patient], groups=patient, **QUICK)
    assert found.study.outcome.kind == kind
    assert all(not set(patient[s.train]) & set(patient[s.test]) for s in found.evaluation.splits)
    labels = shuffles_of(found.study).draw(np.random.default_rng(0))
    assert (labels[::3] == labels.reshape(20, 3).T).all()
    assert sorted(labels) == sorted(found.study.labels) != labels.tolist()


def test_patients_with_several_values_exchange_them_whole(kind):
    cohort, patient = with_outcome(kind, n=6), np.arange(6) // 2
    study = as_study(cohort, groups=patient)
    shuffles = shuffles_of(study)
    others = [tuple(labels) for labels in shuffles.all_others()]
    assert shuffles.count() == len({*others, tuple(study.labels)}) == 6 * 2**3
    assert shuffles.smallest_p() == 1 / 48
    pairs = {frozenset(pair) for pair in study.labels.reshape(3, 2).tolist()}
    assert all({frozenset(own[i : i + 2]) for i in (0, 2, 4)} == pairs for own in others)


def test_panels_forced_genes_and_covariates(kind):
    cohort = with_outcome(kind, n=80)
    cohort = replace(cohort, X=2 ** (cohort.X + 8))
    found = gj.discover(
        cohort, panel=True, max_genes=10, force_genes="g9", covariates="age", **QUICK
    )
    assert "g9" in found.genes
    assert len(found.model.required_genes_) <= 10
    rows = found.comparisons.set_index("name")
    gain = rows[found.metric]["clinical_and_genes"] - rows[found.metric]["clinical"]
    assert rows["difference"]["clinical_and_genes"] == pytest.approx(gain)
    assert gain > 0.1


def test_the_p_values_of_skewed_null_genes_are_not_too_small(kind):
    y = with_outcome(kind, effect=0.0).y
    rng = np.random.default_rng(0)
    X = rng.lognormal(0, 1, (60, 3000)) * (rng.random((60, 3000)) < 0.15)
    ranking = gj.discover(X, np.asarray(y), kind="logs", normalise="none", folds=2, **QUICK).ranking
    assert np.mean(ranking["p_value"] <= 0.01) < 0.02
    assert not (ranking["q_value"] <= 0.05).any()


def test_effects_match_an_outside_fit(kind):
    cohort = with_outcome(kind)
    row = gj.discover(cohort, **QUICK).ranking.set_index("gene").loc["g0"]
    x = cohort.X["g0"].to_numpy()
    if kind == "continuous":
        fit = stats.linregress(x, cohort.y)
        assert (row["effect"], row["standardised_effect"]) == pytest.approx((fit.slope, fit.rvalue))
        return
    at_risk = cohort.y["time"][:, None] <= cohort.y["time"]
    risk = at_risk * np.exp(row["effect"] * x)
    assert (x - risk @ x / risk.sum(axis=1))[cohort.y["event"]].sum() == pytest.approx(0, abs=1e-6)
    assert row["hazard_ratio"] == pytest.approx(np.exp(row["effect"] * x.std()))


def test_what_belongs_to_another_outcome_is_refused(kind):
    cohort = with_outcome(kind)
    with pytest.raises(gj.InputError, match=f"sensitivity= is for classes, not for .*{kind}"):
        gj.discover(cohort, sensitivity=0.9)
    with pytest.raises(gj.InputError, match=r"horizon= is for survival, not for classes"):
        gj.discover(planted(), horizon=3)
    with pytest.raises(gj.InputError, match="the test set for classes"):
        gj.discover(cohort, test_set=planted())
    with pytest.raises(gj.InputError, match="'age' holds the outcome"):
        gj.discover(replace(cohort, outcome_columns=("age",)), covariates="age")
    if kind == "survival":
        with pytest.raises(gj.InputError, match="'DFS_MONTHS' is named as follow-up"):
            gj.discover(cohort, covariates=cohort.samples["age"].rename("DFS_MONTHS"))
    with pytest.raises(gj.InputError, match="too few for 40 folds"):
        gj.discover(with_outcome(kind, n=40), folds=40)


@pytest.mark.parametrize("size", [2, 3, 6])
def test_small_batches_still_give_pairs_to_compare(kind, size):
    found = gj.discover(with_outcome(kind, n=120), batch=np.arange(120) // size, **QUICK)
    assert found.evaluation.folds[found.metric].notna().all()
    assert size > 3 or found.batches[found.metric].isna().all()
    assert found.score > (0.65 if kind == "survival" else 0.3)


def test_batches_that_are_slices_of_the_outcome_are_confounded(kind):
    cohort = with_outcome(kind, n=80)
    if kind == "survival":
        cohort.y["event"] = True
    octile = np.argsort(np.argsort(cohort.y["time"] if kind == "survival" else cohort.y)) // 10
    assert gj.discover(cohort, batch=np.asarray(octile), **QUICK).verdict == "confounded"


def test_the_outcome_left_in_a_table_of_genes_is_refused(kind):
    cohort = with_outcome(kind)
    model = gj.SignatureSurvival() if kind == "survival" else gj.SignatureRegressor()
    for column in [cohort.y["time"], cohort.y["event"]] if kind == "survival" else [cohort.y]:
        X = cohort.X.assign(left=np.asarray(column, float))
        with pytest.raises(gj.InputError, match="Column 'left' of X holds the"):
            gj.discover(X, cohort.y, **QUICK)
        with pytest.raises(gj.InputError, match="Column 'left' of X holds the"):
            gj.evaluate(model, X, cohort.y)


def test_depth_is_tested_against_the_outcome_itself(kind):
    """A test against its coarse classes is weaker, and let depth pass for a signal."""
    study = as_study(with_outcome(kind))
    contrast = study.outcome.contrasts(study.labels[None], np.ones((1, 60), dtype=bool))[0, 0]
    depth = contrast + 4 * contrast.std() * np.random.default_rng(0).normal(size=60)
    expected = stats.pearsonr(depth, contrast).pvalue
    assert Association(study).p_value(depth[:, None]) == pytest.approx(expected, abs=0.03)

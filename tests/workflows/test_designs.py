"""Patients, batches, doubtful samples and rival models in the main job."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted
from scipy import stats
from sklearn.metrics import brier_score_loss, matthews_corrcoef, recall_score, roc_auc_score

import genejury as gj


def test_pairs_stay_together_and_effects_come_from_their_differences():
    cohort, patient = planted(effect=2), np.arange(40) // 2
    X = cohort.X + 5 * np.random.default_rng(1).normal(size=(20, 120))[patient]
    found = gj.discover(X, cohort.y, groups=patient, kind="logs", **QUICK)
    assert all(
        not set(patient[train]) & set(patient[test]) for train, test in found.evaluation.splits
    )
    table = found.ranking.set_index("gene").loc[X.columns]
    differences = X.to_numpy()[0::2] - X.to_numpy()[1::2]
    assert found.paired
    np.testing.assert_allclose(table["effect"], differences.mean(axis=0), atol=1e-9)
    assert stats.spearmanr(table["p_value"], stats.ttest_1samp(differences, 0).pvalue)[0] > 0.95
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))
    assert (table["q_value"][:4] < 0.1).all()


def test_undeclared_replicates_count_once():
    cohort = planted(n=24, genes=400, effect=0)
    X = pd.concat([cohort.X, cohort.X.add_suffix("b", axis=0)])
    X += 0.05 * np.random.default_rng(1).normal(size=X.shape)
    y = np.tile(cohort.y, 2)
    y[24] = "control"
    found = gj.discover(X, y, repeats=1, permutations=39)
    assert len(found.copies) == 24
    assert found.verdict == "no_signal"
    assert found.ranking["q_value"].min() > 0.1
    conflicts = found.flagged[found.flagged["doubt"] == "conflicting copy"]
    assert set(conflicts["sample"]) == {"sample00", "sample00b"}


def test_given_splits_never_train_on_a_copy_of_a_test_sample():
    cohort = planted(n=24, genes=400, effect=0)
    X, y = np.vstack([cohort.X, cohort.X[:6]]), np.r_[cohort.y, cohort.y[:6]]
    found = gj.evaluate(gj.SelectClassifier(), X, y, cv=[(np.arange(24), np.arange(24, 30))])
    np.testing.assert_array_equal(found.splits[0].train, np.arange(6, 24))


@pytest.fixture(scope="module")
def leaning():
    """No signal, but a batch effect that leans on the cases; site C holds controls alone."""
    cohort = planted(n=70, effect=0)
    is_case, row = (cohort.y == "case").to_numpy(), np.arange(70)
    batch = np.where(is_case == (row < 56), "A", "B")
    batch[[1, 3, 5, 7]] = "C"
    X = cohort.X + np.outer(batch == "A", np.random.default_rng(1).normal(size=120)) * 2
    return replace(cohort, X=X, batch=pd.Series(batch, X.index))


def test_a_batch_effect_is_no_signal(leaning):
    assert gj.discover(replace(leaning, batch=None), repeats=1, permutations=19).auc > 0.65
    found = gj.discover(leaning, repeats=1, permutations=39)
    assert found.verdict == "no_signal"
    assert found.ranking["q_value"].min() > 0.1
    batches = found.batches.set_index("batch")
    assert batches["auc"].isna().tolist() == [False, False, True]
    assert batches.loc["C", "note"] == "holds only control"


def test_the_headline_counts_pairs_within_a_batch(leaning):
    found = gj.discover(leaning, **QUICK)
    rows = found.predictions.assign(
        batch=leaning.batch.to_numpy(), case=leaning.y.to_numpy() == "case"
    )
    within = []
    for _, fold in rows.groupby("fold"):
        parts = [part for _, part in fold.groupby("batch") if part["case"].nunique() == 2]
        pairs = [part["case"].sum() * (~part["case"]).sum() for part in parts]
        within.append(
            np.average([roc_auc_score(p["case"], p["p_case"]) for p in parts], weights=pairs)
        )
    assert found.auc == pytest.approx(np.mean(within))
    pooled = [roc_auc_score(fold["case"], fold["p_case"]) for _, fold in rows.groupby("fold")]
    assert found.summary()["pooled_auc"] == pytest.approx(np.mean(pooled))


def test_knowing_the_batch_earns_no_score():
    """Most samples are in batches of two, of one class, which are too small to be corrected."""
    cohort, row = planted(n=80, effect=0), np.arange(80)
    is_case, is_mixed = (cohort.y == "case").to_numpy(), row >= 48
    batch = np.where(is_mixed, 100 + row // 8, row // 4 * 2 + is_case)
    X = cohort.X + np.outer((is_case - 0.5) * ~is_mixed, np.random.default_rng(1).normal(size=120))
    found = gj.discover(X, cohort.y, batch=batch, **QUICK)
    summary = found.summary()
    assert matthews_corrcoef(found.predictions["label"], found.predictions["prediction"]) > 0.5
    assert abs(summary["mcc"]) < 0.3
    assert summary["brier"] > 0.2 > brier_score_loss(is_case, found.predictions["p_case"])
    assert f"MCC {summary['mcc']:.2f}" in repr(found)


def test_rates_are_adjusted_where_the_batch_helps(leaning):
    """The batch shows in how skewed some genes are, which centring cannot remove."""
    skewed = np.random.default_rng(0).exponential(size=(70, 20)) ** 2
    X = leaning.X.copy()
    X.iloc[:, :20] = skewed * (leaning.batch == "A").to_numpy()[:, None]
    found = gj.discover(replace(leaning, X=X), kind="logs", **QUICK)
    rows = found.predictions
    assert found.summary()["rates_adjusted_for_batch"]
    pooled = recall_score(rows["label"], rows["prediction"], average="macro")
    assert np.mean(list(found.recalls.values())) < pooled - 0.05


def test_errors_in_a_batch_of_one_class_still_count():
    cohort = planted(n=60)
    batch = np.where((np.arange(60) < 40) & (cohort.y == "control"), "controls", "mixed")
    found = gj.discover(cohort, batch=batch, **QUICK)
    rows = found.predictions
    pooled = recall_score(rows["label"], rows["prediction"], pos_label="control")
    assert found.rates["specificity"] == pytest.approx(pooled)
    assert pooled < 0.8


def test_no_signature_is_claimed_where_batch_is_class(tmp_path):
    cohort = planted()
    found = gj.discover(cohort, batch=cohort.y.map({"case": "May", "control": "June"}), repeats=1)
    summary = found.summary()
    assert (summary["verdict"], summary["genes"], summary["auc"]) == ("confounded", [], None)
    assert "cannot be told apart" in summary["headline"]
    found.save(tmp_path / "out")
    assert not (tmp_path / "out" / "model.json").exists()


def test_a_swapped_label_is_flagged_and_kept():
    cohort = planted(effect=3)
    y = cohort.y.mask(cohort.y.index == "sample04", "control")
    found = gj.discover(cohort.X, y, permutations=0)
    assert found.flagged.query("doubt == 'misclassified'")["sample"].tolist() == ["sample04"]
    assert found.summary()["n_samples"] == 40


def test_genes_that_only_repeat_a_covariate_add_nothing():
    cohort, rng = planted(n=120, effect=0), np.random.default_rng(1)
    age = rng.normal(size=120) + 2 * (cohort.y == "case")
    clinic = pd.DataFrame(
        {"age": age.mask(age > 3.5), "stage": rng.choice(["I", "II", "III"], 120)}
    )
    echo = gj.discover(
        cohort.X.assign(g0=cohort.X["g0"] + age), cohort.y, covariates=clinic, **QUICK
    )
    others = echo.comparisons.set_index("name")
    assert others.loc["clinical", "auc"] > 0.85
    assert others.loc["clinical_and_genes", "difference"] < 0.02
    real = gj.discover(planted(n=120), covariates="age", **QUICK).comparisons.set_index("name")
    assert real.loc["clinical_and_genes", "low"] > 0.1


def test_gene_lists_limit_force_and_rival_the_signature():
    lists = {"exclude_features": "g0, SYM1", "force_genes": ["g99"], "signature": "g0,sym1,lost"}
    found = gj.discover(planted(), max_genes=3, **lists, **QUICK)
    assert set(found.genes) == {"g2", "g3", "g99"}
    assert not {"g0", "g1"} & set(found.model.required_genes_)
    published = found.comparisons.set_index("name").loc["published"]
    assert (published["n_genes"], published["auc"] > 0.9) == (2, True)
    assert any("'lost'" in note for note in found.cohort.notes)


def test_a_panel_reads_only_its_own_genes():
    cohort = planted()
    found = gj.discover(2 ** (cohort.X + 8), cohort.y, panel=True, max_genes=10, **QUICK)
    assert len(found.model.required_genes_) <= 10
    assert found.comparisons.set_index("name").loc["whole_profile", "auc"] > 0.9


def test_test_samples_take_no_part_in_fitting():
    cohort = planted(n=60, effect=1)
    split = np.where(np.arange(60) < 40, "Train", "test")
    found = gj.discover(cohort, split=split, **QUICK)
    alone = gj.discover(cohort.X[:40], cohort.y[:40], **QUICK)
    assert (found.genes, found.auc) == (alone.genes, alone.auc)
    expected = roc_auc_score(
        cohort.y[40:] == "case", alone.model.predict_proba(cohort.X[40:])[:, 0]
    )
    assert found.external.auc == pytest.approx(expected)


def test_a_test_set_may_share_neither_patients_nor_copies():
    cohort, new = planted(genes=400), planted(n=20, genes=400)
    new.X.iloc[:2] = cohort.X.iloc[:2].to_numpy()
    found = gj.discover(cohort, test_set=new, **QUICK)
    assert found.external.n_scored == 18
    split = np.where(np.arange(40) < 31, "train", "test")
    with pytest.raises(gj.InputError, match="both the training and the test set"):
        gj.discover(cohort, groups=np.arange(40) // 2, split=split)

"""The main job, from Python."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted
from reference import shared
from sklearn.metrics import brier_score_loss, recall_score
from sklearn.tree import DecisionTreeClassifier

import genejury as gj


@pytest.fixture(scope="module")
def cohort():
    return planted()


@pytest.fixture(scope="module")
def found(cohort):
    return gj.discover(cohort, prevalence=0.1, permutations=39)


def test_planted_genes_are_found_with_their_direction(found):
    assert found.verdict == "signal"
    assert set(found.genes[:4]) == {"g0", "g1", "g2", "g3"}
    table = found.signature.set_index("gene")
    assert table.loc["g0", "direction"] == "higher in case"
    assert table.loc["g1", "direction"] == "lower in case"
    assert table.loc["g0", "symbol"] == "SYM0"
    assert found.ranking["gene"].tolist()[: len(found.genes)] == found.genes


def test_the_figures_are_those_of_evaluate(found, cohort):
    plain = gj.evaluate(gj.SignatureClassifier(), cohort)
    pd.testing.assert_frame_equal(found.predictions, plain.predictions)
    assert (found.auc, found.stability) == (plain.auc, plain.stability)
    assert found.shuffled_stability < found.stability


def test_rates_agree_with_scikit_learn_and_bayes(found):
    rows, rates = found.predictions, found.rates
    sensitivity = recall_score(rows["label"], rows["prediction"], pos_label="case")
    specificity = recall_score(rows["label"], rows["prediction"], pos_label="control")
    assert (rates["sensitivity"], rates["specificity"]) == pytest.approx((sensitivity, specificity))
    assert rates["ppv"] == pytest.approx(sensitivity / (sensitivity + 9 * (1 - specificity)))
    assert rates["npv"] == pytest.approx(9 * specificity / (9 * specificity + 1 - sensitivity))
    brier = brier_score_loss(rows["label"] == "case", rows["p_case"])
    assert found.evaluation.brier == pytest.approx(brier)


def test_yardsticks_share_the_folds(found):
    others = found.comparisons.set_index("name")
    assert others.loc["random", "auc"] < 0.7 < others.loc["t_test", "auc"]
    assert others["difference"].to_numpy() == pytest.approx(found.auc - others["auc"])
    assert others["n_genes"].to_numpy() == pytest.approx(found.evaluation.folds["n_genes"].mean())
    curve = found.size_curve.set_index("size")["auc"]
    assert curve[1] < curve[5]


def test_the_saved_folder_holds_a_model_that_predicts_as_the_fit_did(found, cohort, tmp_path):
    found.save(tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["classes"] == {"case": 20, "control": 20}
    assert (summary["n_samples"], summary["n_features"], summary["positive"]) == (40, 120, "case")
    assert summary["auc_interval"][0] < summary["auc"] <= summary["auc_interval"][1]
    assert summary["permutation_p"] == 1 / 40
    assert pd.read_csv(tmp_path / "out" / "signature.csv")["gene"].tolist() == summary["genes"]
    model = gj.load_model(tmp_path / "out" / "model.json")
    expected = found.estimator.predict_proba(cohort.X)
    np.testing.assert_allclose(model.predict_proba(cohort.X.iloc[:, ::-1]), expected, atol=1e-12)
    assert "sample" + "07" not in (tmp_path / "out" / "model.json").read_text()


def test_noise_is_called_no_signal_after_few_shuffles():
    found = gj.discover(planted(effect=0), repeats=1)
    assert found.verdict == "no_signal"
    assert found.permutation.stopped_early
    assert found.auc_interval[0] < 0.5 < found.auc_interval[1]
    assert not (found.flagged["doubt"] == "misclassified").any()


def test_three_against_three_is_too_few_to_tell():
    found = gj.discover(planted(n=6, effect=9), folds=3, repeats=1)
    assert found.verdict == "too_few"
    assert found.permutation.exact
    assert len(found.permutation.null) == 19
    assert found.permutation.smallest_p == pytest.approx(0.1)
    assert found.auc_interval[0] < 0.6
    assert found.summary()["headline"].startswith("Too few samples")


def test_threads_and_column_order_change_nothing(cohort):
    first = gj.discover(cohort.X, cohort.y, n_jobs=1, repeats=1, permutations=19)
    second = gj.discover(cohort.X.iloc[:, ::-1], cohort.y, n_jobs=2, repeats=1, permutations=19)
    assert first.genes == second.genes
    assert first.permutation.null == pytest.approx(second.permutation.null)
    assert first.random_scores == pytest.approx(second.random_scores)


def test_a_held_out_row_reaches_neither_the_genes_nor_the_cut_off(cohort):
    before = gj.discover(cohort.X, cohort.y, sensitivity=0.9, **QUICK).evaluation
    spoilt, test = cohort.X.copy(), before.splits[0].test
    spoilt.iloc[test[1:]] = np.random.default_rng(1).normal(0, 3, (len(test) - 1, 120))
    after = gj.discover(spoilt, cohort.y, sensitivity=0.9, **QUICK).evaluation
    np.testing.assert_array_equal(before.gene_sets[0], after.gene_sets[0])
    np.testing.assert_allclose(before.outputs[0][0], after.outputs[0][0], atol=1e-12)
    assert before.readouts[0].cutoff == pytest.approx(after.readouts[0].cutoff, abs=1e-12)


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_a_wanted_rate_is_met_on_new_samples(rate):
    runs = [gj.discover(planted(100, 30, 0.6, seed), **{rate: 0.9}, **QUICK) for seed in range(4)]
    new, label = planted(2000, 30, 0.6), "case" if rate == "sensitivity" else "control"
    met = [found.model.predict(new.X)[new.y == label] == label for found in runs]
    assert np.mean(met) == pytest.approx(0.9, abs=0.05)
    assert np.mean([found.rates[rate] for found in runs]) == pytest.approx(0.9, abs=0.05)


def test_a_rare_class_is_still_called():
    cohort = planted(n=240, effect=0.7)
    kept = (cohort.y == "control") | (np.arange(240) < 48)
    found = gj.discover(cohort.X[kept], cohort.y[kept], **QUICK)
    assert found.cutoff == pytest.approx(1 / 6)
    assert min(found.recalls.values()) > 0.5


@pytest.mark.parametrize("method", ["select", "select-bagging", "select-boosting", "ensemble"])
def test_the_papers_methods_run_through_the_same_job(cohort, method):
    found = gj.discover(cohort, method=method, max_genes=3, repeats=1, permutations=19)
    assert found.verdict == "signal"
    assert max(len(member.genes) for member in found.estimator.predictor_.ensemble.members) == 3
    np.testing.assert_allclose(
        found.model.predict_proba(cohort.X), found.estimator.predict_proba(cohort.X)
    )


def test_a_foreign_classifier_gets_a_verdict_but_no_model(cohort):
    found = gj.discover(cohort, method="select", estimator=DecisionTreeClassifier(), **QUICK)
    assert found.model is None
    assert any("model.json" in worry for worry in found.summary()["worries"])


def test_several_classes():
    cohort = planted(n=45, effect=0)
    y = np.array(["a", "b", "c"] * 15)
    X = cohort.X.assign(g0=cohort.X["g0"] + 6 * (y == "a"), g1=cohort.X["g1"] - 6 * (y == "c"))
    found = gj.discover(X, y, repeats=1, permutations=19)
    direction = found.signature.set_index("gene")["direction"]
    assert (direction["g0"], direction["g1"]) == ("higher in a", "lower in c")
    assert (found.verdict, found.positive, found.n_perfect) == ("signal", None, 2)


def test_a_stand_in_is_named_and_many_perfect_genes_are_a_worry():
    cohort = planted(effect=0)
    X = cohort.X + np.outer(cohort.y == "case", np.arange(120) < 30) * 12
    found = gj.discover(X, cohort.y, max_genes=3, normalise="none", kind="logs", **QUICK)
    assert found.n_perfect == 30
    assert any("arbitrary" in worry for worry in found.summary()["worries"])
    name, r = found.signature["stand_ins"][0].split("; ")[0].rstrip(")").split(" (r=")
    assert name not in found.genes
    assert float(r) == pytest.approx(X[name].corr(X[found.genes[0]]), abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "tumour"}, "'case', 'control'"),
        ({"sensitivity": 90}, "below 1"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "cannot fix both"),
        ({"folds": 30}, "only 20 samples"),
        ({"permutations": -1}, "permutations"),
        ({"method": "lasso"}, "Unknown method"),
        ({"ranker": "roc"}, "no effect"),
        ({"force_genes": "g0,nowhere"}, "nowhere"),
        ({"force_genes": "g0", "exclude_features": "g0"}, "forced"),
        ({"features": "nowhere"}, "names no gene"),
        ({"covariates": "weight"}, "weight"),
        ({"covariates": np.zeros((40, 2, 2))}, "For covariates="),
        ({"split": "age"}, "'train' or 'test'"),
        ({"portable": "no"}, "portable= takes True or False"),
        ({"max_genes": np.array([5, 6])}, "whole number"),
        ({"progress": 5}, "a function"),
    ],
)
def test_bad_options_are_refused(cohort, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.discover(cohort, **options)


def test_folds_that_take_turns_in_one_buffer_give_the_same_result(cohort, monkeypatch):
    apart = gj.discover(cohort, repeats=1, permutations=19)
    monkeypatch.setattr("genejury.evaluation.held_out._BYTES_FOR_FOLDS_AT_ONCE", 1)
    in_turn = gj.discover(cohort, repeats=1, permutations=19)
    np.testing.assert_array_equal(in_turn.permutation.null, apart.permutation.null)
    pd.testing.assert_frame_equal(in_turn.comparisons, apart.comparisons)
    assert repr(in_turn.questions) == repr(apart.questions)


def test_a_test_sets_notes_say_that_training_found_no_signal():
    found = gj.discover(planted(effect=0), test_set=planted(seed=1), repeats=1, permutations=19)
    assert found.verdict == "no_signal"
    assert "no signal" in found.external.notes[0]


def test_a_test_sets_own_patients_count_once(cohort):
    new = planted(seed=1, effect=0.5)
    donors = pd.Series([f"d{row % 10}" for row in range(40)], new.X.index, name="Donor ID")
    named, declared = replace(new, samples=donors.to_frame()), replace(new, groups=donors)
    found, wanted, plain = (
        gj.discover(cohort, test_set=test, **QUICK).external.score_interval
        for test in (named, declared, new)
    )
    assert found == wanted != plain


def test_the_demo_data_is_golubs_training_set():
    cohort = gj.load_demo()
    assert cohort.X.shape == (38, 5000)
    assert cohort.y.value_counts().to_dict() == {"ALL": 27, "AML": 11}
    assert cohort.X.loc["ALL_19769_B-cell", "M12759_at"] == 1080
    assert cohort.features.loc["M12759_at", "description"] == "IMMUNOGLOBULIN J CHAIN"


def test_sex_is_told_by_a_known_gene_in_raw_counts():
    cohort = gj.read(shared("data/more/rnaseq_pickrell.parquet"), label="label")
    assert {"ENSG00000229807", "ENSG00000129824"} & set(gj.discover(cohort, **QUICK).genes)

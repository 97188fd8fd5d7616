"""The permutation test, the interval and the cut-off; with quick forms of the simulations."""

import math
from dataclasses import replace

import numpy as np
import pytest
from cohorts import QUICK, planted
from reference import shared
from sklearn.metrics import roc_auc_score

import genejury as gj
from benchmarks import verdict
from benchmarks.verdict_designs import CLASS_SIZES, DESIGNS, Maker
from genejury.design.permutations import Shuffles, Units
from genejury.evaluation.permutation import permutation_test
from genejury.metrics.interval import auc_interval, auc_variance
from genejury.outcomes.classes.names import find_positive

UNCLEAR = 0.37


def shuffles(labels, groups=None, batch=None):
    return Shuffles.of(
        Units.of(*(c if c is None else np.array(c) for c in (labels, groups, batch)))
    )


@pytest.mark.parametrize(
    ("design", "count", "smallest_p"),
    [
        (([0, 0, 0, 1, 1, 1],), 20, 2 / 20),
        (([0, 0, 0, 0, 1, 1],), 15, 1 / 15),
        (([0, 0, 1, 1, 2, 2],), 90, 6 / 90),
        (([0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 2, 2]), 3, 1 / 3),
        (([0, 1] * 4, [0, 0, 1, 1, 2, 2, 3, 3]), 16, 2 / 16),
        (([0, 1, 0, 1, 0, 0, 1], [0, 0, 1, 1, 2, 3, 4]), 4 * 3, 1 / 12),
        (([0, 0, 1, 0, 1, 1], None, [0, 0, 0, 1, 1, 1]), 9, 1 / 9),
        (([0, 0, 1, 1], None, [0, 0, 1, 1]), 1, 1),
    ],
)
def test_arrangements_follow_the_design(design, count, smallest_p):
    allowed = shuffles(*design)
    others = {tuple(labels) for labels in allowed.all_others()}
    assert (allowed.count(), len(others) + 1) == (count, count)
    assert allowed.smallest_p() == pytest.approx(smallest_p)
    rng = np.random.default_rng(0)
    assert {tuple(allowed.draw(rng)) for _ in range(20 * count)} == others | {tuple(design[0])}


def test_a_mixed_design_shuffles_within_pairs_and_between_single_patients():
    labels, groups = [0, 1, 1, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 2, 3, 3]
    for shuffled in shuffles(labels, groups).all_others():
        assert shuffled[0] != shuffled[1] == shuffled[2]
        assert (shuffled[3], shuffled[6]) == (shuffled[4], shuffled[7])
        assert shuffled[3] + shuffled[5] + shuffled[6] == 1


@pytest.mark.parametrize("model", [gj.SignatureClassifier(), gj.SelectClassifier("anova", 5)])
def test_shuffles_score_as_plain_fits_on_all_the_folds(model):
    cohort = planted(effect=0)
    found = gj.evaluate(model, cohort, repeats=2)
    test = permutation_test(model, found, 3, seed=0)
    assert (test.observed, test.repeats) == (pytest.approx(found.auc), 2)
    allowed, rng = shuffles(found.study.labels), np.random.default_rng([0, 1])
    for statistic in test.null:
        y = allowed.draw(rng)
        aucs = gj.evaluate(model, replace(cohort, y=None), y, cv=found.splits).fold_scores
        pairs = [y[rows].sum() * (1 - y[rows]).sum() for _, rows in found.splits]
        assert statistic == pytest.approx(np.average(np.nan_to_num(aucs), weights=pairs))


def test_a_small_design_runs_every_arrangement():
    model = gj.SignatureClassifier()
    test = permutation_test(model, gj.evaluate(model, planted(n=8, effect=8), folds=4), 199, 0)
    assert (test.exact, len(test.null), test.p) == (True, math.comb(8, 4) - 1, 2 / 70)


def test_a_model_that_says_the_same_of_every_sample_has_no_signal():
    cohort, model = planted(genes=10), gj.SelectClassifier("anova", 2, "logistic")
    X = cohort.X * 0 + np.eye(40, 10) * 1e-3  # no held-out sample differs from another
    assert permutation_test(model, gj.evaluate(model, X, cohort.y, repeats=1), 19, 0).p > 0.2


def test_only_an_unclear_answer_gets_more_repeats_and_shuffles():
    def found(effect):
        return gj.discover(planted(n=30, genes=40, effect=effect), repeats=2, permutations=99)

    clear, unclear = found(2), found(UNCLEAR)
    assert (clear.permutation.repeats, len(clear.permutation.null)) == (2, 99)
    assert (unclear.permutation.repeats, len(unclear.permutation.null) > 400) == (10, True)
    assert 0.02 <= unclear.permutation_p <= 0.1
    assert "borderline" in unclear.summary()["headline"]
    assert "borderline" not in clear.summary()["headline"]


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_predicts_nothing_in_any_design_and_a_planted_signal_does(design):
    def judged(seed, effect):
        study = DESIGNS[design](Maker(None, seed, effect, n_genes=300))
        return verdict.judge(study, repeats=1, permutations=19)

    auc, p = np.array([judged(seed, 0) for seed in range(5)]).T
    assert (p <= 0.05).sum() <= 2
    assert auc.mean() == pytest.approx(0.5, abs=0.15)
    auc, p = judged(0, 2)
    assert auc > 0.9
    assert p == 0.05


@pytest.mark.parametrize("design", ["5 against 55", "10 classes of 6", "3 classes of 4"])
def test_q_values_hold_on_real_skew(design):
    nulls = [
        verdict.gene_calls(seed, shared("data"), CLASS_SIZES[design], 0) for seed in (0, 4, 5, 9)
    ]
    assert np.count_nonzero(np.sum(nulls, axis=1)) <= 1


def test_q_values_hold_for_a_small_class_and_keep_their_power_in_equal_ones():
    def q_values(seed, y, effect=0):
        rng = np.random.default_rng(seed)
        logs = rng.normal(2, 2.5, 1500) + 0.35 * rng.standard_t(3, (len(y), 1500))
        logs[:, :10] = 6 + 0.35 * rng.normal(size=(len(y), 10)) + effect * y[:, None]
        return verdict.q_values(
            verdict.cohort(rng.poisson(np.exp(logs.clip(max=12))).astype(float), y)
        )

    assert sum((q_values(seed, np.arange(69) < 5) <= 0.05).any() for seed in range(10)) <= 1
    assert (q_values(0, np.arange(60) < 30, 0.6)[:10] <= 0.05).all()
    assert (q_values(0, np.arange(10) < 5, 3)[:10] <= 0.05).all()


def test_the_interval_covers_the_final_models_auc():
    runs = [verdict.interval_and_truth(seed, 0.62, 60, 10) for seed in range(15)]
    assert sum(low <= truth <= high for _, low, high, truth in runs) >= 13
    assert np.mean([high - low for _, low, high, _ in runs]) < 0.45


def test_the_variance_is_that_of_a_fixed_scores_auc():
    rng, y = np.random.default_rng(0), np.arange(50) < 20
    aucs = [roc_auc_score(y, rng.normal(size=50) + 1.19 * y) for _ in range(600)]
    assert auc_variance(0.8, np.array([20.0]), np.array([30.0])) == pytest.approx(
        np.var(aucs), rel=0.2
    )


def test_a_perfect_auc_gets_an_interval_that_narrows_with_more_samples():
    few, many = (auc_interval(1.0, np.array([[n, n]]), 0.5) for n in (5, 100))
    assert few[0] < 0.7 < many[0] < few[1] == many[1] == 1


@pytest.mark.parametrize(
    "pair",
    [
        "AD/control",
        "tumor/normal",
        "mutant/wildtype",
        "CASE/CTRL",
        "treated/untreated",
        "abnormal/normal",
        "\n    Liver Tumor Tissue/Liver Non-Tumor Tissue",
        "AD/HC",
        "HCC/normal",
        "relapse/remission",
        "AD/CN",
        "\n    relapse/relapse-free",
        "1:DECEASED/0:LIVING",
        "ER+/ER-",
        "metastatic/primary",
        "primary/normal",
        "\n    inflamed/uninflamed",
        "non-survivor/survivor",
        "Non-Hodgkin lymphoma/control",
        "R/NR",
        "yes/no",
        "1/0",
        "\n    responder/nonresponder",
        "Responder/Non-Responder",
        "dead/alive",
        "True/False",
        "high/low",
        "Y/N",
        "\n    symptomatic/asymptomatic",
        "ER_positive/ER_negative",
        "smoker/never smoker",
        "severe/mild",
        "\n    disease/disease-free",
        "unhealthy/healthy",
        "recurrence/no recurrence",
        "active/inactive",
        "triple-negative/non-triple-negative",
        "non-small cell lung cancer/benign nodule",
        "mild cognitive impairment/cognitively unimpaired",
        "relapse/no evidence of disease",
        "metastasis/primary tumor",
        "HCC/non-tumor",
    ],
)
def test_the_case_is_known_in_either_order(pair):
    case, control = pair.split("/")
    assert find_positive([case, control]) == (0, False)
    assert find_positive([control, case]) == (1, False)
    assert find_positive([case, control], control.upper()) == (1, False)


@pytest.mark.parametrize("pair", ["Primary Sjogren/sicca", "gram-negative sepsis/SIRS", "a/b"])
def test_a_word_inside_a_longer_name_settles_nothing(pair):
    assert find_positive(pair.split("/"))[1]


def test_a_guess_at_the_case_is_called_one_and_a_saved_model_follows_the_same_rule():
    cohort = planted()
    found = gj.discover(cohort.X, cohort.y.map({"case": "ALL", "control": "AML"}), **QUICK)
    assert (found.summary()["positive"], found.outcome.positive_guessed) == ("AML", True)
    assert "a guess" in repr(found)
    assert "a guess" not in repr(gj.discover(cohort, **QUICK))
    assert gj.export_model(gj.SignatureClassifier().fit(cohort.X, cohort.y)).positive == "case"


@pytest.mark.parametrize("sizes", [(130, 70), (136, 64), (150, 25, 25)])
def test_a_smaller_class_is_found_about_as_often_as_the_largest(sizes, tmp_path):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    X, new = rng.normal(size=(2, len(y), 30)) + 0.6 * (np.arange(30) // 4 + 1 == y[:, None])
    found = gj.discover(X, y, **QUICK)
    assert min(found.recalls.values()) > 0.35
    found.model.save(tmp_path / "model.json")
    recall = gj.validate(gj.load_model(tmp_path / "model.json"), new, y).recall
    assert min(rate.value for rate in recall.values()) > 0.35


def test_many_classes_get_a_larger_budget_and_their_labels_no_blame():
    y = np.arange(120) % 12
    X = np.random.default_rng(0).normal(size=(120, 100)) + 2 * (np.arange(100) // 5 == y[:, None])
    options = {"folds": 2, "repeats": 2, "permutations": 0}
    grown, small = gj.discover(X, y, **options), gj.discover(X, y, max_genes=6, **options)
    assert grown.summary()["settings"]["max_genes"] == 60
    assert grown.evaluation.balanced_accuracy > small.evaluation.balanced_accuracy + 0.3
    worries = " ".join(small.summary()["worries"])
    assert "max_genes=" in worries
    assert "Check their labels" not in worries

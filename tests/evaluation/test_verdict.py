"""The permutation test, the interval and the cut-off; with quick forms of the simulations."""

import math
from dataclasses import replace

import numpy as np
import pytest
from cohorts import planted
from sklearn.metrics import roc_auc_score

import genejury as gj
from benchmarks import verdict
from genejury.evaluation.cutoff import find_positive
from genejury.evaluation.permutation import permutation_test
from genejury.metrics.interval import auc_interval, auc_variance
from genejury.resampling.shuffles import Shuffles, Units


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


def test_each_shuffle_scores_as_a_whole_run_on_its_labels():
    cohort, model = planted(n=8, effect=1), gj.SignatureClassifier()
    found = gj.evaluate(model, cohort, folds=2, repeats=2)
    test = permutation_test(model, found, 199, seed=0)
    assert (test.exact, test.within_folds, len(test.null)) == (True, False, math.comb(8, 4) - 1)
    labels = list(shuffles(found.study.labels).all_others())
    again = [gj.evaluate(model, cohort.X, y, folds=2, repeats=1).auc for y in labels[:8]]
    assert test.null[:8] == pytest.approx(again)
    runs = [gj.evaluate(model, cohort.X, y, folds=2, repeats=1) for y in [cohort.y, *labels]]
    merits = [(round(run.auc, 9), round(-run.brier, 6)) for run in runs]
    assert test.p == pytest.approx(sum(merit >= merits[0] for merit in merits) / 70)


def test_shuffles_within_folds_score_as_plain_fits():
    cohort, model = planted(effect=0), gj.SignatureClassifier()
    found = gj.evaluate(model, cohort, repeats=1)
    test = permutation_test(model, found, 3, seed=0)
    folds = found.predictions["fold"].to_numpy()
    allowed = Shuffles.of(Units.of(found.study.labels, None, None), folds)
    rng = np.random.default_rng([0, 1])
    for statistic in test.null:
        again = gj.evaluate(model, replace(cohort, y=None), allowed.draw(rng), cv=found.splits)
        assert statistic == pytest.approx(again.auc)


@pytest.mark.parametrize("design", verdict.DESIGNS)
def test_noise_is_seldom_significant_and_a_planted_signal_is(design):
    auc, p = np.array(
        [verdict.judge(verdict.simulate(design, seed, n=30), 19) for seed in range(6)]
    ).T
    assert (p <= 0.05).sum() <= 1
    assert auc.mean() == pytest.approx(0.5, abs=0.13)
    assert verdict.judge(verdict.simulate(design, 0, effect=1.5), 19)[1] == 0.05


def test_the_interval_covers_the_final_models_auc():
    runs = [verdict.interval_and_truth(seed, 0.62, 60, 10) for seed in range(15)]
    assert sum(low <= truth <= high for _, low, high, truth in runs) >= 13
    assert np.mean([high - low for _, low, high, _ in runs]) < 0.45


def test_planted_genes_are_recovered_with_few_false_discoveries():
    runs = [verdict.gene_errors(design, 0, 1.2) for design in verdict.DESIGNS]
    recovered, false = np.mean(runs, axis=0)
    assert recovered > 0.7
    assert false < 0.2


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
    ("classes", "case"),
    [
        (["AD", "control"], "AD"),
        (["normal", "tumor"], "tumor"),
        (["mutant", "wildtype"], "mutant"),
        (["CASE", "CTRL"], "CASE"),
        (["treated", "untreated"], "treated"),
        (["abnormal", "normal"], "abnormal"),
        (["Liver Non-Tumor Tissue", "Liver Tumor Tissue"], "Liver Tumor Tissue"),
        (["ALL", "AML"], "AML"),
        ([0, 1], 1),
    ],
)
def test_the_positive_class_is_not_the_one_named_like_a_control(classes, case):
    assert classes[find_positive(np.array(classes), None)] == case
    assert find_positive(np.array(classes), str(classes[0]).upper()) == 0

"""Scores and stability against scikit-learn, SciPy and R's stabm."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import reference_json
from scipy.stats import rankdata
from sklearn import metrics

from genejury.metrics import scores
from genejury.metrics.ranks import average_ranks
from genejury.metrics.stability import nogueira, selection_frequencies

STABM = reference_json("stability_nogueira.json")


def tied_predictions(n_classes):
    rng = np.random.default_rng(n_classes)
    labels = rng.integers(n_classes, size=60)
    odds = rng.integers(1, 4, size=(60, n_classes)) + np.eye(n_classes)[labels]
    return labels, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_scores_are_scikit_learns(n_classes):
    labels, proba = tied_predictions(n_classes)
    called = proba.argmax(axis=1)
    table = scores.confusion(labels, called, n_classes)
    assert_array_equal(table, metrics.confusion_matrix(labels, called))
    area = metrics.roc_auc_score(labels, proba if n_classes > 2 else proba[:, 1], multi_class="ovr")
    assert_allclose(scores.auc(labels, proba), area)
    assert_allclose(scores.error_rate(table), metrics.zero_one_loss(labels, called))
    assert_allclose(scores.recalls(table), metrics.recall_score(labels, called, average=None))
    assert_allclose(
        scores.balanced_accuracy(table), metrics.balanced_accuracy_score(labels, called)
    )
    assert_allclose(scores.mcc(table), metrics.matthews_corrcoef(labels, called))
    briers = [metrics.brier_score_loss(labels == c, proba[:, c]) for c in range(n_classes)]
    assert_allclose(scores.brier(labels, proba), sum(briers) / 2)


def test_with_batches_only_pairs_from_one_batch_count():
    labels, proba = tied_predictions(2)
    batch = np.arange(60) % 3
    pairs = (labels[:, None] > labels) & (batch[:, None] == batch)
    wins = (np.sign(proba[:, 1:] - proba[:, 1]) + 1) / 2
    assert_allclose(scores.auc(labels, proba, batch), wins[pairs].mean())
    assert np.isnan(scores.auc(labels, proba, batch=labels))


def test_an_absent_class_is_left_out_and_one_answer_for_all_has_no_correlation():
    table = scores.confusion(np.array([0, 0, 2]), np.array([0, 0, 0]), 3)
    assert (scores.balanced_accuracy(table), scores.mcc(table)) == (0.5, 0)
    assert np.isnan(scores.auc(np.array([1, 1]), np.eye(2)))


@pytest.mark.parametrize("case", STABM)
def test_stability_is_stabms(case):
    sets, expected = [np.array(genes) for genes in STABM[case]["subsets"]], STABM[case]["nogueira"]
    assert_allclose(nogueira(sets, STABM[case]["p"]), np.array(expected, float), rtol=0, atol=1e-12)


def test_frequencies_are_shares_of_the_sets_and_one_set_has_no_stability():
    assert_array_equal(selection_frequencies([np.array([2, 0]), np.array([2])], 4), [0.5, 0, 1, 0])
    assert np.isnan(nogueira([np.array([1])], 4))


@pytest.mark.parametrize("levels", [1, 5, 10**9])
def test_ranks_are_scipys(levels):
    key, tie = np.random.default_rng(0).integers(levels, size=(2, 50))
    assert_array_equal(average_ranks(key), rankdata(key))
    assert_array_equal(average_ranks(key, tie), rankdata(key * levels + tie))

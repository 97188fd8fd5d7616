"""A model that knows only the batch must score as chance does, whatever the metric."""

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

import genejury as gj

MODEL = gj.SelectClassifier("anova", 5, "logistic")
CHANCE = {"mcc": 0.0, "balanced_accuracy": 0.5, "error_rate": 0.5}


def leaning_batches(share=0.9, n=200):
    """Noise and a batch effect. `share` of each class lies in a batch of its own."""
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    batch = np.where(np.arange(n) < share * n, y, 1 - y)
    return rng.normal(size=(n, 40)) + 3 * batch[:, None], y, batch


def test_evaluate_gives_no_credit_for_the_batch():
    X, y, batch = leaning_batches()
    found = gj.evaluate(MODEL, X, y, batch=batch)
    assert matthews_corrcoef(found.predictions["label"], found.predictions["prediction"]) > 0.7
    for metric, chance in CHANCE.items():
        assert getattr(found, metric) == pytest.approx(chance, abs=0.03)
        assert found.folds[metric].mean() == pytest.approx(chance, abs=0.03)


@pytest.mark.parametrize("metric", CHANCE)
def test_a_real_gene_beats_the_batch_in_a_comparison(metric):
    X, y, batch = leaning_batches()
    X[:, 0] = np.random.default_rng(1).normal(size=len(y)) + 1.5 * y
    real = gj.SelectClassifier(lambda X, y: -np.arange(X.shape[1]), 1, "logistic")
    found = gj.compare({"batch": MODEL, "real": real}, X, y, batch=batch, metric=metric, repeats=1)
    scores = found.summary.set_index("model")[metric]
    assert scores["batch"] == pytest.approx(CHANCE[metric], abs=0.03)
    assert found.best == "real"
    assert set(found.nested_folds["model"]) == {"real"}


def test_classes_that_share_no_batch_get_no_score():
    X, y, batch = leaning_batches(share=1)
    found = gj.evaluate(MODEL, X, y, batch=batch)
    assert np.isnan([found.auc, found.mcc, found.error_rate, found.brier]).all()
    assert found.pooled_auc == 1


def test_a_test_set_whose_classes_share_no_batch_is_refused():
    X, y, batch = leaning_batches(share=0.8)
    split = np.where(np.arange(len(y)) < 40, "test", "train")
    with pytest.raises(gj.InputError, match="shares no batch"):
        gj.compare({"only": MODEL}, X, y, batch=batch, split=split, metric="mcc")

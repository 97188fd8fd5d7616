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


@pytest.mark.parametrize(
    ("share", "n", "folds"), [(0.9, 200, 5), (60 / 64, 64, 5), (60 / 64, 64, 8)]
)
def test_evaluate_gives_no_credit_for_the_batch(share, n, folds):
    X, y, batch = leaning_batches(share, n)
    found = gj.evaluate(MODEL, X, y, batch=batch, folds=folds)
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
    with pytest.raises(gj.InputError, match="two classes from one batch"):
        gj.compare({"only": MODEL}, X, y, batch=batch, split=split, metric="mcc")


def test_no_score_is_kinder_than_the_pooled_one_and_all_models_share_their_folds():
    X, y, batch = leaning_batches(0.9, 80)
    X[:, 0] = np.random.default_rng(1).normal(size=len(y)) + 2 * y
    models = {str(size): gj.SelectClassifier("anova", size, "logistic") for size in (1, 5, 40)}
    models["real"] = gj.SelectClassifier(lambda X, y: -np.arange(X.shape[1]), 1, "logistic")
    found = gj.compare(models, X, y, batch=batch, folds=10, repeats=2, metric="mcc", nested=False)
    for evaluation in found.evaluations["data"].values():
        scored = evaluation.folds["mcc"].notna()
        assert scored.equals(evaluation.folds["auc"].notna())
        folds = [fold for _, fold in evaluation.predictions.groupby(["repeat", "fold"])]
        pooled = np.array([matthews_corrcoef(f["label"], f["prediction"]) for f in folds])
        assert evaluation.mcc <= pooled[scored].mean() + 1e-12


def test_errors_that_two_models_share_are_no_difference():
    """The models part on one call, and that tips only one of them into being balanced."""
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    batch = np.where(np.arange(400) % 20 < 16, y, 1 - y)
    rare = (batch != y) & (np.arange(400) >= 200)
    wrong = np.zeros(400, dtype=bool)
    wrong[np.flatnonzero(rare)[:8]] = wrong[np.flatnonzero(~rare)[200:233]] = True
    also = wrong.copy()
    also[np.flatnonzero(rare)[8]] = True
    X = np.column_stack([y ^ wrong, y ^ also]) + rng.normal(0, 0.01, (400, 2))
    models = {
        "a": gj.SelectClassifier(lambda X, y: [1, 0], 1, "logistic"),
        "b": gj.SelectClassifier(lambda X, y: [0, 1], 1, "logistic"),
    }
    split = np.where(np.arange(400) < 200, "train", "test")
    found = gj.compare(models, X, y, batch=batch, split=split, metric="error_rate", nested=False)
    assert [e.weights is None for e in found.evaluations["data"].values()] == [True, False]
    assert found.tests["p"].tolist() == [1]

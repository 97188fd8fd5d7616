"""A model that knows only the batch must score as chance does, whatever the metric."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

import genejury as gj
from genejury.metrics.adjustment import without_batch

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
        assert found.folds[metric].mean() == pytest.approx(getattr(found, metric))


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
    with pytest.raises(gj.InputError, match="one batch hold two classes"):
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


def test_a_batch_that_lacks_a_class_is_no_help():
    y = np.repeat([0, 1, 1, 2], [40, 6, 6, 40])
    batch = np.arange(len(y)) >= 46
    X = np.random.default_rng(0).normal(size=(len(y), 40)) + 3 * batch[:, None]
    found = gj.evaluate(MODEL, X, y, batch=batch)
    assert matthews_corrcoef(found.predictions["label"], found.predictions["prediction"]) > 0.7
    assert (found.mcc, found.balanced_accuracy) == pytest.approx((0, 1 / 3), abs=0.03)
    perfect = gj.evaluate(MODEL, X + 20 * np.eye(40)[y].repeat(3, axis=1)[:, :40], y, batch=batch)
    assert (perfect.mcc, perfect.balanced_accuracy) == pytest.approx((1, 1))


def test_for_two_classes_the_adjusted_difference_is_mantel_and_haenszels():
    rng = np.random.default_rng(0)
    batch = rng.integers(6, size=200)
    y, called = (rng.random((2, 200)) < batch / 5).astype(int)
    sizes, rates = pd.crosstab(batch, y), pd.crosstab(batch, y, called, aggfunc="mean")
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    expected = (weights * (rates[1] - rates[0])).sum() / weights.sum()
    adjusted = without_batch(called[:, None], y, batch)
    assert adjusted[y == 1].mean() - adjusted[y == 0].mean() == pytest.approx(expected)


def test_on_one_split_knowing_the_batch_beats_no_other_model():
    X, y, batch = leaning_batches(n=400)
    X[:, 0] -= 3 * batch
    noise = gj.SelectClassifier(lambda X, y: -np.arange(X.shape[1]), 1, "logistic")
    split = np.where(np.arange(400) % 4 < 2, "train", "test")
    models, options = {"batch": MODEL, "noise": noise}, {"split": split, "nested": False}
    assert gj.compare(models, X, y, **options).tests["p"].item() < 1e-6
    assert gj.compare(models, X, y, batch=batch, **options).tests["p"].item() > 0.2

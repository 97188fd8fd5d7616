import json
from dataclasses import replace

import numpy as np
import pytest
from made_up import counts, exported, fitted
from sklearn import metrics

import genejury as gj
from genejury import InputError
from tests.cohorts import with_outcome

NEW, TRUTH = counts(60, seed=1)
NOISY = TRUTH.where(np.arange(60) % 7 > 0, "healthy")


def test_the_numbers_are_scikit_learn_s_at_the_frozen_cut_off():
    model = gj.export_model(fitted("recipe"), positive="healthy", cutoff=0.9)
    result = gj.validate(model, NEW, NOISY)
    healthy, probability = NOISY == "healthy", fitted("recipe").predict_proba(NEW)[:, 0]
    called = probability >= 0.9
    assert result.auc == pytest.approx(metrics.roc_auc_score(healthy, probability))
    assert result.auc_interval[0] < result.auc < result.auc_interval[1]
    assert result.brier == pytest.approx(metrics.brier_score_loss(healthy, probability))
    assert result.sensitivity.value == metrics.recall_score(healthy, called)
    assert result.specificity.value == metrics.recall_score(~healthy, ~called)
    assert (
        result.confusion.to_numpy().tolist() == metrics.confusion_matrix(~healthy, ~called).tolist()
    )
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["sensitivity"]["n"] == healthy.sum()
    assert "patient" not in str(stored)


def test_unknown_labels_are_listed_and_never_scored():
    labels = NOISY.replace({"tumour": " Tumour"})
    labels.iloc[:5] = ["QC", "QC", "polyp", None, ""]
    result = gj.validate(exported(), NEW, labels)
    assert (result.n_samples, result.n_scored) == (60, 55)
    assert result.unknown_labels == {"QC": 2, "polyp": 1}
    assert result.auc == gj.validate(exported(), NEW[5:], NOISY[5:]).auc
    assert result.predictions["scored"].tolist() == [False] * 5 + [True] * 55
    with pytest.raises(InputError, match="'healthy', 'tumour', and the new labels are 'a', 'b'"):
        gj.validate(exported(), NEW, ["a", "b"] * 30)


def test_one_class_gives_its_rate_and_no_auc():
    result = gj.validate(exported(), NEW[1::2], TRUTH[1::2])
    assert (result.auc, result.auc_interval, result.specificity) == (None, None, None)
    assert result.sensitivity.value == np.mean(exported().predict(NEW[1::2]) == "tumour")


def test_several_classes_get_a_mean_auc_and_a_recall_each():
    new, truth = counts(45, seed=1, n_classes=3)
    model = exported("knn", 3, 0.05)
    result = gj.validate(model, new, truth)
    expected = metrics.roc_auc_score(truth, model.predict_proba(new), multi_class="ovr")
    assert result.auc == pytest.approx(expected)
    recalls = metrics.recall_score(truth, model.predict(new), average=None)
    assert [rate.value for rate in result.recall.values()] == pytest.approx(recalls)


def test_replicates_of_a_patient_count_once_in_the_intervals():
    once, rows = gj.validate(exported(), NEW, NOISY), np.repeat(np.arange(60), 3)
    thrice = gj.validate(exported(), NEW.iloc[rows], NOISY.iloc[rows], groups=rows)
    assert thrice.auc_interval == pytest.approx(once.auc_interval, abs=0.002)
    assert thrice.specificity.interval == pytest.approx(once.specificity.interval)


def test_a_validation_reads_times_in_the_unit_of_the_model():
    cohort = replace(with_outcome("survival", genes=10), time_unit="months")
    model = gj.export_model(gj.SignatureSurvival(2).fit(cohort.X, cohort.y), cohort.X)
    model = replace(model, provenance={**model.provenance, "time_unit": "months"})
    found = gj.validate(model, replace(cohort, time_unit="years"))
    np.testing.assert_allclose(found.predictions["time"], 12 * cohort.y["time"])

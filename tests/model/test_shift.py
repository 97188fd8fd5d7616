"""New samples that have moved as a whole get no calls; a cohort of one class has not moved."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app

LEVELS = np.random.default_rng(9).normal(8, 1.5, 200)
Y = np.array(["case", "control"] * 30)


def logs(seed):
    X = LEVELS + np.random.default_rng(seed).normal(0, 0.6, (60, 200))
    X[::2, :10] += 1
    return pd.DataFrame(X, [f"S{row}" for row in range(60)]).add_prefix("G")


@cache
def model(normalise="auto"):
    return gj.discover(logs(0), Y, normalise=normalise, **QUICK).model


def moved(seed=1):
    """Another laboratory, whose probes for some of the signature are dimmer."""
    return logs(seed) - 1.5 * np.isin(np.arange(200), [0, 2, 3, 5, 7, 8])


@pytest.mark.parametrize("normalise", ["auto", "none"])
@pytest.mark.parametrize("factor", [np.log(2), np.log10(2), 1 / np.log(2)])
def test_another_base_is_refused_for_one_sample_or_many(factor, normalise):
    for new in logs(1) * factor, logs(1).iloc[0] * factor:
        with pytest.raises(gj.InputError, match=r"another base.*adapt=True"):
            model(normalise).predict(new)
    assert (
        np.mean(gj.predict(model(normalise), logs(1) * factor, adapt=True).table["prediction"] == Y)
        > 0.9
    )


def test_a_brighter_cohort_is_corrected():
    np.testing.assert_allclose(model().predict_proba(logs(1) - 2.5), model().predict_proba(logs(1)))


def test_a_moved_cohort_gets_its_auc_and_no_calls():
    for call in model().predict, model().predict_proba, lambda X: gj.predict(model(), X):
        with pytest.raises(gj.InputError, match=r"no mix of outcomes.*adapt=True"):
            call(moved())
    found = gj.validate(model(), moved(), Y)
    assert found.auc > 0.9
    assert (found.shifted, found.sensitivity, found.brier) == (True, None, None)
    assert found.predictions[["prediction", "p_case"]].isna().all(axis=None)
    assert np.mean(gj.predict(model(), moved(), adapt=True).table["prediction"] == Y) > 0.9
    allowed = gj.predict(model(), moved(), allow_shift=True).table
    assert allowed["marks"].str.contains("shifted").all()
    assert np.mean(allowed["prediction"] == "case") < 0.2


@pytest.mark.parametrize("rows", [slice(0, None, 2), slice(1, None, 2), slice(0, 12, 2)])
def test_a_cohort_of_one_class_has_not_moved(rows):
    found = model().predictions(logs(1)[rows])
    assert found.shift is None
    assert np.mean(found.labels == Y[rows]) > 0.8


def test_a_moved_test_set_is_reported_with_its_auc(tmp_path):
    new = moved()
    test = gj.Cohort(new, pd.Series(Y, new.index), new.iloc[:, :0], new.T.iloc[:, :0])
    found = gj.discover(logs(0), Y, test_set=test, **QUICK)
    assert found.summary()["external"]["auc"] > 0.9
    assert "no mix of outcomes" in found.to_html()


def test_the_command_refuses_without_labels_and_validates_with_them(tmp_path):
    model().save(tmp_path / "model.json")
    moved().assign(status=Y).to_csv(tmp_path / "new.csv")
    words = ["predict", str(tmp_path / "model.json"), str(tmp_path / "new.csv")]
    assert isinstance(CliRunner().invoke(app, words).exception, gj.InputError)
    assert CliRunner().invoke(app, [*words, "--allow-shift"]).exit_code == 0
    said = (
        CliRunner().invoke(app, [*words, "--label", "status", "-o", str(tmp_path / "p.csv")]).stdout
    )
    assert "AUC" in said
    assert "Sensitivity" not in said


def test_small_batches_cannot_hide_a_shift():
    with pytest.raises(gj.InputError, match="no mix of outcomes"):
        model().predict(moved(), np.arange(60) // 4)


def test_a_small_panel_refuses_another_base_in_a_cohort():
    panel = gj.discover(logs(0), Y, panel=True, max_genes=3, **QUICK).model
    assert panel.predictions(logs(1)).shift is None
    with pytest.raises(gj.InputError, match="another base"):
        panel.predict(logs(1) * np.log(2))

"""The report of a continuous outcome."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import genejury as gj


def study(effect):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 20))).add_prefix("g").add_prefix("s", axis=0)
    return X, (20 + effect * (X["g0"] - X["g1"]) + rng.normal(size=60)).rename("dose $_{")


@cache
def result(case):
    X, y = study(0 if case in ("null", "batches") else 3)
    options = {"max_genes": 2, "repeats": 2, "permutations": 19, "normalise": "none"}
    if case == "wild":
        y.iloc[7] = 200
    if case == "batches":
        options["batch"] = np.arange(60) % 2
        y += 1.5 * options["batch"]
    return gj.discover(X, y, **options | {"permutations": 0} if case == "wild" else options)


def dots(figure):
    return np.array(figure.axes[0].lines[-1].get_data())[:, ::3]


def test_the_page_speaks_of_numbers_and_names_the_statistic_of_the_test():
    page = result("signal").to_html()
    text = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert "Predicting dose $_{" in text
    assert not re.findall(r"AUC|\bclass(?:es)?\b|cut-off|\bnan\b|ridge ridge", text)
    assert "mean rank correlation over" in text
    assert "rank correlation" in gj.plot_permutation(result("signal")).axes[0].get_xlabel()


def test_the_figures_show_each_sample_once_as_it_was_held_out():
    found = result("signal")
    observed, predicted = found.predictions.query("repeat == 0")[["outcome", "prediction"]].T.values
    assert dots(gj.plot_predicted(found)) == pytest.approx(np.array([observed, predicted]))
    own = Figure()
    assert gj.plot_residuals(found, ax=own.subplots()) is own
    assert dots(own) == pytest.approx(np.array([predicted, observed - predicted]))


def test_the_figure_does_not_show_a_difference_between_batches():
    means = dots(gj.plot_predicted(result("batches"))).reshape(2, 30, 2).mean(axis=1)
    assert means[:, 0] == pytest.approx(means[:, 1])


def test_the_summary_has_the_coverage_of_the_held_out_intervals():
    found = result("signal")
    summary, table = json.loads(json.dumps(found.summary(), allow_nan=False)), found.predictions
    inside = table["outcome"].between(table["low"], table["high"])
    assert summary["coverage"] == pytest.approx(inside.mean())
    assert summary["r2"] == pytest.approx(1 - (summary["rmse"] / summary["baseline_rmse"]) ** 2)
    assert found.flagged.empty
    assert not any("variance" in warning for warning in summary["worries"])


def test_without_a_signal_negative_scores_fit_the_axes():
    found = result("null")
    assert found.verdict == "no_signal"
    assert "Not shown to beat chance" in found._repr_html_()
    lowest = min(found.score_interval[0], found.comparisons["r2"].min())
    assert gj.plot_baselines(found).axes[0].get_xlim()[0] < lowest < 0
    assert gj.plot_size_curve(found).axes[0].get_ylim()[0] < found.size_curve["r2"].min()


def test_a_wild_value_is_named_though_it_ruins_the_score():
    found = result("wild")
    (warning,) = [text for text in found.summary()["worries"] if "variance" in text]
    assert "1 sample ('s7')" in warning
    assert "predict log(" in warning
    assert found.flagged[["sample", "doubt"]].to_numpy().tolist() == [["s7", "large error"]]


def test_grades_are_spelt_out_in_the_report_and_by_the_saved_model(tmp_path):
    X, y = study(3)
    X.assign(stage=pd.qcut(y, 3, labels=["I", "II", "III"])).to_csv(tmp_path / "study.csv")
    cohort = gj.read(tmp_path / "study.csv", outcome="stage", order="I,II,III")
    found = gj.discover(cohort, max_genes=2, repeats=1, permutations=0)
    found.model.save(tmp_path / "model.json")
    for text in found._repr_html_(), repr(gj.predict(tmp_path / "model.json", X)):
        assert "I = 1, II = 2, III = 3" in text
    assert gj.read(tmp_path / "study.csv", outcome="g5", exclude_samples=["s0"]).grades == {}


@pytest.mark.parametrize(
    ("grades", "wrong"), [("I,II,III", "III,II,I"), ("I,II,III", "0,I,II,III"), ("2,3,4", None)]
)
def test_a_validation_must_number_the_grades_as_in_training(grades, wrong, tmp_path):
    X, y = study(3)
    X.assign(stage=pd.qcut(y, 3, labels=grades.split(","))).to_csv(path := tmp_path / "study.csv")
    cohort = gj.read(path, outcome="stage", order=grades)
    model = gj.discover(cohort, max_genes=2, repeats=1, permutations=0).model
    assert gj.validate(model, cohort).r > 0.5
    with pytest.raises(gj.InputError, match="Give order= as in training"):
        gj.predict(model, path, outcome="stage", order=wrong or "4,3,2")  # none: the model's own
    with pytest.raises(gj.InputError, match="Give order= as in training"):
        gj.validate(model, gj.read(path, outcome="stage", order=wrong))


def test_scores_on_the_training_file_are_not_called_external(tmp_path):
    X, y = study(3)
    table, paths = X.assign(dose=y), [tmp_path / "first.csv", tmp_path / "second.csv"]
    for half, path in enumerate(paths):
        table[half::2].to_csv(path)
    found = gj.discover(gj.read(paths[0], outcome="dose"), max_genes=2, repeats=1, permutations=0)
    same, new = (repr(gj.predict(found.model, path, outcome="dose")) for path in paths)
    assert ("same file" in same, "External validation" in same) == (True, False)
    assert ("same file" in new, "External validation" in new) == (False, True)

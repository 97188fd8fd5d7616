import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app
from genejury.comparison.presets import PRESETS, Preset
from genejury.workflows.reproduce import assign_to_studies


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


@pytest.fixture
def matrix(tmp_path):
    y = np.arange(40) % 2
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30)) + y[:, None] / 2)
    table = table.add_prefix("g").set_axis([f"s{row}" for row in range(40)]).rename_axis("sample")
    table.insert(0, "label", np.array(["case", "control"])[y])
    table.insert(1, "split", ["train"] * 30 + ["test"] * 10)
    table.insert(2, "patient", [f"p{row // 2}" for row in range(40)])
    (tmp_path / "sets").mkdir()
    table.to_csv(tmp_path / "sets/mine.csv")
    return tmp_path / "sets/mine.csv"


def test_the_command_gives_what_python_gives(matrix, tmp_path):
    options = "--rankers ROC --sizes 2,fisher --ensembles none --models cfs --repeats 1 --seed 3"
    output = run(
        "compare",
        matrix,
        "--label",
        "label",
        "--group",
        "patient",
        "-o",
        tmp_path / "out",
        *options.split(),
    )
    others = {"cfs": gj.SelectClassifier(gj.CFSSelector(), None, "svm")}
    grid = gj.Grid("roc", [2, "fisher"], ensembles="none", others=others)
    cohort = gj.read(matrix, label="label", group="patient")
    expected = gj.compare(grid, cohort, repeats=1, prepare=True, random_state=3)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "out/folds.csv")["auc"], expected.folds["auc"]
    )
    assert output.startswith(f"Nested AUC: {expected.nested_score:.3f}")
    assert "20 groups were kept whole" in output


def test_a_split_column_is_used_only_when_asked_for(matrix):
    arguments = ["compare", matrix, "--label", "label", "--models", "cfs,interact", "--no-prepare"]
    assert "4 x 5 folds" in run(*arguments)
    assert "the given split" in run(*arguments, "--split", "split")


def test_both_studies_run_on_a_folder(matrix, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "dittman2015", Preset(gj.Grid("roc", 3, "knn", n_estimators=2)))
    (matrix.parent / "README.md").write_text("Notes on the data.")
    output = run("reproduce", matrix.parent, "--label", "label", "-o", tmp_path / "out")
    second = json.loads((tmp_path / "out/seijo2016/summary.json").read_text())
    assert (second["n_models"], second["datasets"]) == (13, ["mine"])
    assert "its own split column" in output
    assert pd.read_csv(tmp_path / "out/dittman2015/anova.csv")["df"].tolist() == [1, 38, 39]


def test_published_data_sets_go_to_their_own_study():
    assert assign_to_studies(["Colon", "DLBCL_NIH", "prostate", "mine"]) == {
        "dittman2015": ["DLBCL_NIH", "prostate", "mine"],
        "seijo2016": ["Colon", "prostate", "mine"],
    }


def test_a_folder_without_data_is_refused(tmp_path):
    with pytest.raises(gj.InputError, match="holds no data sets"):
        run("reproduce", tmp_path)

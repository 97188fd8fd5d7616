"""`genejury discover`, `rank` and `demo`."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cohorts import planted
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app


def write(cohort, path, **columns):
    cohort.X.assign(label=cohort.y, **columns).to_csv(path)
    return path


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def matrix(tmp_path):
    split = np.where(np.arange(40) < 30, "train", "test")
    return write(planted(), tmp_path / "matrix.csv", split=split, age=np.arange(40) % 7 + 50)


def test_discover_gives_what_python_gives_and_leaves_the_split_alone(matrix, tmp_path):
    out = tmp_path / "out"
    result = run("discover", matrix, "--label", "label", "--permutations", 19, "-o", out)
    assert result.stdout.startswith("There is a signal")
    assert "\x1b" not in result.output
    summary = json.loads((out / "summary.json").read_text())
    found = gj.discover(planted(), permutations=0)
    assert (summary["n_samples"], summary["n_features"], summary["external"]) == (40, 120, None)
    assert (summary["genes"], summary["auc"]) == (found.genes, pytest.approx(found.auc))
    assert len(pd.read_csv(out / "ranking.csv")) == 120
    assert len(pd.read_csv(out / "predictions.csv")) == 4 * 40
    with pytest.raises(gj.InputError, match="--force"):
        run("discover", "nowhere.csv", "-o", out)


def test_discover_answers_the_further_questions(matrix, tmp_path):
    (tmp_path / "list.txt").write_text("g0\ng7\n")
    new = write(planted(n=20), tmp_path / "new.csv")
    options = "--label label --permutations 0 --repeats 1 --covariates age --positive control"
    more = "--signature", tmp_path / "list.txt", "--test-set", new, "-o", tmp_path / "out"
    result = run("discover", matrix, *options.split(), *more)
    for expected in (
        "With control as the positive",
        "Covariates alone",
        "given gene list",
        "on 20 samples",
    ):
        assert expected in result.stdout
    assert len(pd.read_csv(tmp_path / "out" / "test_predictions.csv")) == 20


def test_rank_writes_the_ranks_of_the_library(matrix, tmp_path):
    cohort = planted()
    piped = pd.read_csv(
        io.StringIO(run("rank", matrix, "--label", "label", "--ranker", "roc").stdout)
    )
    table = piped.set_index("gene").loc[cohort.X.columns]
    np.testing.assert_allclose(table["score"], gj.score_genes(cohort.X, cohort.y, "roc"))
    np.testing.assert_array_equal(table["rank"], gj.rank_genes(cohort.X, cohort.y, "roc"))
    run("rank", matrix, "--label", "label", "-o", tmp_path / "ranks.csv")
    merged = pd.read_csv(tmp_path / "ranks.csv")["gene"].tolist()
    assert merged[:10] == gj.EnsembleSelector(size=10).fit(cohort.X, cohort.y).genes_.tolist()


def test_the_demo_finds_golubs_markers(tmp_path):
    result = run("demo", "-o", tmp_path / "demo")
    assert result.stdout.startswith("There is a signal")
    assert "Golub" in result.stdout
    signature = pd.read_csv(tmp_path / "demo" / "signature.csv")
    assert signature["description"].str.contains("Cystatin C|Zyxin|adipsin").any()


def test_bad_input_ends_with_one_paragraph_and_status_2(matrix, tmp_path):
    command = [
        sys.executable,
        "-m",
        "genejury",
        "discover",
        matrix,
        "--folds",
        "1",
        "-o",
        tmp_path / "o",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "folds" in result.stderr
    assert not (tmp_path / "o").exists()

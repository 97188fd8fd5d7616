"""Published signatures: several at once, and scored with their own coefficients."""

import json

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted, with_outcome
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app
from genejury.io.lists.weighted import read_gene_lists

TRUE = {"g0": 1.0, "g1": -1.0, "g2": 1.0, "g3": -1.0}


def rows(cohort, signature, **options):
    found = gj.discover(cohort, signature=signature, **QUICK, **options)
    return found, found.comparisons.set_index(["name", "gene_list"])[found.metric]


@pytest.mark.parametrize("method", ["signature", "select"])
@pytest.mark.parametrize("positive", ["case", "control"])
def test_coefficients_are_applied_as_they_stand(method, positive):
    cohort = planted(60, effect=0.6)
    cohort.X["g0"] *= 3
    found, scores = rows(cohort, TRUE, method=method, positive=positive)
    score, is_case = cohort.X[list(TRUE)] @ pd.Series(TRUE), cohort.y == positive
    splits = found.evaluation.splits
    expected = np.mean([roc_auc_score(is_case.iloc[s.test], score.iloc[s.test]) for s in splits])
    assert scores["as_published", ""] == pytest.approx(expected, abs=0.01)
    assert (expected > 0.5) == (positive == "case")


@pytest.mark.parametrize(
    ("kind", "good", "bad"), [("survival", 0.8, 0.2), ("continuous", 0.6, 0.01)]
)
def test_a_list_with_the_wrong_signs_is_not_turned_round(kind, good, bad):
    turned = {gene: -weight for gene, weight in TRUE.items()}
    _, scores = rows(with_outcome(kind), {"right": TRUE, "turned": turned, "other": ["g7", "g8"]})
    assert scores["as_published", "right"] > good
    assert scores["as_published", "turned"] < bad
    assert scores["published", "right"] == scores["published", "turned"] > good - 0.15
    assert scores["published", "other"] < good - 0.2
    assert ("as_published", "other") not in scores


def test_the_command_takes_several_lists(tmp_path):
    cohort = planted()
    cohort.X.join(cohort.y).to_csv(tmp_path / "m.csv")
    (tmp_path / "smith.csv").write_text("gene,coef\n(Intercept),3\ng0,0.5\ng1,-0.5\nnone,1\n")
    words = f"discover {tmp_path}/m.csv --label label --repeats 1 --permutations 0 -o {tmp_path}/o"
    lists = ["--signature", str(tmp_path / "smith.csv"), "--signature", "g8,g9"]
    assert CliRunner().invoke(app, words.split() + lists).exit_code == 0
    summary = json.loads((tmp_path / "o/summary.json").read_text())
    given = {
        (r["name"], r["gene_list"]): r["auc"] for r in summary["comparisons"] if r["gene_list"]
    }
    assert set(given) == {
        ("published", "smith"),
        ("as_published", "smith"),
        ("published", "list 2"),
    }
    assert given["as_published", "smith"] > 0.9 > given["published", "list 2"]
    assert "The gene list 'smith' has genes that the matrix lacks: 'none'." in summary["notes"]


@pytest.mark.parametrize(
    "text",
    [
        "gene,coefficient\nA1,0.5\nB2,-1.25\n",
        "Symbol;Beta\nA1;0,5\nB2;-1,25\n",
        "Table S2\n\nrank\tGene\tlog HR\tp\n1\tA1\t0.5\t0.1\n2\tB2\t\N{MINUS SIGN}1.25\t0.2\n",
        '"","Weight"\n"(Intercept)",4\n"A1",0.5\n"B2",-1.25\n',
    ],
)
def test_coefficients_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8")
    assert read_gene_lists(tmp_path / "list.csv") == {"": (["A1", "B2"], [0.5, -1.25])}


def test_a_column_of_other_numbers_is_no_coefficient(tmp_path):
    (tmp_path / "list.csv").write_text("gene,p\nA1,0.5\nB2,0.1\n")
    assert read_gene_lists(tmp_path / "list.csv") == {"": (["A1", "B2"], None)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,coef\nA1,0.5\nB2,high\n", "coefficient of 'B2' is 'high'"),
        ("gene,coef\nA1,0.5\nA1,2\n", "'A1' has two coefficients"),
        ("gene,coef,beta\nA1,0.5,1\nB2,2,1\n", "several columns of coefficients"),
    ],
)
def test_unclear_coefficients_are_refused(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(gj.InputError, match=message):
        read_gene_lists(tmp_path / "list.csv")

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from made_up import close, counts, exported, fitted
from typer.testing import CliRunner

from genejury import InputError
from genejury.cli.app import app

NEW, TRUTH = counts(20, seed=1)
COLUMNS = ["sample", "prediction", "p_healthy", "p_tumour", "distance", "marks"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exported().save("model.json")
    NEW.T.to_csv("new.csv")
    TRUTH.rename("status").rename_axis("sample").to_csv("sheet.csv")


def run(options):
    result = CliRunner().invoke(app, ["predict", *options.split()], catch_exceptions=False)
    assert result.exit_code == 0
    return result


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("n_samples", [1, 20])
def test_standard_output_is_the_csv_alone(n_samples, turn):
    some = NEW[:n_samples].iloc[:, ::-1]
    (some.T if turn else some).to_csv("some.tsv", sep="\t")
    result = run("model.json some.tsv")
    assert table(result).columns.tolist() == COLUMNS
    assert table(result)["sample"].tolist() == some.index.tolist()
    close(table(result).filter(like="p_"), fitted("recipe").predict_proba(NEW)[:n_samples])
    assert f"Predicted {n_samples} sample" in result.stderr


def test_labels_make_it_a_validation_with_every_file_written(tmp_path):
    sheet = TRUTH.copy()
    sheet.iloc[:2] = ["QC", ""]
    sheet.rename("status").rename_axis("sample").to_csv("sheet.csv")
    outputs = "-o out.csv --summary summary.json --explain genes.csv"
    result = run(f"model.json new.csv --samples sheet.csv --label status {outputs}")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["n_scored"], summary["unknown_labels"]) == (18, {"QC": 1})
    assert f"AUC {summary['auc']:.3f} (95% interval" in result.stdout
    assert "Sensitivity for tumour" in result.stdout
    assert "'QC'" in result.stdout
    predicted = pd.read_csv("out.csv", index_col=0)
    assert predicted.index.tolist() == NEW.index.tolist()
    score = pd.read_csv("genes.csv").groupby("sample", sort=False)["contribution"].sum()
    close(1 / (1 + np.exp(-score)), predicted["p_tumour"])


def test_a_cohort_of_one_class_is_validated():
    NEW[1::2].T.to_csv("cases.csv")
    said = run("model.json cases.csv --samples sheet.csv --label status").stderr
    assert "no AUC" in said
    assert "Sensitivity for tumour" in said


@pytest.mark.parametrize("label", ["?", "other"])
def test_a_file_s_own_labels_never_stop_prediction(label, tmp_path):
    header = "".join(f"@attribute {gene} numeric\n" for gene in NEW) + "@attribute class {other,x}"
    rows = NEW.assign(label=label).to_csv(index=False, header=False)
    (tmp_path / "new.arff").write_text(f"@relation new\n{header}\n@data\n{rows}")
    close(table(run("model.json new.arff")).filter(like="p_"), fitted("recipe").predict_proba(NEW))


def test_another_platform_is_translated_adapted_and_marked():
    np.log2(NEW + 1).add_suffix("_at").drop(columns="Gene0_at").T.to_csv("array.csv")
    pd.DataFrame({"probe": NEW.columns + "_at", "gene": NEW.columns}).to_csv("map.csv", index=False)
    result = run("model.json array.csv --gene-map map.csv --adapt --fill-absent")
    assert table(result)["marks"].str.contains("genes_filled adapted").all()
    assert np.mean(table(result)["prediction"] == TRUTH.to_numpy()) >= 0.8
    assert "depends on the other samples" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model.json new.csv -o sheet.csv", "exists already"),
        ("model.json new.csv -o new.csv --force", "also an input"),
        ("model.json new.csv -o a.csv --explain a.csv", "another output"),
        ("model.json new.csv -o a.csv --summary a.json", "Add --label"),
        ("knn.json new.csv -o a.csv --explain b.csv", "not one linear rule"),
        ("new.csv model.json -o a.csv", "not a genejury model"),
    ],
)
def test_a_refusal_writes_nothing(options, message, tmp_path):
    exported("knn").save("knn.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        run(options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_sample_named_like_a_formula_stays_text():
    NEW[:1].set_axis(["=1+1"]).T.to_csv("one.csv")
    assert table(run("model.json one.csv"))["sample"].tolist() == ["'=1+1"]


@pytest.mark.parametrize("outcome", ["", "--samples sheet.csv --label status"])
def test_it_loads_no_compiler_and_no_plotting_or_learning_library(outcome):
    options = f"predict model.json new.csv --adapt {outcome}"
    command = [sys.executable, "-X", "importtime", "-m", "genejury", *options.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "llvmlite", "sklearn", "matplotlib"}
    assert outcome or "scipy" not in loaded  # the search for patients needs it

import json
from dataclasses import replace

from cohorts import planted
from made_up import counts
from typer.testing import CliRunner

from genejury.cli.app import app
from genejury.workflows.inspect import inspect


def test_the_command_flags_outliers_copies_and_quality_controls(tmp_path):
    X, y = counts(n_genes=400)
    X.iloc[5] = (X.iloc[5] / 50).round()
    X.iloc[1] = X.iloc[0]
    y.iloc[-3:] = "QC"
    X.assign(label=y).to_csv(tmp_path / "counts.csv")
    arguments = ["inspect", str(tmp_path / "counts.csv"), "--label", "label"]
    arguments += ["--classes", "healthy,tumour,QC"]
    found = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert (found["n_samples"], found["n_features"], found["kind"]) == (40, 400, "counts")
    assert found["classes"] == {"healthy": 19, "tumour": 18, "QC": 3}
    assert (list(found["outliers"]), found["suspect_classes"]) == (["patient-0-5"], ["QC"])
    assert found["copies"] == [{"patient-0-0": "healthy", "patient-0-1": "tumour"}]
    shown = CliRunner().invoke(app, arguments).stdout
    assert all(note in shown for note in found["notes"])
    assert "labels: 'patient-0-0' (healthy), 'patient-0-1' (tumour)" in shown
    assert "Sample 'patient-0-5'" in shown


def test_a_clean_cohort_gets_no_flags_and_prints_plainly():
    found = inspect(planted())
    assert found.notes == []
    assert repr(found).startswith("Shape    40 samples x 120 genes\nClasses  case 20, control 20\n")


def test_one_unlabelled_sample_can_be_inspected():
    cohort = planted()
    found = inspect(replace(cohort, X=cohort.X[:1], y=None, samples=cohort.samples[:1]))
    assert (found.n_samples, found.classes, found.copies) == (1, {}, [])

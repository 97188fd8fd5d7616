"""The papers' data sets, in the files that they are distributed as. All data is made up."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import genejury as gj
from genejury.comparison.presets import PRESETS, Preset
from genejury.workflows.paper_files import read_folder
from genejury.workflows.reproduce import assign_to_studies, run_studies

Y = np.array(["ALL", "AML"] * 15)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 8)).round(3)).add_prefix("g")
OPTIONS = {"label": "label", "samples": None}


def write_c45(folder, **parts):
    attributes = "".join(f"{gene}: continuous.\n" for gene in X)
    (folder / "leukemia.names").write_text(f"ALL,AML\n\n{attributes}")
    for name, rows in parts.items():
        X.assign(y=Y)[rows].to_csv(folder / f"leukemia{name}", header=False, index=False)


def write_gct(folder, name, rows):
    table = X[rows].add_prefix("s", axis=0).T.rename_axis("Name")
    table.insert(0, "Description", "na")
    size = f"{len(table)}\t{len(Y[rows])}"
    (folder / f"{name}.gct").write_text(f"#1.2\n{size}\n" + table.to_csv(sep="\t"), newline="")
    (folder / f"{name}.cls").write_text(f"{len(Y[rows])} 2 1\n# ALL AML\n{' '.join(Y[rows])}\n")


def second_study(folder, monkeypatch):
    few = Preset(gj.Grid("anova", 3, "knn", ensembles="none"), holds_out=True)
    monkeypatch.setitem(PRESETS, "seijo2016", few)
    return run_studies(read_folder(folder, OPTIONS), lambda *_: None, nested=False)["seijo2016"]


@pytest.mark.parametrize("form", ["kent ridge", "c4.5", "gct"])
@pytest.mark.parametrize("label", ["label", None])
def test_a_training_and_a_test_file_are_one_data_set(tmp_path, form, label):
    train, test = slice(20), slice(20, 30)
    if form == "gct":
        write_gct(tmp_path, "leukemia_train", train)
        write_gct(tmp_path, "leukemia_Test", test)
    else:
        names = (".data", ".test") if form == "c4.5" else ("_train.data", "_test.data")
        write_c45(tmp_path, **dict(zip(names, (train, test), strict=True)))
    ((name, cohort),) = read_folder(tmp_path, OPTIONS | {"label": label}).items()
    assert name == "leukemia"
    np.testing.assert_allclose(cohort.X, X, atol=1e-6)
    assert cohort.y.tolist() == Y.tolist()
    assert cohort.samples["split"].tolist() == ["train"] * 20 + ["test"] * 10


def test_the_pair_is_the_split_of_the_study(tmp_path, monkeypatch):
    write_c45(tmp_path, **{"_train.data": slice(22), "_test.data": slice(22, 30)})
    result = second_study(tmp_path, monkeypatch)
    (split,) = result.trials["leukemia"].splits
    assert split.test.tolist() == list(range(22, 30))
    assert "not the paper's split" not in " ".join(result.notes)


def test_a_fresh_split_is_never_silent(tmp_path, monkeypatch):
    write_c45(tmp_path, **{".data": slice(30)})
    assert "not the paper's split" in " ".join(second_study(tmp_path, monkeypatch).notes)
    (tmp_path / "leukemia.data").rename(tmp_path / "leukemia_train.data")
    assert "one half of a split" in read_folder(tmp_path, OPTIONS)["leukemia_train"].notes[0]


def test_a_label_that_names_a_column_goes_before_the_files_own_classes(tmp_path):
    head = "@relation r\n@attribute g numeric\n@attribute label {x,y}\n@attribute class {a,b}\n"
    (tmp_path / "mine.arff").write_text(f"{head}@data\n1.5,x,a\n2.5,y,a\n3.5,x,b\n4.5,y,b\n")
    assert read_folder(tmp_path, OPTIONS)["mine"].y.tolist() == list("xyxy")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="g3"), "only one of them has 'g3'"),
        (lambda table: table.drop(columns="label"), "a_test.csv.*no column 'label'"),
        (lambda table: table.replace("AML", "aml"), "the class 'aml'"),
    ],
)
def test_halves_that_do_not_fit_are_refused(tmp_path, change, words):
    table = X.assign(label=Y).add_prefix("s", axis=0).rename_axis("sample")
    table[:20].to_csv(tmp_path / "a_train.csv")
    change(table[20:]).to_csv(tmp_path / "a_test.csv")
    with pytest.raises(gj.InputError, match=words):
        read_folder(tmp_path, OPTIONS)


def test_a_matlab_file_keeps_its_classes_beside_a_table_that_needs_the_label(tmp_path):
    savemat(tmp_path / "colon.mat", {"X": X.to_numpy(), "Y": np.arange(30)[:, None] % 3})
    X.assign(label=Y).to_csv(tmp_path / "cns.csv", index=False)
    cohorts = read_folder(tmp_path, OPTIONS)
    assert (cohorts["colon"].y.nunique(), cohorts["cns"].y.nunique()) == (3, 2)


def test_kent_ridge_names_go_to_their_own_study():
    assert assign_to_studies(["AMLALL", "breastCancer", "DLBCL-Stanford"]) == {
        "dittman2015": ["breastCancer", "DLBCL-Stanford"],
        "seijo2016": ["AMLALL", "DLBCL-Stanford"],
    }

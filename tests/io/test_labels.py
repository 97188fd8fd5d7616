"""Labels, groups and batches that differ only in letter case, and declining a group or batch."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

import genejury as gj
from genejury.io.samples.labels import suspect_classes
from genejury.workflows.predict import predict
from genejury.workflows.provenance import describe_run


@pytest.fixture
def saved(write):
    def saved(counts):
        cells = np.repeat(list(counts), list(counts.values()))
        values = np.random.default_rng(0).normal(8, 1, (len(cells), 12))
        frame = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
        return write(frame.assign(kind=cells).to_csv(index_label="sample"))

    return saved


def tally(column):
    return column.value_counts().to_dict()


@pytest.mark.parametrize(
    ("counts", "classes", "expected"),
    [
        ({"Tumor": 9, "tumor": 1, "TUMOR": 2, "n": 5}, None, {"Tumor": 12, "n": 5}),
        ({"stage 1": 6, "stage1": 5, "n": 5}, None, {"stage 1": 11, "n": 5}),
        ({"AA": 20, "Aa": 9, "aa": 1}, None, {"AA": 20, "Aa": 9, "aa": 1}),
        ({"AA": 20, "Aa": 9, "aa": 1}, "AA,Aa", {"AA": 20, "Aa": 9}),
        ({"AA": 5, "Aa": 4, "aa": 3}, "carrier=Aa+aa,AA", {"carrier": 7, "AA": 5}),
        ({"AA": 5, "aa": 4, "BB": 3}, "aa,bb", {"aa": 4, "BB": 3}),
        ({"Dce": 20, "dce": 2}, "Dce,dce", {"Dce": 20, "dce": 2}),
        ({"QC": 4, "qc": 4, "a": 3, "b": 3}, "A,B", {"a": 3, "b": 3}),
    ],
)
def test_strays_are_merged_and_genotypes_are_not(saved, counts, classes, expected):
    assert tally(gj.read(saved(counts), label="kind", classes=classes).y) == expected


@pytest.mark.parametrize(
    ("counts", "classes", "together", "apart"),
    [
        ({"Dce": 6, "dce": 5, "x y": 4}, None, {"Dce": 11, "x y": 4}, None),
        ({"ER+": 6, "er+": 5, "ER-": 4, "er-": 3}, None, {"ER+": 11, "ER-": 7}, None),
        ({"II": 9, "ii": 1, "I": 4}, None, {"II": 10, "I": 4}, None),
        ({"Dce": 6, "dce": 5, "n": 4}, "p=dce,n", {"p": 11, "n": 4}, {"p": 6, "dce": 5, "n": 4}),
    ],
)
def test_an_unclear_case_is_refused_with_a_value_for_each_way(
    saved, counts, classes, together, apart
):
    path = saved(counts)
    with pytest.raises(gj.InputError, match="differ only in letter case") as refusal:
        gj.read(path, label="kind", classes=classes)
    advised = re.findall(r"classes=(.*?)\.(?: To|$)", str(refusal.value))
    for value, expected in zip(advised, [together, apart or counts], strict=True):
        for known in None, ["g0"]:
            cohort = gj.read(path, label="kind", classes=ast.literal_eval(value), known_genes=known)
            assert tally(cohort.y) == expected


@pytest.mark.parametrize(
    ("trained", "new", "classes", "expected"),
    [
        (["Dce", "dce"], {"Dce": 12, "dce": 2}, None, {"Dce": 12, "dce": 2}),
        (["Dce", "dce"], {"dce": 8}, "Dce,dce", {"dce": 8}),
        (["t", "n"], {"t": 5, "T": 5, "n": 4}, None, {"t": 10, "n": 4}),
        (["tum", "n"], {"TUM": 5, "Tum": 5, "n": 4}, "tum=tum+Tum,n", {"tum": 10, "n": 4}),
    ],
)
def test_the_model_says_whether_letter_case_matters_in_new_samples(
    saved, trained, new, classes, expected
):
    X = gj.read(saved(dict.fromkeys(trained, 10)), genes_in="columns").X
    model = gj.export_model(gj.SignatureClassifier(3).fit(X, np.repeat(trained, 10)), X)
    scored = predict(model, saved(new), label="kind", classes=classes).validation.classes
    assert {label: n for label, n in scored.items() if n} == expected


@pytest.mark.parametrize(
    ("values", "times", "are_classes"),
    [
        (range(33), 10, True),
        (range(1, 34), 10, True),
        ([f"type {k}" for k in range(33)], 2, True),
        (range(10, 110, 10), 2, True),
        ([0.5, 1.5, 2.5, 3.5], 2, True),
        (range(3, 115, 2), 6, False),  # whole months
        (range(40, 51), 30, False),  # ages
        ([0.5, 1.5, 2.5, 3.5, 4.5], 1, False),
        ([f"sample {k}" for k in range(20)], 1, False),
    ],
)
def test_read_and_fit_agree_on_what_classes_are(saved, values, times, are_classes):
    path, y = saved(dict.fromkeys(values, times)), np.repeat(values, times)
    X = np.random.default_rng(0).normal(8, 1, (len(y), 12))
    for classes_found in (
        lambda: gj.read(path, label="kind").y.unique(),
        lambda: gj.SelectClassifier().fit(X, y).classes_,
    ):
        if are_classes:
            assert len(classes_found()) == len(values)
        else:
            with pytest.raises(gj.InputError, match=r"not classes|not for a continuous"):
                classes_found()


def test_numbers_that_are_named_as_classes_can_be_fitted(saved):
    doses = list(range(10, 130, 10))
    cohort = gj.read(saved(dict.fromkeys(doses, 4)), label="kind", classes=doses)
    assert len(gj.SelectClassifier().fit(cohort.X, cohort.y).classes_) == 12


def test_a_plain_class_may_stand_before_a_merged_one(saved):
    path = saved({"GC": 4, "BN": 5, "HE": 6})
    assert tally(gj.read(path, label="kind", classes="GC,other=BN+HE").y) == {"GC": 4, "other": 11}


def test_a_misspelt_member_of_a_class_is_refused(saved):
    with pytest.raises(gj.InputError, match="no sample has the label 'HEE'"):
        gj.read(saved({"GC": 4, "BN": 4, "HE": 4}), label="kind", classes="GC,control=BN+HEE")


def test_groups_always_merge_and_batches_only_where_rare(saved):
    cohort = gj.read(saved({"a": 6, "A": 5, "b": 7, "B": 1}), group="kind", batch="kind")
    assert tally(cohort.groups) == {"a": 11, "b": 8}
    assert tally(cohort.batch) == {"a": 6, "A": 5, "b": 8}


def test_a_group_or_batch_can_be_declined(saved):
    path = saved({"a": 6, "b": 6})
    cohort = gj.read(path, label="kind", group="None", batch="NONE")
    assert (cohort.groups, cohort.batch, cohort.declined) == (None, None, {"group", "batch"})
    assert gj.read(path, label="kind").declined == set()
    with pytest.raises(gj.InputError, match="Give only one"):
        gj.read(path, label="kind", group="none", group_pattern="s")


def test_the_record_of_a_run_names_each_file_of_a_folder(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "quant.sf").write_text(name)
    inputs = describe_run(0, [tmp_path], np.zeros(1), None)["inputs"]
    assert [entry["file"] for entry in inputs] == ["a/quant.sf", "b/quant.sf"]


def test_names_of_controls_blanks_and_pools_are_suspect():
    odd = ["QC", "qc_1", "QC2", "pooledQC", "QCpool", "sQC", "Quality Control", "Blank", "NTC"]
    odd += ["extraction-blanks", "Pool", "POOLED plasma", "liver of six donors (pool)"]
    plain = ["control", "normal", "Liverpool", "LIVERPOOL", "blanket", "SqCC", "SQC", "SqC", 1]
    plain += ["buffer", "solvent control", "Poole"]
    assert suspect_classes(plain + odd + odd) == odd


@pytest.mark.parametrize(
    ("names", "options", "kept"),
    [
        (["a", "b", "QC"], {}, {"a", "b"}),
        (["a", "b", "QC"], {"classes": "a,b,QC"}, {"a", "b", "QC"}),
        (["a", "b", "QC"], {"known_genes": ["G0"]}, {"a", "b", "QC"}),
        (["a", "blank", "QC"], {}, {"a", "blank", "QC"}),
    ],
)
def test_quality_controls_are_no_class_unless_named_new_or_needed(names, options, kept):
    values = np.random.default_rng(0).normal(8, 1, (12, 6))
    table = pd.DataFrame(values, [f"S{n}" for n in range(12)]).add_prefix("G")
    assert set(gj.read(table.assign(label=names * 4), label="label", **options).y) == kept

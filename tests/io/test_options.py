"""Sheets, groups, batches, annotation and the options for columns. All data is made up."""

import numpy as np
import pandas as pd
import pytest
from made_up import counts
from small_table import GENES, LABELS, labelled, same, table

import genejury as gj
from genejury.io.nouns import noun_of
from genejury.workflows.predict import predict

PATIENTS = [f"p{i // 2}" for i in range(14)]


def test_groups_and_batches_come_from_columns_or_patterns(write):
    runs = [f"run{i // 7}_{i}" for i in range(14)]
    path = write(labelled().assign(who=PATIENTS, file=runs).to_csv())
    cohort = gj.read(path, label="label", group="WHO", batch="file", batch_pattern=r"run(\d)")
    assert (list(cohort.groups), list(cohort.batch)) == (PATIENTS, ["0"] * 7 + ["1"] * 7)
    by_name = gj.read(path, label="label", group_pattern=r"(\d)-")
    assert list(by_name.groups) == [str(i % 10) for i in range(14)]


def test_a_few_samples_without_a_group_each_stand_alone(write):
    path = write(labelled().assign(who=["", "NA", *PATIENTS[2:]]).to_csv())
    cohort = gj.read(path, label="label", group="who")
    assert sorted(cohort.groups.value_counts()) == [1, 1, *[2] * 6]
    assert any("stands alone: '0-s', '1-s'" in note for note in cohort.notes)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([p * (i % 2) for i, p in enumerate(PATIENTS)], {"group": "who"}, "7 of 14 samples"),
        (["x", *PATIENTS[1:]], {"group": "who", "group_pattern": r"\d"}, "no group for .*'0-s'"),
        (["", *PATIENTS[1:]], {"batch": "who"}, "No batch .*'0-s'"),
        ([f"text {i}" for i in range(14)], {"label": "who"}, "sample names, not classes"),
    ],
)
def test_a_doubtful_design_is_refused(write, cells, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(write(labelled().assign(who=cells).to_csv()), **{"label": "label", **options})


@pytest.mark.parametrize("adapt", [False, True])
def test_a_new_sample_without_a_batch_is_left_uncorrected_and_marked(write, adapt):
    X, y = counts()
    sites = ["a"] * 20 + ["b"] * 20
    model = gj.export_model(gj.SignatureClassifier(8).fit(X, y, batch=sites), X)
    path = write(counts(seed=1)[0].assign(site=["", *sites[1:]], label=y.tolist()).to_csv())
    called = predict(model, path, batch="site", label="label", adapt=adapt).table
    assert list(called["marks"].str.contains("batch_uncorrected")) == [True] + [False] * 39


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("X{}.s", "{}-s"),
        ("bam/wt-{}.sorted.bam", "WT-{}"),
        ("bam.wt.{}.bam", "wt_{}"),
        ("star/wt{}/Aligned.sortedByCoord.out.bam", "wt{}"),
        ("GSM10{}_liver.CEL.gz", "GSM10{}"),
        ("X00{}", "{}"),
    ],
)
@pytest.mark.parametrize("across", [False, True])
def test_names_that_tools_changed_are_matched(write, ours, theirs, across):
    matrix = table().set_axis([ours.format(i) for i in range(14)])
    sheet = pd.DataFrame({"kind": LABELS}, [theirs.format(i) for i in range(14)]).iloc[::-1]
    text = (sheet.T if across else sheet).to_csv(index_label="sample")
    cohort = gj.read(write(matrix.T.to_csv()), samples=write(text, "s.csv"), label="kind")
    same(cohort, matrix)
    assert list(cohort.y) == LABELS


def test_an_ambiguous_match_is_refused_until_the_column_is_named(write):
    names = list(table().index)
    sheet = pd.DataFrame({"one": names, "other": names[::-1], "kind": LABELS})
    options = {"samples": write(sheet.to_csv(index=False), "s.csv"), "label": "kind"}
    with pytest.raises(gj.InputError, match="sample_column="):
        gj.read(write(table().to_csv()), **options)
    cohort = gj.read(write(table().to_csv()), sample_column="other", **options)
    assert list(cohort.y) == LABELS[::-1]


@pytest.mark.parametrize(
    ("options", "genes"),
    [
        ({"exclude_columns": "AGE*,TP53"}, GENES[2:-1]),
        ({"data_columns": ["M*", "007"]}, ["007", "MAX", "MUT"]),
        ({"include_columns": "weight"}, [*GENES, "weight"]),
    ],
)
def test_options_say_which_columns_are_data(write, options, genes):
    frame = labelled().assign(weight=np.linspace(50, 90, 14))
    cohort = gj.read(write(frame.to_csv()), label="label", **options)
    same(cohort, frame[genes])
    assert f"The first gene is {genes[0]!r}, and the last is {genes[-1]!r}." in cohort.notes


def test_options_settle_orientation_names_decimals_and_gaps(write):
    path = write("x\ty\tu\tv\na\tc\t1,234\t<LOD\nb\td\t56\t-999\n")
    cohort = gj.read(path, genes_in="rows", id_column="y", decimal="point", missing="<LOD")
    same(cohort, pd.DataFrame({"c": [1234, np.nan], "d": [56, -999]}, ["u", "v"]))
    cohort = gj.read(path, genes_in="columns", decimal="comma", missing="<lod,-999")
    same(cohort, pd.DataFrame({"u": [1.234, 56], "v": np.nan}, ["a", "b"]))


PLATFORM = 'ID\tGB_ACC\tGene Title\tGene Symbol\nAGER\tU2\t\t\nAGE\tU1\t5" end\tA /// B\n'


@pytest.mark.parametrize(
    "text",
    [
        PLATFORM,
        f"#ID = probe\n#GB_ACC = GenBank, accession\n{PLATFORM}",
        f"^PLATFORM = GPL0\n!Platform_title = x\n#ID =\n!platform_table_begin\n{PLATFORM}"
        "!platform_table_end\n^SAMPLE = GSM0\n",
    ],
)
def test_annotation_is_joined_by_id_with_the_symbol_first(write, text):
    cohort = gj.read(write(labelled().to_csv()), label="label", annotation=write(text, "gpl.txt"))
    assert list(cohort.features.columns) == ["Gene Symbol", "GB_ACC", "Gene Title"]
    assert list(cohort.features.loc["AGE"]) == ["A /// B", "U1", '5" end']
    assert cohort.features["GB_ACC"].count() == 2


def test_annotation_of_other_genes_is_refused(write):
    with pytest.raises(gj.InputError, match="same platform"):
        gj.read(write(table().to_csv()), annotation=write("id,symbol\nx,y\nz,w\n", "a.csv"))


def test_repeated_genes_are_numbered_and_dates_reported(write):
    cohort = gj.read(write("gene,u,v\nA,1,2\nA.2,3,4\nA,5,6\n2-Sep,7,8\n"))
    assert (list(cohort.X.columns), cohort.repeated_genes) == (
        ["A", "A.2", "A.3", "2-Sep"],
        {"A": 2},
    )
    assert any("dates" in note and "2-Sep" in note for note in cohort.notes)


@pytest.mark.parametrize("name", [",", "a,b,c"])
def test_a_feature_name_has_at_most_two_forms(name):
    with pytest.raises(gj.InputError, match="singular and plural"):
        noun_of(gj.load_demo(), name)


@pytest.mark.parametrize(
    "options", [{"layer": 1}, {"id_column": 0}, {"pseudobulk": [5]}, {"collapse": "no"}]
)
def test_an_option_of_the_wrong_type_is_named(options):
    with pytest.raises(gj.InputError, match=next(iter(options))):
        gj.read(pd.DataFrame({"gene": ["a", "b"], "s1": [1, 2]}), **options)

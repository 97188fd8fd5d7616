"""Tables with a row for each sample and gene. All data is made up."""

import numpy as np
import pandas as pd
import pytest
from small_table import same

import genejury as gj

SAMPLES, GENES = [f"s{i}" for i in range(6)], ["IL6", "TNF", "NA", "007", "ACTB"]
TRUTH = pd.DataFrame(np.random.default_rng(0).normal(250, 20, (6, 5)).round(2), SAMPLES, GENES)
LABELS = dict(zip(SAMPLES, "ababab", strict=True))


def long(sample="sample", gene="gene", value="value", truth=TRUTH):
    rows = [(s, g, truth.loc[s, g], LABELS[s]) for s in truth.index for g in truth]
    return pd.DataFrame(rows, columns=[sample, gene, value, "dx"])


@pytest.fixture
def read(write):
    return lambda table, **options: gj.read(write(table.to_csv(index=False)), **options)


@pytest.mark.parametrize("form", ["csv", "commas", "r", "xlsx", "parquet", "frame"])
def test_a_tidy_table_is_pivoted_and_gives_its_own_sheet(tmp_path, form):
    table = long().assign(age=np.repeat([40, 51, 62, 33, 47, 58], 5), length=[9, 8, 7, 6, 5] * 6)
    table, path = table.drop(index=7), tmp_path / f"a.{form}"
    {
        "csv": lambda: table.to_csv(path),
        "commas": lambda: table.to_csv(path, sep=";", decimal=",", index=False),
        "r": lambda: table.to_csv(path, sep=" ", index_label=False, quoting=2),
        "xlsx": lambda: table.to_excel(path, index=False, startrow=2),
        "parquet": lambda: table.astype({"gene": "category"}).assign(x=[[1]] * 29).to_parquet(path),
        "frame": lambda: None,
    }[form]()
    cohort = gj.read(table if form == "frame" else path, label="dx")
    same(cohort, TRUTH.mask(np.arange(30).reshape(6, 5) == 7))
    assert cohort.y.to_dict() == LABELS
    assert list(cohort.samples["age"]) == [40, 51, 62, 33, 47, 58]
    assert list(cohort.features["length"]) == [9, 8, 7, 6, 5]


def test_unnamed_columns_are_told_apart_by_the_label_or_by_option(read):
    table = long("Var2", "Var1", "Freq")
    same(read(table, label="dx"), TRUTH)
    with pytest.raises(gj.InputError, match="id_column="):
        read(table.drop(columns="dx"))
    same(read(table.drop(columns="dx"), id_column="Var1"), TRUTH)


def test_repeats_must_agree_unless_their_sample_is_left_out(read):
    table = pd.concat([long(), long().iloc[:7]])
    same(read(table), TRUTH)
    table.iloc[-1, 2] = 99
    with pytest.raises(gj.InputError, match=r"gene 'TNF' of sample 's1' has more than one .* 99"):
        read(table)
    same(read(table, exclude_samples="s1", label="dx"), TRUTH.drop(index="s1"))


def test_several_values_with_no_known_preference_need_a_layer(read):
    table = long(value="foo").assign(bar=np.arange(30.5, 60))
    with pytest.raises(gj.InputError, match=r"'foo', 'bar'.*layer="):
        read(table)
    same(read(table, layer="foo"), TRUTH)
    same(read(table.rename(columns={"foo": "counts", "bar": "tpm"})), TRUTH)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(",a\n", ",b\n", 1), "'dx' must be the same.*'s0'"),
        (
            lambda text: text.replace(str(TRUTH.iloc[2, 1]), "<LOD"),
            "'TNF' of sample 's2'.*missing='<LOD'",
        ),
        (lambda text: text[:-6], "cut off"),
    ],
)
def test_a_fault_is_named(write, change, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(write(change(long().to_csv(index=False))), label="dx")


def test_samples_in_rows_with_a_column_like_a_gene_s_are_not_pivoted(read):
    values = np.random.default_rng(0).normal(8, 1, (6, 12)).round(3)
    genes = pd.DataFrame(values, columns=[f"G{i}" for i in range(12)])
    table = genes.assign(patient=list("ppqqrr"), compound=["drug", "none"] * 3)
    np.testing.assert_array_equal(read(table, label="compound").X, genes)
    np.testing.assert_array_equal(read(table, group="patient").X, genes)


def test_dia_nn_gives_proteins_from_its_rows_of_precursors(read):
    table = long("Run", "Protein.Group", "PG.MaxLFQ").assign(**{"PG.Quantity": 5.0})
    table.loc[3, "PG.MaxLFQ"] = 0
    precursors = [
        table.assign(**{"Precursor.Id": table["Protein.Group"] + end, "Precursor.Quantity": size})
        for end, size in (("K2", 700.0), ("R3", 900.0))
    ]
    cohort = read(pd.concat(precursors))
    same(cohort, TRUTH.mask(np.arange(30).reshape(6, 5) == 3))
    assert cohort.kind == "intensities"
    assert read(pd.concat(precursors), layer="Precursor.Quantity").X.loc["s0", "TNFR3"] == 900


def test_olink_names_assays_by_id_where_one_is_on_two_panels(read):
    table = long("SampleID", "Assay", "NPX").assign(LOD=np.arange(30), AssayType="assay")
    table["OlinkID"] = [f"OID{i}" for i in range(5)] * 6
    table.loc[table["Assay"] == "ACTB", "AssayType"] = "ext_ctrl"
    cohort = read(table)
    same(cohort, TRUTH.drop(columns="ACTB"))
    assert cohort.kind == "logs"
    assert list(read(table.replace("TNF", "IL6")).X) == ["OID0", "OID1", "OID2", "OID3"]


@pytest.mark.parametrize("missing", [None, "Undetermined"])
def test_a_long_table_of_ct_values_says_so(read, missing):
    table = long("Sample Name", "Target Name", "CT").astype(object)
    assert read(table).kind == "ct"
    table.loc[0, "CT"] = "Undetermined"
    cohort = read(table, missing=missing)
    same(cohort, TRUTH.mask(np.arange(30).reshape(6, 5) == 0))
    assert cohort.kind == "ct"


def test_quantstudio_gives_the_mean_of_replicate_wells(write, tmp_path):
    means = long("Sample Name", "Target Name", "Ct Mean")
    wells = pd.concat([means.assign(CT=means["Ct Mean"] + error) for error in (-0.1, 0.1)])
    results = wells.to_csv(sep="\t", index_label="Well") + "61\t\tIL6\n"
    preamble = "* Block Type = 96\n" * 40 + "\n[Amplification Data]\nWell\tCycle\tRn\n1\t1\t0.5\n"
    same(gj.read(write(f"{preamble}\n[Results]\n{results}")), TRUTH)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame(np.ones((300, 3))).to_excel(book, sheet_name="Amplification Data")
        pd.DataFrame([["Block Type", "96"]] * 40).to_excel(book, sheet_name="Results", index=False)
        wells.to_excel(book, sheet_name="Results", startrow=42, index_label="Well")
    same(gj.read(tmp_path / "a.xlsx"), TRUTH)
    with pytest.raises(gj.InputError, match="Average technical replicates"):
        gj.read(tmp_path / "a.xlsx", layer="CT")


def test_a_clinical_variable_that_was_melted_with_the_genes_is_no_gene(read):
    table = long(gene="variable", truth=TRUTH.assign(BMI=np.arange(20, 26)))
    same(read(table), TRUTH)
    assert "BMI" in read(table, include_columns="BMI").X


def test_rows_that_name_nothing_are_left_out_with_a_note(write):
    cohort = gj.read(write(long().to_csv(index=False) + ",,,\nTotal,,7500,\n"), label="dx")
    same(cohort, TRUTH)
    assert "Left out 1 row with no sample or no gene." in cohort.notes


def test_a_column_of_samples_is_found_by_the_grid_that_it_forms_with_the_genes(read):
    table = long("injection", "protein", "intensity").assign(peptides=np.arange(30) % 7)
    same(read(table, label="dx"), TRUTH)

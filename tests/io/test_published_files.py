"""Published files read as their description in ../shared/data says."""

import json
import re

import numpy as np
import pytest
from reference import shared, study_table
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app

GEO = "GSE14520-GPL571_series_matrix.txt.gz"
TISSUES = {"Liver Tumor Tissue": 22, "Liver Non-Tumor Tissue": 19}
# Options, shape, the largest classes, missing cells, and one cell (a number is a position).
FORMATS = {
    GEO: ({"label": "Tissue"}, (43, 5000), TISSUES, 0, ("GSM362947", "1007_s_at", 6.471)),
    "all_aml_test.gct": (
        {"samples": "all_aml_test.cls"}, (35, 3000), {"ALL": 21, "AML": 14}, 0,
        ("ALL 19769 TA+ Norel", "AFFX-BioB-5_at", -214),
    ),
    "p100_mcf7.gct": (
        {"label": "pert_type"}, (96, 96), {"trt_cp": 93, "ctrl_vehicle": 3}, 1,
        ("PM7-27493-001A01-3", "10011_DYRK_Y321_IYQY[+80]IQSR", 0.918157217057044),
    ),
    "myelo_subset1.arff": (
        {}, (200, 100), {"myelodysplastic syndrome": 183, "healthy": 17}, 0, (0, "X475", 10.7718),
    ),
    "featurecounts.txt": (
        {"label_pattern": r"([a-z]+)-\d"}, (12, 5292), {"mutant": 6, "wildtype": 6}, 0,
        ("bam/mutant-01.bam", "YAL067C", 18),
    ),
    "SRP029880.raw_counts.tsv": (
        {"samples": "SRP029880.colData.tsv", "label": "group"}, (10, 10000),
        {"CASE": 5, "CTRL": 5}, 0, ("CASE_1", "TSPAN6", 776426),
    ),
    "COREAD_CMS13_gex.csv": (
        {"samples": "COREAD_CMS13_subtypes.csv", "label": "cms_label"}, (121, 500),
        {"CMS1": 61, "CMS3": 60}, 0, ("TCGA-A6-2672", "RNF113A", 21.1956703099278),
    ),
    "GastricCancer_NMR.xlsx": (
        {"label": "Class", "classes": "GC,BN,HE,QC"}, (140, 149),
        {"GC": 43, "BN": 40, "HE": 40, "QC": 17}, 1069,
        ("sample_2", "M2", 525.7),
    ),
    "proteinGroups.txt": (
        {"label_pattern": "^[A-Z]+"}, (10, 261), {"AC": 5, "UT": 5}, 1629,
        ("AC381", "sp|O00187|MASP2_HUMAN", 853610000),
    ),
    "pbmc68k_reduced.h5ad": (
        {"label": "bulk_labels"}, (300, 765),
        {"Dendritic": 103, "CD14+ Monocyte": 51, "CD19+ B": 40}, 0,
        ("AAAGCCTGGCTAAC-1", "HES4", np.float32(-0.326)),
    ),
    "colon.mat": ({}, (62, 2000), {"-1": 40, "1": 22}, 0, (0, "feature_1", 2)),
    "DLBCL-Stanford.data": (
        {}, (47, 4026), {"germinal": 24, "activated": 23}, 5978, (0, "GENE1835X", -0.31),
    ),
}  # fmt: skip
STUDIES = {
    "papers/colon": (2000, {"tumor": 40, "normal": 22}),
    "papers/dlbcl": (4026, {"germinal": 24, "activated": 23}),
    "papers/cns": (7129, {"survived": 39, "died": 21}),
    "papers/leukemia": (7129, {"ALL": 47, "AML": 25}),
    "papers/lung": (12533, {"mesothelioma": 31, "adenocarcinoma": 150}),
    "papers/prostate": (12600, {"tumor": 77, "normal": 59}),
    "papers/breast": (24481, {"relapse": 46, "non-relapse": 51}),
    "papers/dlbcl_nih": (7399, {"dead": 138, "alive": 102}),
    "papers/sotiriou_grade": (7650, {"grade3": 45, "grade1-2": 54}),
    "more/srbct": (2308, {"EWS": 29, "RMS": 25, "NB": 18, "BL": 11}),
    "more/lymphoma_shipp": (7070, {"DLBCL": 58, "FL": 19}),
    "more/rnaseq_pickrell": (38415, {"female": 40, "male": 29}),
    "more/proteomics_alzheimer": (1542, {"AD": 88, "control": 109}),
}


def published(name):
    return shared(f"data/formats/{name}")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("name", FORMATS)
def test_a_published_file_reads_as_described(name):
    if name.endswith(".h5ad"):
        pytest.importorskip("anndata", reason="AnnData is an extra, and needs pandas 2")
    options, shape, classes, gaps, (sample, gene, value) = FORMATS[name]
    sheet = {"samples": published(options["samples"])} if "samples" in options else {}
    cohort = gj.read(published(name), **options | sheet)
    assert cohort.X.shape == shape
    assert cohort.y.value_counts().head(len(classes)).to_dict() == classes
    assert np.isnan(cohort.X.to_numpy()).sum() == gaps
    assert cohort.X.loc[cohort.X.index[0] if sample == 0 else sample, gene] == value


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_in_parquet_loses_no_gene_and_gains_no_annotation(name):
    cohort = gj.read(shared(f"data/{name}.parquet"), label="label")
    assert (cohort.X.shape[1], cohort.y.value_counts().to_dict()) == STUDIES[name]
    table = study_table(name.partition("/")[2])
    assert list(cohort.X.index) == list(table["sample"])
    np.testing.assert_array_equal(cohort.X, table.iloc[:, -cohort.X.shape[1] :])


def test_a_published_matrix_reads_the_same_when_turned(tmp_path):
    options = {"samples": published("COREAD_CMS13_subtypes.csv"), "label": "cms_label"}
    cohort = gj.read(published("COREAD_CMS13_gex.csv"), **options)
    cohort.X.to_csv(tmp_path / "turned.csv")
    turned = gj.read(tmp_path / "turned.csv", **options)
    assert (cohort.genes_in, turned.genes_in) == ("rows", "columns")
    assert turned.X.equals(cohort.X)


def test_the_suggested_pattern_finds_the_pairs_of_the_liver_study(tmp_path):
    options = [published(GEO), "--label", "Tissue", "--group", "Individual"]
    options += ["--classes", ",".join(TISSUES)]
    with pytest.raises(gj.InputError, match="group of its own") as refusal:
        run("discover", *options, "-o", tmp_path / "out")
    pattern = re.search(r"--group-pattern '(.+?)'", str(refusal.value))[1]
    found = json.loads(run("inspect", *options, "--group-pattern", pattern, "--json"))
    assert found["group_sizes"] == {"2": 19, "1": 3}


def test_inspect_flags_the_failed_yeast_library_and_the_quality_controls():
    found = json.loads(run("inspect", published("featurecounts.txt"), "--json"))
    assert (list(found["outliers"]), found["copies"]) == (["bam/mutant-06.bam"], [])
    shown = run("inspect", published("GastricCancer_NMR.xlsx"), "--label", "Class")
    assert "'QC' look like quality controls" in shown

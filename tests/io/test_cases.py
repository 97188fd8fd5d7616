"""The made-up exports in ../shared/cases read as their descriptions say."""

import json

import pytest
from reference import shared

import genejury as gj

CASES = """camera-unlabelled-column-stops-read description-before-accession diann-n-sequences
fragpipe-noise-called-signal fragpipe-several-quantities gdc-star-single gene-equal-to-label-dropped
long-table-as-matrix mismatch-message-wrong-axis msdial-alignment mwtab mzmine-peak-area-sheet
olink-wide perseus-export proteome-discoverer underscore-clinical-kept xcms-annotation-as-samples"""


@pytest.mark.parametrize("case", CASES.split())
def test_an_export_reads_as_expected(case, monkeypatch):
    folder = shared(f"cases/files/{case}")
    monkeypatch.chdir(folder)
    expected = json.loads((folder / "expected.json").read_text())
    cohort = gj.read(**expected["read"])
    assert cohort.X.shape == (expected["samples"], expected["genes"])
    assert ({} if cohort.y is None else cohort.y.value_counts().to_dict()) == expected["classes"]
    sample, gene, value = expected["cell"]
    assert cohort.X.loc[sample if len(cohort.X) > 1 else cohort.X.index[0], gene] == value

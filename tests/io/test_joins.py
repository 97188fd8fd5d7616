"""Several sheets, sheets of patients, and rows that repeat a sample. All data is made up."""

import json

import numpy as np
import pandas as pd
import pytest
from reference import shared

import genejury as gj

TUMOURS = [f"TCGA-AA-{i:04}-01A-11R" for i in range(6)]
METASTASES = [f"TCGA-AA-{i:04}-06A-11R" for i in range(2)]
PATIENTS = pd.DataFrame({"PATIENT_ID": [name[:12] for name in TUMOURS], "OS": list("ld") * 3})


def matrix(names):
    values = np.random.default_rng(0).normal(8, 1, (20, len(names)))
    return pd.DataFrame(values, pd.Index([f"G{i}" for i in range(20)], name="gene"), names)


def portal(table):
    """A sheet as cBioPortal writes it."""
    titles = "\t".join(f"The {name}, in words" for name in table)
    above = [titles, titles, *("\t".join([cell] * table.shape[1]) for cell in ("STRING", "1"))]
    return "".join(f"#{line}\n" for line in above) + table.to_csv(sep="\t", index=False)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("names", [list("stuvwx"), [*PATIENTS["PATIENT_ID"][:5], "other"]])
def test_a_sheet_of_samples_leads_to_a_sheet_of_patients(write, order, names):
    whose = PATIENTS["PATIENT_ID"][[0, 1, 2, 3, 4, 0]].tolist()
    samples = pd.DataFrame({"PATIENT_ID": whose, "SAMPLE_ID": names, "SITE": list("aabbcc")})
    patients = PATIENTS.assign(OTHER_ID=list("klmnop"))[["OTHER_ID", "PATIENT_ID", "OS"]]
    sheets = [write(portal(samples), "s.txt"), write(portal(patients), "p.txt")][::order]
    cohort = gj.read(write(matrix(names).to_csv()), samples=sheets, label="OS", batch="SITE")
    assert (list(cohort.y), list(cohort.batch)) == (list("ldldll"), list("aabbcc"))
    assert list(cohort.groups) == whose
    assert cohort.sources[1:] == sheets


@pytest.mark.parametrize("dots", [False, True])
def test_barcodes_find_their_patient_who_becomes_the_group(dots):
    names = [name.replace("-", ".") if dots else name for name in TUMOURS + METASTASES]
    cohort = gj.read(matrix(names), samples=PATIENTS, label="OS")
    assert list(cohort.y) == list("ldldldld")
    assert list(cohort.groups) == [name[:12] for name in TUMOURS + METASTASES]


def test_the_patient_is_no_group_if_declined_overruled_or_tying_nothing():
    options = {"samples": PATIENTS, "label": "OS"}
    both = matrix(TUMOURS + METASTASES)
    assert gj.read(both, group="none", **options).groups is None
    assert set(gj.read(both, group_pattern="-(0.)A", **options).groups) == {"01", "06"}
    assert gj.read(both, exclude_samples=METASTASES, **options).groups is None


def test_a_name_claims_only_the_samples_that_extend_it():
    sheet = pd.DataFrame({"patient": ["P1", "P1-2", "P2"], "age": [45, 7, 8], "y": list("abc")})
    names = ["P1_T", "P1b", "P10_T", "P1-2-T", "p2 N", "45_T"]
    cohort = gj.read(matrix(names), samples=sheet, label="y")
    assert cohort.y.to_dict() == {"P1_T": "a", "P1b": "a", "P1-2-T": "b", "p2 N": "c"}


def test_a_sample_left_off_a_sheet_does_not_come_back_through_its_patient():
    tumours = PATIENTS[["PATIENT_ID"]].assign(SAMPLE_ID=[n[:15] for n in TUMOURS], kind="primary")
    for sheets in tumours, [PATIENTS, tumours]:
        assert list(gj.read(matrix(TUMOURS + METASTASES), samples=sheets).X.index) == TUMOURS
    sheet = pd.DataFrame({"sample": ["a1", "a2"], "y": ["p", "q"]})
    assert list(gj.read(matrix(["a1", "a1_old", "a2"]), samples=sheet).X.index) == ["a1", "a2"]


def test_sheets_with_the_same_columns_are_stacked_and_others_must_agree():
    sheet = pd.DataFrame({"sample": list("stuv"), "y": list("ppqq")})
    values = matrix(list("stuv"))
    assert list(gj.read(values, samples=[sheet[2:], sheet[:2]], label="y").y) == list("ppqq")
    assert list(gj.read(values, samples=[sheet, sheet.assign(z=1)], label="y").y) == list("ppqq")
    with pytest.raises(gj.InputError, match="2 columns that differ"):
        gj.read(values, samples=[sheet, sheet.assign(y=list("qppq"), z=1)], label="y")


def test_rows_that_repeat_a_sample_give_what_they_agree_on():
    lanes = pd.DataFrame(
        {"library": list("sssttt"), "y": ["p", "", "p", "q", "q", "q"], "run": list("aaaabb")}
    )
    cohort = gj.read(matrix(["t", "s"]), samples=lanes.assign(lane=[1, 2, 3] * 2), label="y")
    assert cohort.samples.fillna("").to_dict("list") == {"y": ["q", "p"], "run": ["", "a"]}
    with pytest.raises(gj.InputError, match="rows for 't' disagree on 'run': 'a', 'b'"):
        gj.read(matrix(["t", "s"]), samples=lanes, label="y", batch="run")


def test_the_portals_words_for_no_value_are_no_class():
    cells = ["[Not Available]", "[Discrepancy]", "'--", "not reported", "pos", "neg"]
    cohort = gj.read(matrix(TUMOURS), samples=PATIENTS.assign(er=cells), label="er")
    assert list(cohort.y) == ["pos", "neg"]


@pytest.mark.parametrize(
    "case",
    [
        "excel-number-formatted-as-date",
        "mismatch-message-wrong-axis",
        "sheet-row-per-lane",
        "tcga-not-available-label",
        "tcga-patient-sheet",
    ],
)
def test_an_export_reads_as_it_should(monkeypatch, case):
    folder = shared(f"cases/files/{case}")
    monkeypatch.chdir(folder)
    expected = json.loads((folder / "expected.json").read_text())
    cohort = gj.read(**expected["read"])
    sample, gene, value = expected["cell"]
    assert cohort.X.shape == (expected["samples"], expected["genes"])
    assert cohort.y.value_counts().to_dict() == expected["classes"]
    assert (cohort.X.loc[sample, gene], cohort.groups) == (value, None)

"""A study as cBioPortal gives it: normal tissue, several endpoints and a few negative times."""

import numpy as np
import pandas as pd
import pytest

import genejury as gj
from genejury.io.lists.weighted import read_gene_lists
from genejury.io.samples.columns import candidates
from genejury.io.samples.suggestions import survival_columns
from genejury.outcomes.survival.curves import checked_horizons

PATIENTS = [f"TCGA-BR-{4100 + n}" for n in range(18)]
TUMOURS = [f"{patient}-01" for patient in PATIENTS] + [f"{PATIENTS[0]}-06"]
NORMALS = [f"{patient}-11" for patient in PATIENTS[:4]]
SAMPLES = pd.DataFrame(
    {
        "SAMPLE_ID": TUMOURS + NORMALS,
        "PATIENT_ID": [name[:12] for name in TUMOURS + NORMALS],
        "SAMPLE_TYPE": ["Tumour"] * len(TUMOURS) + ["Normal"] * len(NORMALS),
        "PURITY": np.linspace(0.9, 0, len(TUMOURS + NORMALS)),
    }
)
CLINICAL = pd.DataFrame(
    {
        "PATIENT_ID": PATIENTS,
        "SEX": ["Male", "Female"] * 9,
        "AGE": np.arange(18) * 7 % 30 + 40,
        "OS_STATUS": ["1:DECEASED", "0:LIVING", "1:DECEASED"] * 6,
        "OS_MONTHS": np.arange(18) * 5 % 18 * 2.5,
        "DFS_STATUS": ["1:Recurred/Progressed", "0:DiseaseFree"] * 9,
        "DFS_MONTHS": np.arange(18) * 7 % 9 * 2.0,
    }
)
VALUES = np.random.default_rng(0).gamma(4, 20, (len(SAMPLES), 30))
X = pd.DataFrame(VALUES, TUMOURS + NORMALS).add_prefix("ZNF")
OVERALL = {"time": "OS_MONTHS", "event": "OS_STATUS"}


def read(matrix=X, clinical=CLINICAL, **options):
    return gj.read(matrix, samples=[SAMPLES, clinical], **options)


@pytest.mark.parametrize(
    "options",
    [OVERALL, {"outcome": "AGE"}, {"label": "SEX"}, OVERALL | {"where": "SEX=Male,Female"}],
)
def test_normal_tissue_does_not_get_the_patients_outcome(options):
    cohort = read(**options)
    assert cohort.X.index.tolist() == TUMOURS
    assert any("4 samples of normal tissue" in note for note in cohort.notes)


def test_normal_tissue_is_known_by_a_long_barcode_as_r_writes_it():
    matrix = X.rename(lambda name: f"{name}A-11R-A18M-07".replace("-", "."))
    assert len(gj.read(matrix, samples=CLINICAL, **OVERALL).X) == len(TUMOURS)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"label": "SAMPLE_TYPE"},
        {"label_pattern": r"-(\d)\d$"},
        {"outcome": "PURITY"},
        OVERALL | {"where": "SAMPLE_TYPE=Tumour,Normal"},
    ],
)
def test_normal_tissue_stays_if_it_has_its_own_outcome_or_is_asked_for(options):
    assert len(read(**options).X) == len(X)


def test_a_time_and_an_event_of_different_endpoints_are_refused():
    mixed = {"time": "OS_MONTHS", "event": "DFS_STATUS"}
    with pytest.raises(gj.InputError, match=r"different endpoints.*'DFS_MONTHS'"):
        read(**mixed)
    assert read(clinical=CLINICAL.drop(columns="DFS_MONTHS"), **mixed).outcome == "survival"


def test_follow_up_is_suggested_as_survival_despite_a_negative_time_and_never_as_design():
    clinical = CLINICAL.assign(OS_MONTHS=CLINICAL["OS_MONTHS"] - 0.2)
    assert ("OS_MONTHS", "OS_STATUS") in survival_columns(clinical)
    assert candidates(clinical)["OS_STATUS"][1] == ["label"]


def test_follow_up_inside_a_range_of_data_columns_is_no_gene():
    matrix = X.assign(PFS_MONTHS=X["ZNF3"] / 7, ZNF99=X["ZNF4"] * 2)
    genes = read(matrix, data_columns="ZNF0:ZNF99", **OVERALL).X.columns
    assert genes.tolist() == [*X.columns, "ZNF99"]


@pytest.mark.parametrize(
    "options",
    [
        OVERALL | {"time": 5},
        OVERALL | {"where": 5},
        OVERALL | {"event_value": []},
        OVERALL | {"group_pattern": 5},
        OVERALL | {"exclude_samples": object()},
        {"outcome": "SEX", "order": {"Male", "Female"}},
        {"label": "SEX", "classes": 5},
    ],
)
def test_an_option_of_the_wrong_type_is_refused(options):
    with pytest.raises(gj.InputError):
        read(**options)


@pytest.mark.parametrize(
    "text",
    [
        "Gene,HR,p\nA1,2,0.1\nB2,0.25,0.2\n",
        "Gene;Hazard ratio (95% CI)\nA1;2,0 (1,1-3,6)\nB2;0,25 (0,1-0,6)\n",
        "Gene,HR,coef\nA1,9,0.69314718\nB2,9,-1.38629436\n",
    ],
)
def test_hazard_ratios_give_their_logarithms_as_coefficients(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    genes, coefficients = read_gene_lists(tmp_path / "list.csv")[""]
    assert genes == ["A1", "B2"]
    assert coefficients == pytest.approx(np.log([2, 0.25]))


def test_the_gene_hr_is_no_heading_and_a_negative_ratio_is_refused(tmp_path):
    (tmp_path / "list.csv").write_text("HR,hairless\nMYC,oncogene\n")
    assert read_gene_lists(tmp_path / "list.csv") == {"": (["HR", "MYC"], None)}
    with pytest.raises(gj.InputError, match="ratio of 'B2' is"):
        read_gene_lists(pd.DataFrame({"gene": ["A1", "B2"], "HR": [2, -0.5]}))


def test_signs_and_entrez_ids_in_pandas_keep_their_roles():
    assert read_gene_lists(pd.Series([1, -1], ["A1", "B2"]))[""] == (["A1", "B2"], [1, -1])
    assert read_gene_lists(pd.Series([7157, 4609]))[""] == (["7157", "4609"], None)
    frame = pd.DataFrame({"coef": [0.5, 2]}, [7157, 4609])
    assert read_gene_lists(frame)[""] == (["7157", "4609"], [0.5, 2])


@pytest.mark.parametrize("horizon", [[], True])
def test_a_horizon_that_is_no_time_is_refused(horizon):
    with pytest.raises(gj.InputError, match="Give times as numbers"):
        checked_horizons(horizon, read(**OVERALL).y)


@pytest.mark.parametrize("title", ["", "Stomach cancer, 2018\n"])
def test_the_comment_rows_of_a_clinical_file_are_no_header(title, tmp_path):
    rows = [map(str.title, CLINICAL), map(str.lower, CLINICAL), ["STRING"] * 7, "1" * 7]
    comments = "".join("#" + "\t".join(row) + "\n" for row in rows)
    path = tmp_path / "data_clinical_patient.txt"
    path.write_text(title + comments + CLINICAL.to_csv(sep="\t", index=False))
    assert read(clinical=path, **OVERALL).y.tolist() == read(**OVERALL).y.tolist()

"""Patients and batches that stand in the sheet or the names, and that nobody declared."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app
from genejury.design.search import study_with_undeclared

ROWS = np.arange(60)
PATIENT = ROWS // 3
GRID = gj.Grid("anova", sizes=[5], classifiers="logistic", ensembles="none")


def patients(patient=PATIENT, names=None, **columns):
    """No signal: the classes are dealt by patient, and a patient's samples are alike."""
    rng, index = np.random.default_rng(0), pd.Index(names or [f"S{row}" for row in ROWS])
    X = pd.DataFrame(rng.normal(size=(60, 300))[patient] + rng.normal(size=(60, 300)), index)
    y = pd.Series(np.where(patient % 2, "case", "control"), index, name="status")
    X = X.add_prefix("g")
    return gj.Cohort(X, y, pd.DataFrame(columns, index), pd.DataFrame(index=X.columns))


def taken(cohort, **options):
    return gj.discover(cohort, **QUICK, **options).summary()["undeclared"]


@pytest.mark.parametrize("column", ["patient_id", "Donor", "mouse no", "origin"])
def test_a_column_that_ties_samples_becomes_the_group(column):
    cohort = patients(**{column: PATIENT})
    found = gj.discover(cohort, **QUICK)
    assert found.auc == gj.discover(cohort, groups=PATIENT, **QUICK).auc < 0.8
    assert repr(column) in repr(found).splitlines()[1]
    assert found.undeclared.notes[0] in gj.inspect(cohort).notes
    assert gj.discover(cohort, groups="none", **QUICK).auc > 0.9
    assert gj.evaluate(gj.SignatureClassifier(), cohort, repeats=1).auc == found.auc


@pytest.mark.parametrize(
    "form", ["{p}_{r}", "mouse{p}_rep{r}", "TCGA-AB-{p:04}-{r:02}A", "run{r}-K{p}", "x_{p}_y_{r}"]
)
def test_a_stem_of_the_names_becomes_the_group(form):
    cohort = patients(names=[form.format(p=row // 3, r=row % 3) for row in ROWS])
    found = gj.discover(cohort.X, cohort.y, **QUICK)
    assert found.summary()["undeclared"]["group"] == "sample names"
    assert found.summary()["n_groups"] == 20


def test_compare_finds_the_group_too():
    cohort = patients(patient=PATIENT, donor=PATIENT)
    found = gj.compare(GRID, cohort, repeats=1)
    assert (
        found.summary["auc"][0]
        == gj.compare(GRID, cohort, groups=PATIENT, repeats=1).summary["auc"][0]
    )
    assert "'donor' was taken as the group" in " ".join(found.headline)


def test_traits_and_spellings_of_the_label_change_nothing():
    plain = planted(n=60, genes=300)
    is_case = (plain.y == "case").to_numpy()
    sex, stage = ROWS // 2 % 2, np.where(is_case, ROWS // 2 % 4 + 1, 0)
    effects = np.random.default_rng(1).normal(size=(7, 300))
    plain = replace(plain, X=plain.X + effects[sex] + effects[2 + stage] * 0.7)
    columns = {
        "sex": sex,
        "stage": stage,
        "ward": ROWS // 5,
        "room": ROWS % 15,
        "age": 40 + ROWS % 23,
        "diagnosis": np.where(is_case, "AD", "CN"),
        "patient": np.where(is_case, "yes", "no"),
        "cohort": plain.y.str.upper().to_numpy(),
        "batch": ROWS // 20,
        "replicate": ROWS % 3,
    }
    found = gj.discover(replace(plain, samples=pd.DataFrame(columns, plain.X.index)), **QUICK)
    assert found.summary()["undeclared"] == {"group": None, "batch": None}
    assert found.auc == gj.discover(plain, **QUICK).auc


def test_one_donor_against_one_is_too_few(tmp_path):
    cohort = patients(ROWS // 30, donor=np.where(ROWS < 30, "D1", "D2"))
    gj.discover(cohort, repeats=1).save(tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["verdict"] == "too_few"
    assert (summary["auc"], summary["pooled_auc"], summary["genes"]) == (None, None, [])
    assert pd.read_csv(tmp_path / "out" / "ranking.csv")["q_value"].isna().all()
    assert not {"model.json", "folds.csv"} & {path.name for path in (tmp_path / "out").iterdir()}
    with pytest.raises(gj.InputError, match=r"too few.*groups='none'"):
        gj.compare(GRID, cohort)


def test_three_donors_against_three_get_three_folds_and_too_few():
    found = gj.discover(patients(ROWS // 10, donor=ROWS // 10), repeats=1)
    assert (found.verdict, len(found.evaluation.splits)) == ("too_few", 3)


def test_a_batch_is_taken_only_where_it_goes_with_the_class():
    cohort = patients(ROWS)
    leaning = np.where(ROWS < 50, ROWS % 2, 1 - ROWS % 2)
    cohort = replace(cohort, X=cohort.X + np.outer(leaning, np.linspace(-3, 3, 300)))

    def having(**columns):
        return replace(cohort, samples=pd.DataFrame(columns, cohort.X.index))

    found = gj.discover(having(seq_run=leaning, plate=ROWS // 30), **QUICK)
    assert found.auc == gj.discover(cohort, batch=leaning, **QUICK).auc < 0.7
    assert taken(having(seq_run=leaning), batch="none")["batch"] is None
    assert taken(having(smoker=leaning))["batch"] is None
    assert gj.discover(having(batch=ROWS % 2), **QUICK).verdict == "confounded"


def test_a_patient_on_both_sides_of_a_split_is_refused():
    cohort = patients(patient=PATIENT, donor=PATIENT, split=np.where(ROWS % 3, "train", "test"))
    with pytest.raises(gj.InputError, match=r"both the training and the test.*groups='none'"):
        gj.discover(cohort, split="split", **QUICK)


def test_a_patient_with_one_sample_on_each_side_of_a_split_is_refused():
    cohort = patients(patient=ROWS // 2, donor=ROWS // 2, split=np.where(ROWS % 2, "train", "test"))
    with pytest.raises(gj.InputError, match="both the training and the test"):
        gj.discover(cohort, split="split", **QUICK)


def test_the_test_rows_of_a_split_do_not_shape_the_model():
    is_test, plate = ROWS >= 36, ROWS // 2 % 2
    cohort = patients(patient=ROWS, split=np.where(is_test, "test", "train"))
    models = []
    # The plate follows the class in the test rows of the second study, and nowhere else.
    for plates in plate, np.where(is_test, 2 + ROWS % 2, plate):
        study = replace(cohort, samples=cohort.samples.assign(plate=plates))
        models.append(gj.discover(study, split="split", **QUICK).model.to_json())
    assert study_with_undeclared(study, None, None, None)[1].batch.column == "plate"
    assert models[0] == models[1]


def test_two_crossed_batch_columns_are_carried_to_a_test_set():
    rng = np.random.default_rng(0)
    site, plate = (np.where(rng.random(400) < 0.25, 1, 0) ^ np.arange(400) % 2 for _ in range(2))
    cohort = planted(400)
    cohort = replace(cohort, samples=pd.DataFrame({"site": site, "plate": plate}, cohort.X.index))
    found = study_with_undeclared(cohort, None, None, None)[1]
    assert sorted(found.batch.column.split(" + ")) == ["plate", "site"]
    other = replace(cohort, samples=cohort.samples[::-1].set_axis(cohort.X.index))
    assert found.applied(other).batch.tolist() == found.batch.batches.tolist()[::-1]


def test_the_command_says_so_first_and_can_decline(tmp_path):
    cohort = patients(donor=[f"P{number}" for number in PATIENT])
    cohort.samples.join(cohort.y).join(cohort.X).to_csv(tmp_path / "m.csv", index_label="sample")
    words = ["discover", str(tmp_path / "m.csv"), "--label", "status", "--permutations", "0"]
    words += ["--repeats", "1", "-o", str(tmp_path / "out")]
    assert "'donor' was taken" in CliRunner().invoke(app, words).stdout.splitlines()[1]
    declined = CliRunner().invoke(app, [*words, "--force", "--group", "none"])
    assert declined.exit_code == 0
    assert "was taken as the group" not in declined.stdout


LEANING = np.where(ROWS < 50, ROWS % 2, 1 - ROWS % 2)


def found_in(cohort):
    return study_with_undeclared(cohort, None, None, None)[1].to_dict()


@pytest.mark.parametrize(
    "name", ["batch_rna", "Batch.2", "batch1", "rna_plate", "hospital", "site"]
)
def test_a_batch_is_known_by_a_word_of_its_name(name):
    assert found_in(patients(ROWS, **{name: LEANING}))["batch"] == name


def test_a_batch_in_the_names_in_a_covariate_or_in_two_columns_is_found():
    names = [f"batch{own}_S{row}" for row, own in enumerate(LEANING)]
    assert found_in(patients(ROWS, names)) == {"group": None, "batch": "sample names"}
    assert taken(patients(ROWS, site=LEANING), covariates="site")["batch"] == "site"
    crossed = found_in(patients(ROWS, site=LEANING, plate=LEANING[::-1]))["batch"]
    assert set(crossed.split(" + ")) == {"site", "plate"}


@pytest.mark.parametrize(
    ("name", "patient"),
    [
        ("orig.ident", ROWS // 30),
        ("tissue_donor", PATIENT),
        ("patient_label", PATIENT),
        ("study_id", PATIENT),
    ],
)
def test_patients_under_other_names_are_a_group_and_no_batch(name, patient):
    assert found_in(patients(patient, **{name: patient})) == {"group": name, "batch": None}


@pytest.mark.parametrize(
    "column",
    [
        {"cohort": ROWS % 2},
        {"mouse": ROWS // 2},
        {"patient_id": np.where(ROWS % 2, ROWS.astype(str), "unknown")},
    ],
)
def test_numbers_within_a_class_and_placeholders_tie_nothing(column):
    assert found_in(patients(ROWS, **column)) == {"group": None, "batch": None}


def test_a_test_set_of_the_training_patients_is_refused_by_their_stems():
    train, test = (patients(names=[f"patient{r // 3}_{x}{r % 3}" for r in ROWS]) for x in "ab")
    with pytest.raises(gj.InputError, match="both the training and the test"):
        gj.discover(train, test_set=test, **QUICK)


def shuffled_names():
    return [f"S{n}" for n in np.random.default_rng(1).permutation(60)]


def test_repeated_donors_that_nothing_names_are_found_by_their_values():
    cohort = patients(names=shuffled_names())
    found = gj.discover(cohort, **QUICK)
    assert found.summary()["undeclared"]["group"] == "likeness"
    assert found.auc == gj.discover(cohort, groups=PATIENT, **QUICK).auc < 0.8
    # Another cohort may use the same names for other samples.
    assert found.undeclared.applied(replace(cohort, X=cohort.X + 1)).groups is None
    with pytest.raises(gj.InputError, match="Likeness of the samples"):
        gj.discover(cohort, split=np.where(ROWS % 3, "train", "test"), **QUICK)


def test_a_stray_run_joins_its_donor():
    rng, donor = np.random.default_rng(0), np.arange(45) // 3
    X = rng.normal(size=(15, 400))[donor] + 0.7 * rng.normal(size=(45, 400))
    X[::9] += 3.5 * rng.normal(size=(5, 400))
    groups = study_with_undeclared(X, donor % 2, None, None)[0].groups
    assert np.array_equal(groups[:, None] == groups, donor[:, None] == donor)


@pytest.mark.parametrize("dimension", [1, 2, 5, 300])
def test_chance_neighbours_are_no_group(dimension):
    rng = np.random.default_rng(dimension)
    for n in 40, 60, 200:
        X = rng.normal(size=(n, dimension)) @ rng.normal(size=(dimension, 100))
        X += 0.3 * rng.normal(size=X.shape)
        assert study_with_undeclared(X, np.arange(n) % 2, None, None)[1].group is None


def test_a_stem_is_found_in_a_title_and_deep_in_a_name():
    titles = [f"D:\\MS\\2024_T2_CSF_dia_K{row // 3}_V{row % 3}_{4100 + row}.d" for row in ROWS]
    assert found_in(patients(names=titles))["group"] == "sample names"
    cohort = patients(title=titles)
    found = study_with_undeclared(cohort, None, None, None)[1]
    assert found.applied(cohort).groups.tolist() == [f"K{patient}" for patient in PATIENT]


def test_an_id_goes_before_a_measurement_of_the_patient():
    cohort = patients(bmi=20.5 + PATIENT % 18, biobank=PATIENT)
    assert found_in(cohort)["group"] == "biobank"


def test_individuals_that_differ_by_a_last_letter_are_paired():
    named = [f"03-{row // 2}{'AB'[row % 2]}" for row in ROWS]
    cohort = patients(patient=ROWS, Individual=named)
    group = study_with_undeclared(cohort, None, None, None)[1].group
    assert group.codes.tolist() == (ROWS // 2).tolist()

import numpy as np
import pandas as pd
import pytest
from reference import dataset, shared
from replicated import replicated, sets_of
from sklearn import datasets

from genejury.design.duplicates import find_duplicates
from genejury.preprocess.sketch import draw_sketch


def found(values, **options):
    return [rows.tolist() for rows in find_duplicates(values, **options)]


@pytest.mark.parametrize(
    "design",
    [
        {"times": 2},
        {"times": 3, "noise": 0.5},
        {"times": 5},
        {"times": [3, 2, 4] + [1] * 27},
        {"times": [1, 2, 3] * 10},
        {"patients": 8, "times": 2},
        {"patients": 6, "noise": 0.1},
        {"patients": 150, "times": 2},
        {"noise": 0.0},
        {"genes": 60, "noise": 0.2},
        {"form": "counts", "genes": 4000},
        {"form": "intensities"},
        {"form": "codes"},
        {"gaps": 0.3},
        {"signal": 10},
        {"signal": 3, "gaps": 0.2},
        {"batches": 3, "batch_effect": 2},
    ],
    ids=str,
)
def test_technical_replicates_are_found_and_nothing_else(design):
    values, patient, _ = replicated(**design)
    assert found(values) == sets_of(patient)


def test_genes_seen_only_in_one_patient_do_not_part_its_copies():
    values, patient, _ = replicated(patients=10, times=2, noise=0.1)
    values[:, :400][patient[:, None] != np.arange(400) % 10] = np.nan
    assert found(values) == sets_of(patient)


def test_declared_batches_show_copies_across_many_of_them():
    values, patient, batch = replicated(patients=80, times=2, batches=16, batch_effect=1.5)
    assert found(values) != sets_of(patient)
    assert found(values, batch=batch) == sets_of(patient)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"signal": 30},
        {"patients": 4, "signal": 5},
        {"patients": 6, "signal": 10},
        {"patients": 12, "classes": 4, "signal": 5},
        {"patients": 50, "classes": 10, "signal": 5},
        {"batches": 10, "batch_effect": 4},
        {"batches": 3, "batch_effect": 3, "signal": 3},
        {"patients": 300, "genes": 20},
        {"patients": 300, "genes": 24, "gaps": 0.3},
        {"patients": 500, "genes": 8, "form": "codes"},
        {"patients": 500, "genes": 20, "form": "codes"},
        {"patients": 300, "genes": 60, "form": "mutations"},
    ],
    ids=str,
)
def test_classes_batches_small_panels_and_codes_are_not_copies(design):
    for seed in range(5):
        assert found(replicated(seed, **{"patients": 60, "times": 1, **design})[0]) == []


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer"])
def test_low_dimensional_tables_have_no_copies(name):
    assert found(getattr(datasets, f"load_{name}")().data) == []


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_chance_neighbours_in_few_dimensions_are_not_copies(dimension):
    rng = np.random.default_rng(dimension)
    points = rng.normal(size=(100, dimension))
    assert found(points.round(1)) == []
    assert found(points @ rng.normal(size=(dimension, 200))) == []


@pytest.mark.parametrize(
    "design", [{}, {"gaps": 0.2}, {"form": "mutations", "genes": 6000}], ids=str
)
def test_exact_copies_count_however_many(design):
    values = replicated(times=1, **design)[0]
    rows = np.r_[np.arange(30), [7] * 14, 3]
    assert found(values[rows]) == sets_of(rows)


def test_an_exact_copy_counts_in_a_small_panel_of_fine_measurements():
    wine = datasets.load_wine().data
    assert found(np.vstack([wine, wine[40]])) == [[40, 178]]


def test_tiny_constant_and_empty_samples_are_handled():
    values = replicated(times=1)[0]
    assert found(values[[0, 1, 0, 1]]) == [[0, 2], [1, 3]]
    assert found(values[:1]) == found(values[:3]) == found(np.ones((9, 50))) == []
    assert found(np.full((9, 50), np.nan)) == []
    values[:2], values[2:4] = 0, np.nan
    assert found(values) == []


def test_huge_values_do_not_hide_copies():
    values, patient, _ = replicated(times=2)
    values[0, :5] = 1e30
    assert found(values.astype(np.float32)) == sets_of(patient)


@pytest.mark.parametrize("form", ["logs", "counts", "codes", "mutations"])
def test_the_order_of_columns_changes_nothing(form):
    values = replicated(genes=3000, form=form, gaps=0.05)[0]
    shuffled = values[:, np.random.default_rng(1).permutation(3000)].copy()
    np.testing.assert_array_equal(draw_sketch(values).scaled, draw_sketch(shuffled).scaled)


def test_biological_replicates_stay_apart():
    yeast = pd.read_csv(shared("data/formats/featurecounts.txt"), sep="\t", comment="#")
    human = pd.read_csv(shared("data/formats/SRP029880.raw_counts.tsv"), sep="\t")
    assert found(yeast.iloc[:, 6:].to_numpy(float).T) == []
    assert found(human.drop(columns="width").to_numpy(float).T) == []


def test_a_real_study_gives_its_planted_copy_alone():
    values = dataset("proteomics_alzheimer")[0]
    again = 3 * values[5] * np.random.default_rng(0).lognormal(0, 0.1, values.shape[1])
    assert found(np.vstack([values, again])) == [[5, 197]]

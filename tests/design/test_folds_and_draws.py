"""Folds are stratified, draws are fair, and both keep groups whole."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import make_pipeline

from genejury.design.folds import assign_folds, inner_folds
from genejury.resampling.draws import as_seed, bootstrap, draw_rows, seeded_clone
from genejury.resampling.study import as_study


@pytest.mark.parametrize("seed", range(30))
def test_folds_keep_groups_whole_and_hold_every_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(25, size=60)
    labels = rng.integers(3, size=60) if seed % 2 else groups % 3
    folds = assign_folds(labels, 4, rng, groups)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(set(labels[folds == fold]) == {0, 1, 2} for fold in range(4))


def test_classes_and_batches_are_spread_evenly():
    rng = np.random.default_rng(0)
    labels, batch = rng.integers(2, size=83), rng.integers(3, size=83)
    table = np.zeros((5, 2, 3))
    np.add.at(table, (assign_folds(labels, 5, rng, batch=batch), labels, batch), 1)
    for counts in (table, table.sum(axis=2), table.sum(axis=(1, 2))):
        assert np.ptp(counts, axis=0).max() <= 1


def test_a_small_class_gets_fewer_inner_folds_or_none():
    rng, labels = np.random.default_rng(0), np.array([0] * 10 + [2] * 3)
    assert set(inner_folds(labels, 5, rng)) == {0, 1, 2}
    assert inner_folds(labels, 5, rng, groups=np.minimum(np.arange(13), 10)) is None


def test_rows_are_drawn_by_their_weights():
    rng, rows, weights = np.random.default_rng(0), np.array([7, 2, 5, 3]), np.array([0, 1, 2, 5.0])
    drawn = np.concatenate(draw_rows(rows, None, rng, 1000, weights))
    assert_allclose(np.bincount(drawn, minlength=8)[rows] / 4000, weights / 8, rtol=0.1)


def test_groups_are_drawn_whole_by_their_mean_weight():
    rng, groups, weights = np.random.default_rng(0), np.array([4, 1, 4]), np.array([1, 2, 3.0])
    draws = draw_rows(np.arange(3), groups, rng, 1000, weights)
    counts = np.array([np.bincount(rows, minlength=3) for rows in draws])
    assert_array_equal(counts[:, 0], counts[:, 2])
    assert_allclose(counts.mean(axis=0), 1, rtol=0.1)


def test_bags_differ_and_stay_inside_their_training_set():
    trainings = [np.arange(10), np.arange(29, 9, -1)]
    bags = bootstrap(as_study(np.eye(30), np.arange(30) % 2).resamples(trainings), 4, 0)
    assert len({tuple(rows) for rows in bags.rows}) == 8
    for index, rows in enumerate(bags.rows):
        assert set(rows) < set(trainings[index // 4])
        assert len(rows) == len(trainings[index // 4])


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_a_new_but_repeatable_seed(kind):
    generator = kind(0)
    assert as_seed(kind(0)) == as_seed(generator) != as_seed(generator)


def test_only_unset_seeds_are_set_at_any_depth():
    unseeded, seeded = RandomForestClassifier(), RandomForestClassifier(random_state=3)
    copy = seeded_clone(make_pipeline(SelectFromModel(unseeded), seeded), 7)
    assert [copy[0].estimator.random_state, copy[1].random_state] == [7, 3]
    assert unseeded.random_state is None

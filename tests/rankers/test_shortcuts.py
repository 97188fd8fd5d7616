"""The engine's shortcuts change no result."""

import numpy as np
import oracles
import pytest
from scipy.stats import rankdata

import genejury as gj


@pytest.mark.parametrize(("n_classes", "most"), [(2, 2), (2, 60), (3, 3), (9, 9)])
def test_cuts_at_class_boundaries_are_the_best_of_all_cuts(n_classes, most):
    rng = np.random.default_rng(n_classes)
    y = np.arange(45) % n_classes
    X = np.round((rng.normal(size=(45, 8)) + y[:, None]) * np.geomspace(0.3, 30, 8))
    X[rng.random(X.shape) < 0.05] = np.nan
    counts = rng.integers(most + 1, size=(70, 45))
    scores = gj.score_genes(X, y, counts=counts)
    for bag in (0, 34, 69):
        rows = np.repeat(np.arange(45), counts[bag])
        expected = [oracles.info_gain(gene, y[rows]) for gene in X[rows].T]
        assert max(expected) > 0
        np.testing.assert_allclose(scores[bag], expected, atol=1e-10)


@pytest.mark.parametrize("centre", [1.0, -1.0, 0.0, 1e300])
def test_values_that_differ_in_their_last_bits_are_told_apart(centre):
    rng = np.random.default_rng(0)
    steps, y = rng.integers(-9, 10, size=(40, 6)), np.arange(40) % 2
    X = centre + steps * abs(np.spacing(centre))
    X[::3] = np.where(X[::3] == 0, -0.0, X[::3])
    expected = gj.score_genes(rankdata(X, axis=0), y, "roc")
    np.testing.assert_array_equal(gj.score_genes(X, y, "roc"), expected)


@pytest.mark.parametrize("ranker", ["anova", "signal_to_noise", "moderated_t", "relieff", "chi2"])
@pytest.mark.parametrize("n_resamples", [1, 5])
def test_a_gene_scores_the_same_bits_in_any_place_and_beside_gaps(ranker, n_resamples):
    X, y = oracles.made_up(30, 4501)
    places = [0, 7, 511, 2047, 2048, 4499, 4500]
    X[:, places], X[::4, 2049] = X[:, [0]], np.nan
    scores = gj.score_genes(X, y, ranker, counts=oracles.bags(n_resamples, 30))[:, places]
    assert (scores == scores[:, :1]).all()


@pytest.mark.parametrize("ranker", ["roc", "info_gain"])
def test_ties_settled_among_the_top_genes_alone_give_the_whole_rankings_head(ranker):
    X, y = oracles.made_up(10, 3000, shift=0)
    ranks = gj.rank_genes(X, y, ranker)
    scores = np.sort(gj.score_genes(X, y, ranker))
    assert np.isclose(scores[-10], scores[-11])
    chosen = gj.SelectClassifier(ranker, 10).fit(X, y).get_support(indices=True)
    assert set(chosen) == set(np.argsort(ranks)[:10])

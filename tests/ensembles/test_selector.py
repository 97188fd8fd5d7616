"""EnsembleSelector is its rankings, merged and cut."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles import made_up, named
from scipy.stats import gmean, rankdata

import genejury as gj
from genejury.consensus.aggregate import AGGREGATORS
from genejury.rankers.moments import inverse_fisher
from genejury.resampling.draws import bootstrap
from genejury.resampling.study import as_study

PLAIN = {"min": np.min, "median": np.median, "mean": np.mean, "geomean": gmean}


@pytest.mark.parametrize("aggregator", PLAIN)
@pytest.mark.parametrize(("n_resamples", "n_genes"), [(0, 30), (5, 30), (65, 8300)])
def test_the_ranking_is_the_merged_ranks_with_ties_parted_by_the_mean(
    aggregator, n_resamples, n_genes
):
    X, y = made_up(16, n_genes)
    counts = bootstrap(as_study(X, y).resamples(), n_resamples, 3).counts if n_resamples else None
    rankers = ["roc", "chi2"] if n_genes == 30 else ["anova"]
    lists = np.vstack([gj.rank_genes(X, y, ranker, counts=counts) for ranker in rankers])
    merged = rankdata(np.log(PLAIN[aggregator](lists, axis=0)).round(10))
    expected = rankdata(merged * 2 * n_genes + rankdata(lists.sum(axis=0)))
    selector = gj.EnsembleSelector(rankers, aggregator, 7, n_resamples, random_state=3).fit(X, y)
    assert_array_equal(selector.ranking_, expected)
    assert_array_equal(selector.selected_, np.argsort(expected, kind="stable")[:7])


@pytest.mark.parametrize("rule", [gj.FisherSize(), gj.FisherSize(0.5, 3), gj.FisherBlockSize()])
def test_a_size_rule_reads_the_fisher_ratios_in_merged_order(rule):
    X, y = made_up(40, 60)
    selector = gj.EnsembleSelector(size=rule).fit(X, y)
    order = np.argsort(selector.ranking_, kind="stable")
    size = rule.choose(inverse_fisher(as_study(X, y).resamples())[0, order])
    assert_array_equal(selector.selected_, order[:size])


@pytest.mark.parametrize("aggregator", AGGREGATORS)
@pytest.mark.parametrize("n_resamples", [0, 3])
def test_empty_genes_are_chosen_last_and_column_order_changes_nothing(aggregator, n_resamples):
    X, y = made_up(30, 40)
    X[:, 30:35], X[:, 35:], X[:, 20] = 1.0, np.nan, X[:, 1]
    frame = named(X)
    selector = gj.EnsembleSelector(
        aggregator=aggregator, size=30, n_resamples=n_resamples, random_state=0
    )
    genes = selector.fit(frame, y).genes_.tolist()
    assert selector.fit(frame.sample(frac=1, axis=1, random_state=0), y).genes_.tolist() == genes
    assert sorted(genes) == frame.columns[:30].tolist()


def test_a_bag_of_one_class_puts_no_gene_first():
    X, y = made_up(20, 30)[0], np.arange(20) < 2
    X[:, 25] = 50 * y + 0.01 * X[:, 25]
    selector = gj.EnsembleSelector("relieff", "min", n_resamples=40, random_state=0).fit(X, y)
    bags = bootstrap(as_study(X, y).resamples(), 40, 0).counts
    mixed = bags[bags[:, :2].any(axis=1)]
    best = gj.rank_genes(X, y, "relieff", counts=mixed).min(axis=0)
    assert len(mixed) < 40
    assert (np.diff(best[np.argsort(selector.ranking_)]) >= 0).all()


def test_memory_does_not_grow_with_the_resamples():
    X, y = made_up(12, 8300)
    peaks = []
    for n_resamples in (1, 128, 384):
        tracemalloc.start()
        gj.EnsembleSelector("anova", n_resamples=n_resamples, random_state=0, n_jobs=1).fit(X, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_mrmr_picks_as_many_genes_as_are_kept():
    X, y = made_up(30, 40)
    shallow, deep = (gj.EnsembleSelector(gj.MRMR(d), size=20).fit(X, y) for d in (2, None))
    assert_array_equal(shallow.selected_, deep.selected_)

import math
from fractions import Fraction

import numpy as np
import pytest
from reference import reference_json, reference_table
from scipy.stats import beta, rankdata

from genejury import InputError, aggregate_ranks
from genejury.consensus.aggregate import AGGREGATORS, consensus_keys

CASES = reference_json("rank_aggregation.json")
R_NAMES = {"geomean": "geom.mean", "rra": "RRA", "stuart": "stuart_rational"}
R_METHODS = ["min", "median", "mean", "geomean", "stuart", "rra"]


def rank_table(case):
    ranks = np.full((len(case["rankings"]), len(case["items"])), np.nan)
    for row, names in zip(ranks, case["rankings"], strict=True):
        row[[case["items"].index(name) for name in names]] = np.arange(1, len(names) + 1)
    return ranks


def noisy_ranks(lists, genes, noise, seed=0):
    rng = np.random.default_rng(seed)
    return rankdata(np.linspace(0, 1, genes) + noise * rng.normal(size=(lists, genes)), axis=1)


def exact_log_stuart(ranks, total):
    """Stuart's alternating sum in whole numbers, where it loses nothing."""
    descending = sorted(map(int, ranks), reverse=True)
    volumes = [1]
    for k, rank in enumerate(descending, start=1):
        terms = (math.comb(k, i) * volumes[k - i] * (-rank) ** i for i in range(1, k + 1))
        volumes.append(-sum(terms))
    return math.log(volumes[-1]) - len(ranks) * math.log(total)


@pytest.mark.parametrize("method", R_METHODS)
@pytest.mark.parametrize("name", CASES)
def test_scores_match_robustrankaggreg(name, method):
    case = CASES[name]
    scores = aggregate_ranks(rank_table(case), method, case["N"], full=case["full"])
    np.testing.assert_allclose(scores, case["scores"][R_NAMES.get(method, method)], rtol=1e-10)


@pytest.mark.parametrize("method", R_METHODS)
def test_scores_match_robustrankaggreg_on_colon(method):
    table = reference_table("rank_aggregation_colon.csv")
    expected = table[method if method in table else R_NAMES[method]]
    scores = aggregate_ranks(table.filter(like="_rank").T, method)
    np.testing.assert_allclose(scores, expected, rtol=1e-9)


def test_rra_orders_genes_beyond_its_cap():
    ranks = noisy_ranks(4, 500, noise=1)
    k = np.arange(1, 5)[:, None]
    rho = beta.cdf(np.sort(ranks, axis=0) / 500, k, 5 - k).min(axis=0)
    scores = aggregate_ranks(ranks, "rra")
    assert (4 * rho > 1).sum() > 100
    assert scores.max() <= 1
    np.testing.assert_array_equal(rankdata(scores), rankdata(np.log(rho).round(11)))


@pytest.mark.parametrize(
    ("lists", "noise", "step"), [(7, 1, 1), (60, 0.3, 3), (200, 0.02, 13), (200, 9, 13)]
)
def test_stuart_equals_whole_number_arithmetic(lists, noise, step):
    ranks = noisy_ranks(lists, 40, noise)
    expected = [exact_log_stuart(column, 40) for column in ranks.T[::step]]
    np.testing.assert_allclose(consensus_keys(ranks, "stuart")[0][::step], expected, atol=1e-10)


@pytest.mark.parametrize("split", [0, 1, 500, 999])
def test_stuart_is_accurate_for_a_thousand_lists(split):
    """With `split` ranks of 1 and the rest 900 of 1,000, the answer is a binomial sum."""
    ranks = np.full((1000, 1), 900.0)
    ranks[:split] = 1
    ways = sum(math.comb(1000, i) * 899 ** (1000 - i) for i in range(split, 1001))
    padded = np.hstack([ranks, np.full((1000, 999), 1000.0)])
    expected = math.log(ways) - 1000 * math.log(1000)
    assert consensus_keys(padded, "stuart")[0][0] == pytest.approx(expected, abs=1e-9)


def test_rra_is_accurate_for_a_thousand_lists():
    ranks = noisy_ranks(1000, 30, noise=3)
    k = np.arange(1, 1001)[:, None]
    rho = beta.cdf(np.sort(ranks, axis=0) / 30, k, 1001 - k).min(axis=0)
    np.testing.assert_allclose(aggregate_ranks(ranks, "rra"), np.minimum(1, 1000 * rho), rtol=1e-9)
    assert aggregate_ranks([[1, 2]] * 40, "rra")[0] == pytest.approx(Fraction(40, 2**40))


@pytest.mark.parametrize("method", R_METHODS)
def test_a_thousand_agreeing_lists_keep_their_order(method):
    ranks = np.tile(np.arange(1.0, 31), (1000, 1))
    assert (np.diff(aggregate_ranks(ranks, method)) > 0).all()
    assert (np.diff(consensus_keys(ranks, method)[0]) > 0).all()


@pytest.mark.parametrize("method", AGGREGATORS)
def test_keys_ignore_the_order_of_genes(method):
    ranks = rankdata(noisy_ranks(5, 80, noise=0.4) // 3, axis=1)
    columns = np.random.default_rng(1).permutation(80)
    shuffled = consensus_keys(ranks[:, columns], method)
    np.testing.assert_array_equal(shuffled, np.array(consensus_keys(ranks, method))[:, columns])


def test_equal_products_tie_and_the_mean_rank_parts_them():
    key, tie_key = consensus_keys(np.array([[1, 2, 3, 4, 5, 6], [6, 3, 1, 2, 4, 5]]), "geomean")
    assert key[0] == key[1]
    assert tie_key[1] < tie_key[0]


@pytest.mark.parametrize(
    ("ranks", "options", "message"),
    [
        ([[0, 1, 2]], {}, "count from 1"),
        ([[1, 2, 9]], {}, "rank 9, outside 1 to 3"),
        ([[1, 2, np.inf]], {}, "rank inf"),
        ([1, 2, 3], {}, "one row for each list"),
        ([["TP53", "MYC"]], {}, "table of numbers"),
        ([[1, 2, 3]], {"n_genes": 2}, "more than the 2"),
        ([[1, 2, 3]], {"n_genes": 5, "full": True}, "Leave out n_genes"),
        ([[1, 2, 3]], {"method": "stewart"}, "Did you mean 'stuart'"),
    ],
)
def test_bad_ranks_are_refused(ranks, options, message):
    with pytest.raises(InputError, match=message):
        aggregate_ranks(ranks, **options)

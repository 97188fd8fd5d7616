"""The rankers of continuous and survival outcomes, against SciPy and R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import bags, written_out
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_regression
from survival_cases import EVENT, GENES, GOLDEN, TIME, records, simulated

import genejury as gj
from genejury.metrics.survival import null_residuals
from genejury.rankers.ranking import EFFECT_SIZES
from genejury.resampling.study import as_study
from genejury.workflows.rank import ranking_table

SCIPY = {"correlation": stats.pearsonr, "spearman": stats.spearmanr}
CASES = [("continuous", name) for name in SCIPY] + [("survival", name) for name in (*SCIPY, "cox")]


def awkward(kind):
    """Ties in the genes and the outcome; missing values in some genes; a constant gene."""
    X, y = simulated(kind, 45, 14)
    X = X.round(1)
    X[:, :7][np.random.default_rng(1).random((45, 7)) < 0.15] = np.nan
    X[:, 13] = 0.1
    return X, y


@pytest.mark.parametrize("ranker", SCIPY)
@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_correlations_equal_scipy_on_the_samples_that_have_the_gene(kind, ranker):
    X, y = awkward(kind)
    target = y
    if kind == "survival":
        target = null_residuals(y["time"], y["event"], np.ones((1, len(y)), int))[0]
    present = ~np.isnan(X)
    expected = [SCIPY[ranker](X[own, g], target[own])[0] for g, own in enumerate(present.T[:13])]
    assert_allclose(gj.score_genes(X, y, ranker), np.abs([*expected, 0]), rtol=1e-10)


def test_cox_is_the_default_for_survival_and_equals_r():
    expected = [fit["score_chisq"] for fit in GOLDEN["per_gene"]["efron"].values()]
    for y in (records(EVENT, TIME), pd.DataFrame({"time": TIME, "event": EVENT})):
        assert_allclose(gj.score_genes(GENES, y) ** 2, expected, rtol=1e-8)


@pytest.mark.parametrize(("kind", "ranker"), CASES)
def test_bags_under_permuted_labels_are_their_rows_written_out(kind, ranker):
    X, y = awkward(kind)
    counts = bags(35, len(y))
    labels = y[np.random.default_rng(0).permuted(np.tile(np.arange(len(y)), (35, 1)), axis=1)]
    scores, ranks = (f(X, labels, ranker, counts=counts) for f in (gj.score_genes, gj.rank_genes))
    for index in (0, 1, 17, 34):
        alone = written_out(X, labels[index], counts[index])
        assert_allclose(scores[index], gj.score_genes(*alone, ranker), rtol=1e-10, atol=1e-13)
        assert_array_equal(ranks[index], gj.rank_genes(*alone, ranker))
    unseen, own = counts[0] == 0, labels[0].copy()
    X[unseen], own[unseen] = 1e30, np.zeros(1, own.dtype)
    assert_allclose(gj.score_genes(X, own, ranker, counts=counts[0]), scores[0], rtol=1e-12)


@pytest.mark.parametrize("ranker", SCIPY)
def test_a_gene_measured_in_two_samples_does_not_win(ranker):
    X, y = simulated("continuous", 60, 5)
    X[2:, 4] = np.nan
    assert gj.score_genes(X, y, ranker)[4] == pytest.approx((2 / 60) ** 0.5)


@pytest.mark.parametrize("ranker", SCIPY)
def test_grades_are_numbers_to_a_correlation(ranker):
    X, grades = simulated("continuous", 30, 4)[0], np.arange(30) % 3 + 1
    expected = np.abs([SCIPY[ranker](gene, grades)[0] for gene in X.T])
    assert_allclose(gj.score_genes(X, grades, ranker), expected)
    assert_array_equal(
        gj.EnsembleSelector([ranker]).fit(X, grades).ranking_, stats.rankdata(-expected)
    )


def test_the_effect_size_is_that_of_a_regression_of_normal_scores():
    X, y = simulated("continuous", 40, 6)
    scores = stats.norm.ppf((stats.rankdata(y) - 0.5) / 40)
    inverse = EFFECT_SIZES["continuous"].inverse(as_study(X, y).resamples())[0]
    assert_allclose(38 / inverse, f_regression(X, scores)[0])


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_the_effect_size_orders_tied_genes(kind):
    X, y = simulated(kind, 80, 10)
    X[:, 5] = 1.0
    ranks = gj.rank_genes(X, y, lambda X, y: np.ones(X.shape[1]))
    assert (set(ranks[:2]), ranks[5]) == ({1, 2}, 10)


def test_a_users_ranker_gets_the_outcome_itself():
    X, y = simulated("continuous", 40, 6)
    for ranker in (f_regression, SelectKBest(f_regression, k=2)):
        assert_allclose(gj.score_genes(X, y, ranker), f_regression(X, y)[0])
    X, y = simulated("survival", 40, 6)
    assert_allclose(gj.score_genes(X, y, lambda X, y: y["time"] @ X**2), y["time"] @ X**2)


@pytest.mark.parametrize(
    ("kind", "columns", "rankers"),
    [
        ("continuous", {"outcome": "amount"}, ["correlation", "spearman"]),
        ("survival", {"time": "time", "event": "event"}, ["cox", "correlation", "spearman"]),
    ],
)
def test_the_ranking_table_merges_the_rankers_of_the_outcome(kind, columns, rankers, tmp_path):
    X, y = simulated(kind, 80, 30)
    outcome = pd.DataFrame(y if y.dtype.names else {"amount": y})
    table = pd.DataFrame(X).add_prefix("g").join(outcome).assign(site=["a", "b"] * 40)
    table.rename("s{}".format).to_csv(tmp_path / "data.csv", index_label="sample")
    cohort = gj.read(tmp_path / "data.csv", batch="site", **columns)
    ranking = ranking_table(cohort, n_resamples=3, prepare=True)[0]
    assert list(ranking.filter(like="_score")) == [f"{name}_score" for name in rankers]
    assert set(ranking["gene"][:2]) == {"g0", "g1"}


def test_depth_does_not_decide_the_ranks_of_counts_unless_asked():
    rng = np.random.default_rng(0)
    age, levels = rng.normal(size=30), rng.lognormal(4, 1.5, 200)
    means = np.exp(age)[:, None] * levels
    means[:, levels.argmax()] = 2000  # steady in reads, so its share falls with age
    table = pd.DataFrame(rng.poisson(means)).add_prefix("g").assign(age=age).rename("s{}".format)
    cohort, wanted = gj.read(table, outcome="age"), f"g{levels.argmax()}"
    assert ranking_table(cohort)[0]["gene"][0] == wanted
    assert ranking_table(cohort, prepare=False)[0]["gene"].iloc[-1] == wanted

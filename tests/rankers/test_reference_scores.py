"""Each ranker against an outside program or a plain version of its definition."""

from fractions import Fraction

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import dataset, reference_json, reference_table
from scipy.stats import f_oneway
from sklearn.metrics import roc_auc_score

import genejury as gj
from genejury.rankers.cuts import discretise
from genejury.rankers.moments import inverse_fisher
from genejury.resampling.study import as_study

WEKA_SETS = ["edge2", "edge3", "wine", "digits300", "colon"]
WEKA_NAMES = {
    "info_gain": "info_gain",
    "gain_ratio": "gain_ratio",
    "symmetric_uncertainty": "symmetrical_uncert",
    "chi2": "chi_squared",
    "relieff": "relieff",
}


def picks(X, y, ranker):
    return np.argsort(gj.rank_genes(X, y, ranker), kind="stable")[: ranker.depth].tolist()


@pytest.mark.parametrize("data", WEKA_SETS)
@pytest.mark.parametrize("ranker", WEKA_NAMES)
def test_scores_are_wekas(ranker, data):
    expected = reference_table(f"weka_scores_{data}.csv")[WEKA_NAMES[ranker]]
    neighbours_tie = (ranker, data) == ("relieff", "digits300")
    tolerance = 1e-3 if neighbours_tie else 1e-10
    assert_allclose(gj.score_genes(*dataset(data), ranker), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("data", WEKA_SETS)
def test_cut_points_are_wekas(data):
    file = "weka_cutpoints.json" if data == "colon" else "weka_cutpoints_small.json"
    expected = reference_json(file)[data]["better_encoding"]
    X, y = dataset(data)
    for column, bins in enumerate(discretise(as_study(X, y).resamples(), 0)):
        gene = X[:, column]
        cuts = [(gene[bins == b].max() + gene[bins == b + 1].min()) / 2 for b in range(bins.max())]
        assert_allclose(cuts, expected.get(str(column), []), rtol=1e-12)
        assert_array_equal(bins < 0, np.isnan(gene))


@pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0), (2, 0.15), (4, 0), (3, 0.15)])
def test_information_gain_of_bags_follows_the_definition(n_classes, gaps):
    X, y = oracles.made_up(40, 12, n_classes, gaps=gaps)
    counts = oracles.bags(4, 40)
    for scores, row in zip(gj.score_genes(X, y, "info_gain", counts=counts), counts, strict=True):
        values, labels = oracles.written_out(X, y, row)
        assert_allclose(scores, [oracles.info_gain(gene, labels) for gene in values.T], atol=1e-12)


@pytest.mark.parametrize(("n_classes", "gaps", "neighbours"), [(2, 0, 10), (3, 0.1, 3), (2, 0, 99)])
def test_relieff_of_a_bag_follows_the_definition(n_classes, gaps, neighbours):
    X, y = oracles.made_up(37, 600, n_classes, gaps=gaps)
    (counts,) = oracles.bags(1, 37)
    expected = oracles.relieff(*oracles.written_out(X, y, counts), neighbours)
    scores = gj.score_genes(X, y, gj.ReliefF(neighbours), counts=counts)
    assert_allclose(scores, expected, atol=1e-12)


@pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0), (2, 0.2), (4, 0), (4, 0.2)])
def test_moment_and_roc_scores_are_those_of_the_values_present(n_classes, gaps):
    X, y = oracles.made_up(60, 8, n_classes, gaps=gaps)
    expected = {"anova": [], "roc": [], "signal_to_noise": []}
    for gene in X.T:
        x, labels = gene[~np.isnan(gene)], y[~np.isnan(gene)]
        cases = [labels == c for c in range(n_classes)]
        expected["anova"].append(f_oneway(*(x[case] for case in cases)).statistic)
        expected["roc"].append(max(0.5 + abs(roc_auc_score(case, x) - 0.5) for case in cases))
        ratios = [
            abs(x[c].mean() - x[~c].mean()) / (x[c].std(ddof=1) + x[~c].std(ddof=1)) for c in cases
        ]
        expected["signal_to_noise"].append(max(ratios))
    for ranker, scores in expected.items():
        assert_allclose(gj.score_genes(X, y, ranker), scores, rtol=1e-10, atol=1e-14)


def test_roc_and_signal_to_noise_on_colon_are_rs():
    X, y = dataset("colon")
    expected = reference_table("univariate_colon.csv")
    assert_allclose(gj.score_genes(X, y, "roc"), 0.5 + abs(expected.auc - 0.5), rtol=0, atol=1e-12)
    scores = gj.score_genes(X, y, "signal_to_noise")
    assert_allclose(scores, abs(expected.signal_to_noise), rtol=0, atol=1e-12)


@pytest.mark.parametrize("case", reference_json("limma.json"))
def test_moderated_t_is_limmas(case):
    # The values are the t of eBayes(lmFit(...)) in limma 3.54, each class against the rest.
    made_up = reference_json("limma.json")[case]
    expected = np.nan_to_num(np.abs(np.array(made_up["t"], dtype=float))).max(axis=0)
    scores = gj.score_genes(np.array(made_up["X"], dtype=float), made_up["y"], "moderated_t")
    assert_allclose(scores, expected, rtol=1e-8, atol=1e-12)


def exact_inverse_fisher(gene, y):
    classes = [[Fraction(value) for value in gene[y == c]] for c in np.unique(y)]
    shares = [Fraction(len(values), len(y)) for values in classes]
    means = [sum(values) / len(values) for values in classes]
    within = sum(
        share * sum((value - mean) ** 2 for value in values) / (len(values) - 1)
        for values, share, mean in zip(classes, shares, means, strict=True)
    )
    pairs = [(i, j) for j in range(len(classes)) for i in range(j)]
    return float(within / sum(shares[i] * shares[j] * (means[i] - means[j]) ** 2 for i, j in pairs))


def test_inverse_fisher_is_that_of_exact_fractions():
    X, y = dataset("wine")
    expected = [exact_inverse_fisher(gene, y) for gene in X.T]
    assert_allclose(inverse_fisher(as_study(X, y).resamples())[0], expected, rtol=1e-12)


def test_inverse_fisher_on_colon_is_the_authors():
    X, y = dataset("colon")
    theirs = reference_table("univariate_colon.csv").inverse_fisher.to_numpy()
    ours = inverse_fisher(as_study(X, y).resamples())[0]
    # Where the means all but cancel, rounding moves both programs off the exact value.
    cancels = theirs > 1e6
    assert_allclose(ours[~cancels], theirs[~cancels], rtol=1e-12)
    exact = [exact_inverse_fisher(gene, y) for gene in X.T[cancels]]
    assert_allclose(ours[cancels], exact, rtol=3e-12)


@pytest.mark.parametrize(
    ("key", "n_genes", "options"),
    [
        ("praznik_MRMR", 2000, {}),
        ("peng_MID_first300", 300, {}),
        ("peng_MIQ_first300", 300, {"form": "miq"}),
        ("peng_MID_minmax_first300", 300, {"split": "midrange"}),
    ],
)
def test_mrmr_orders_on_colon_are_pengs_and_prazniks(key, n_genes, options):
    expected = reference_json("mrmr.json")[key]["order"]
    X, y = dataset("colon")
    assert picks(X[:, :n_genes], y, gj.MRMR(len(expected), **options)) == expected


def test_unpicked_genes_score_prazniks_relevance():
    nats = np.array(reference_json("mrmr.json")["praznik_MRMR"]["relevance_nats"])
    scores = gj.score_genes(*dataset("colon"), gj.MRMR(depth=1))
    rest = np.arange(len(nats)) != nats.argmax()
    assert_allclose(scores[rest] * np.log(2), nats[rest], rtol=0, atol=1e-12)


@pytest.mark.parametrize("form", ["mid", "miq"])
@pytest.mark.parametrize("split", ["sd", "midrange"])
@pytest.mark.parametrize(("n_samples", "n_classes"), [(20, 2), (150, 3)])
def test_mrmr_follows_the_definition_to_the_last_gene(form, split, n_samples, n_classes):
    X, y = oracles.made_up(n_samples, 24, n_classes)
    assert picks(X, y, gj.MRMR(None, form, split)) == oracles.mrmr_order(X, y, 24, form, split)


@pytest.mark.parametrize("name", ["roc", "signal_to_noise", "anova"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_gene_that_most_samples_lack_cannot_win_by_chance(name, n_classes):
    rng, y = np.random.default_rng(0), np.arange(60) % n_classes
    X = rng.normal(size=(60, 300)) + 1.5 * np.outer(y == 1, np.arange(300) < 5)
    X[:, 100:][rng.permuted(np.tile(np.arange(60)[:, None], 200), axis=0) >= 4] = np.nan
    assert (np.argsort(gj.rank_genes(X, y, name))[:7] < 100).all()
    if name != "roc":
        filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
        np.testing.assert_allclose(
            gj.score_genes(X, y, name), gj.score_genes(filled, y, name), atol=1e-7
        )

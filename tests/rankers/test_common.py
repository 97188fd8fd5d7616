"""What holds for every ranker in the table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import bags, made_up, named, written_out

import genejury as gj
from genejury.rankers.names import RANKERS
from genejury.rankers.ranking import Ranking
from genejury.rankers.resolve import resolve_ranker
from genejury.resampling.study import as_study

pytestmark = pytest.mark.parametrize("ranker", RANKERS)
kinds_of_data = pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0), (2, 0.1), (3, 0), (5, 0.1)])


def assert_same_scores(ours, expected):
    assert np.isfinite(ours).all()
    assert_allclose(ours, expected, rtol=1e-9, atol=1e-12)


def suited(y, ranker):
    """Class codes are also numbers. For survival, a higher code dies sooner and 0 is censored."""
    if ranker != "cox":
        return y
    return np.rec.fromarrays([np.asarray(y) > 0, 10.0 - np.asarray(y)], names="event,time")


def score_genes(X, y, ranker, **options):
    return gj.score_genes(X, suited(y, ranker), ranker, **options)


def rank_genes(X, y, ranker, **options):
    return gj.rank_genes(X, suited(y, ranker), ranker, **options)


def top_genes(X, y, ranker, size, rows=None):
    study = as_study(X, suited(y, ranker), outcome=RANKERS[ranker].kinds[0])
    return Ranking().top_genes(resolve_ranker(ranker), study.resamples(rows), size)


@kinds_of_data
def test_counts_score_and_rank_as_the_rows_written_out(ranker, n_classes, gaps):
    X, y = made_up(45, 30, n_classes, gaps=gaps)
    counts = bags(6, 45)
    scores, ranks = (f(X, y, ranker, counts=counts) for f in (score_genes, rank_genes))
    for index, row in enumerate(counts):
        assert_same_scores(scores[index], score_genes(*written_out(X, y, row), ranker))
        assert_array_equal(ranks[index], rank_genes(*written_out(X, y, row), ranker))


@kinds_of_data
@pytest.mark.parametrize("poison", [1e30, -1e30, np.nan])
def test_nothing_in_an_uncounted_row_matters(ranker, n_classes, gaps, poison):
    X, y = made_up(45, 30, n_classes, gaps=gaps)
    counts = bags(3, 45)
    counts[1:, 0], counts[0, 0] = 1, 0
    expected = score_genes(X, y, ranker, counts=counts)[0]
    unseen = counts[0] == 0
    X[unseen] = poison
    for other in (y, (y + 1) % n_classes, -1, n_classes):
        labels = np.where(unseen, other, y)
        assert_same_scores(score_genes(X, labels, ranker, counts=counts)[0], expected)


@pytest.mark.parametrize("n_resamples", [2, 17, 70])
def test_a_batch_with_labels_of_its_own_is_its_single_fits(ranker, n_resamples):
    X, y = made_up(30, 12)
    counts = bags(n_resamples, 30)
    labels = np.random.default_rng(0).permuted(np.tile(y, (n_resamples, 1)), axis=1)
    singles = [score_genes(X, a, ranker, counts=b) for a, b in zip(labels, counts, strict=True)]
    assert_same_scores(score_genes(X, labels, ranker, counts=counts), singles)


@pytest.mark.parametrize(("n_samples", "most"), [(12, 600), (300, 3)])
def test_large_counts_and_many_samples_keep_the_law(ranker, n_samples, most):
    X, y = made_up(n_samples, 8)
    counts = np.random.default_rng(0).integers(most, size=n_samples)
    expected = score_genes(*written_out(X, y, counts), ranker)
    assert_same_scores(score_genes(X, y, ranker, counts=counts), expected)


def test_counts_at_the_limit_do_not_overflow(ranker):
    X = np.array([[0, 0], [1, 1], [0, 1], [9, 0], [8, 1], [9, 1.0]])
    scores = score_genes(X, [0, 0, 0, 1, 1, 1], ranker, counts=[166_666] * 6)
    known = {"info_gain": [1, 0], "chi2": [999_996, 0], "roc": [1, 0.5], "gain_ratio": [1, 0]}
    assert scores[0] > scores[1]
    if ranker in known:
        assert_allclose(scores, known[ranker], rtol=1e-9)


@pytest.mark.parametrize("lacking", [0, 1, 2])
def test_a_resample_that_lacks_a_class_scores_as_if_there_were_none(ranker, lacking):
    X, y = made_up(45, 12, 3)
    scores = score_genes(X, y, ranker, counts=[y != lacking, y >= 0])[0]
    assert_same_scores(scores, score_genes(X[y != lacking], y[y != lacking], ranker))


def test_a_resample_of_one_class_or_one_sample_still_has_scores(ranker):
    X, y = made_up(20, 12, gaps=0.1)
    counts = [y == 0, np.arange(20) == 3, y >= 0]
    assert np.isfinite(score_genes(X, y, ranker, counts=counts)).all()


def test_threads_change_no_bit(ranker):
    X, y = made_up(24, 3000, gaps=0.01)
    for counts in (None, bags(3, 24)):
        one, three = (score_genes(X, y, ranker, counts=counts, n_jobs=n) for n in (1, 3))
        assert_array_equal(one, three)


def test_a_wide_matrix_keeps_the_law_across_blocks(ranker):
    X, y = made_up(12, 20_000)
    ranker = gj.MRMR(depth=3) if ranker == "mrmr" else ranker
    counts = 1 + bags(34, 12)
    scores = score_genes(X, y, ranker, counts=counts)
    assert_same_scores(scores[-1], score_genes(*written_out(X, y, counts[-1]), ranker))


def test_the_order_of_named_columns_changes_no_selection(ranker):
    X, y = made_up(16, 40)
    frame = named(np.hstack([X, X[:, :10], np.ones((16, 3))]))
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    for size in (1, 7, 53):
        tops = [list(f.columns[top_genes(f, y, ranker, size)[0]]) for f in (frame, shuffled)]
        assert tops[0] == tops[1]


def test_the_order_of_rows_and_the_names_of_classes_change_no_score(ranker):
    X, y = made_up(40, 30, 3)
    order = np.random.default_rng(0).permutation(40)
    renamed = np.array(["c", "a", "b"])[y] if "classes" in RANKERS[ranker].kinds else 2 * y
    expected = score_genes(X, y, ranker)
    assert_same_scores(score_genes(X[order], renamed[order], ranker), expected)


@pytest.mark.parametrize("size", [1, 10, 60])
def test_top_genes_are_the_head_of_the_ranking(ranker, size):
    X, y = made_up(30, 60, gaps=0.05)
    counts = bags(20, 30)
    tops = top_genes(X, y, ranker, size, [np.repeat(np.arange(30), row) for row in counts])
    ranks = rank_genes(X, y, ranker, counts=counts)
    assert_array_equal(tops, np.argsort(ranks, axis=1, kind="stable")[:, :size])


def test_float32_far_from_zero_scores_as_float64(ranker):
    X, y = made_up(40, 30, gaps=0.02)
    narrow = (1000 + 0.05 * X).astype(np.float32)
    expected = score_genes(narrow.astype(float) - 1000, y, ranker)
    assert_same_scores(score_genes(narrow, y, ranker), expected)


def test_the_callers_matrix_is_left_alone_in_any_layout(ranker):
    X, y = made_up(gaps=0.1)
    before, expected = X.copy(), score_genes(X, y, ranker)
    assert_array_equal(score_genes(np.asfortranarray(X), y, ranker), expected)
    assert_array_equal(X, before)
    assert X.flags.writeable


@pytest.mark.parametrize("spread", [0, 0.1])
def test_a_perfect_separator_comes_first(ranker, spread):
    X, y = made_up(40, 30, shift=0.5)
    y[:30] = np.arange(30) < 3  # unequal classes, so that mRMR's limits fall between them
    X[:, 17] = 5 * y + spread * X[:, 17]
    assert np.isfinite(score_genes(X, y, ranker)).all()
    assert rank_genes(X, y, ranker)[17] == 1


def test_identical_genes_share_a_rank_unless_redundancy_counts(ranker):
    X, y = made_up()
    X[:, 20] = X[:, 1]
    ranks = rank_genes(X, y, ranker)
    assert ranks[1] < ranks[20] if ranker == "mrmr" else ranks[1] == ranks[20]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_genes_that_are_constant_or_missing_in_a_fold_come_last(ranker, n_classes):
    X, y = made_up(40, 30, n_classes)
    X += np.random.default_rng(0).normal(scale=0.01, size=X.shape)
    train = np.arange(40) >= 8
    X[:, 6], X[:, 7], X[train, 8], X[train, 9] = 0.1, np.nan, 7.0, np.nan
    X[:, 10] = np.where(np.arange(40) % 4, 2.0, np.nan)
    empty = np.isin(np.arange(30), range(6, 11))
    assert np.isfinite(score_genes(X, y, ranker, counts=train)).all()
    ranks = rank_genes(X, y, ranker, counts=train)
    assert ranks[empty].min() > ranks[~empty].max()
    assert not empty[top_genes(X, y, ranker, 25, [np.flatnonzero(train)])[0]].any()


@pytest.mark.parametrize("value", [3.0, np.nan])
def test_a_matrix_with_nothing_in_it_ties_every_gene(ranker, value):
    assert_array_equal(rank_genes(np.full((6, 3), value), [0, 1] * 3, ranker), [2, 2, 2])


def test_a_two_valued_separator_of_equal_classes_comes_first(ranker):
    X, y = made_up(40, 30, shift=0.5)
    X[:, 17] = y  # all within one standard deviation of the mean
    assert rank_genes(X, y, ranker)[17] == 1

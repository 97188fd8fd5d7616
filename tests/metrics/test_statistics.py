import numpy as np
import pytest
from scipy import stats

from genejury.metrics import statistics

SCORES = np.random.default_rng(0).normal([[0.8], [0.82], [0.87]], 0.05, size=(3, 12))


def test_anova_matches_scipy():
    table, expected = statistics.one_way_anova(SCORES), stats.f_oneway(*SCORES)
    assert (table.F[0], table.p[0]) == pytest.approx((expected.statistic, expected.pvalue))
    assert table.df.tolist() == [2, 33, 35]
    assert table.sum_sq[2] == pytest.approx(SCORES.var() * SCORES.size)


def test_tukey_matches_scipy_and_its_intervals_overlap_where_it_finds_nothing():
    intervals, pairs = statistics.tukey_hsd(SCORES)
    expected, upper = stats.tukey_hsd(*SCORES), np.triu_indices(3, 1)
    np.testing.assert_allclose(pairs.p, expected.pvalue[upper], rtol=1e-6)
    np.testing.assert_allclose(pairs.low, expected.confidence_interval().low[upper])
    low, high = intervals.low.to_numpy(), intervals.high.to_numpy()
    apart = (low[:, None] > high) | (high[:, None] < low)
    assert apart[upper].tolist() == (pairs.p < 0.05).tolist()
    assert 0 < apart[upper].sum() < 3


def test_the_corrected_t_test_is_the_paired_one_with_a_wider_error():
    paired = stats.ttest_rel(SCORES[0], SCORES[2])
    corrected = statistics.corrected_t_test(statistics.pair_differences(SCORES), 1 / 4).iloc[1]
    widening = np.sqrt(1 + 12 / 4)
    assert corrected.p == pytest.approx(2 * stats.t.sf(abs(paired.statistic) / widening, 11))
    low, high = paired.confidence_interval()
    assert corrected.high - corrected.low == pytest.approx((high - low) * widening)


def test_a_difference_that_never_varies_is_no_proof():
    table = statistics.corrected_t_test(np.array([[0.0] * 20, [0.1] * 20]), 1 / 4)
    assert table.p.tolist() == [1, 1 / 16]


def test_wilcoxon_matches_scipy_with_ties_and_zeros():
    differences = np.random.default_rng(1).integers(-2, 6, size=(6, 8)).astype(float)
    expected = [stats.wilcoxon(row).pvalue for row in differences]
    np.testing.assert_allclose(statistics.wilcoxon(differences), expected)
    assert statistics.wilcoxon(np.array([[0.0, 0], [0, 1]])).tolist() == [1, 1]


def test_friedman_matches_scipy_with_ties():
    tied = SCORES.round(1)
    assert statistics.friedman(tied) == pytest.approx(tuple(stats.friedmanchisquare(*tied)))


def test_the_sign_test_matches_scipy():
    p = statistics.sign_test(np.array([[1] * 9 + [-1] * 2 + [0] * 5, [0] * 16]))
    assert p == pytest.approx([stats.binomtest(2, 11).pvalue, 1])


def test_holm_steps_down():
    adjusted = statistics.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_identical_scores_show_no_difference():
    same = np.full((3, 7), 0.1)
    assert statistics.one_way_anova(same).p[0] == 1
    assert (statistics.tukey_hsd(same)[1].p == 1).all()
    assert statistics.friedman(same) == (0, 1)

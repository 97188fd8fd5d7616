"""Cox fits and their tests, against R and against the rows written out."""

import numpy as np
import pytest
from survival_cases import (
    CLUSTERED,
    EVENT,
    GENES,
    GOLDEN,
    PATIENTS,
    STRATA,
    TIME,
    assert_close,
    spoilt,
    tied_stack,
)

from genejury.metrics.cox import cox_likelihood, fit_cox, score_residuals
from genejury.metrics.cox_inference import gene_hazards, proportional_hazards
from genejury.rankers.cox import cox_scores

with_strata = pytest.mark.parametrize(("suffix", "strata"), [("", None), ("_stratified", STRATA)])


@with_strata
def test_a_fit_and_its_test_of_proportional_hazards_equal_r(suffix, strata):
    expected, data = (
        GOLDEN["multivariable" + suffix]["efron"],
        (GENES.T[None, :4], TIME, EVENT, None),
    )
    found = fit_cox(*data, 0.0, strata)
    likelihood = cox_likelihood(*data, found, strata)
    assert_close(found[0], expected["coef"])
    assert_close(likelihood.log_likelihood[0], expected["loglik"])
    assert_close(np.linalg.inv(likelihood.information[0]), expected["covariance"])
    test = proportional_hazards(GENES[:, :4], TIME, EVENT, found[0], strata)
    assert_close(test, [expected["zph"]["km"][key] for key in ("chisq", "df", "p")])


@with_strata
def test_each_gene_alone_equals_r(suffix, strata):
    found = gene_hazards(GENES, TIME, EVENT, strata)
    fits = GOLDEN["per_gene" + suffix]["efron"].values()
    expected = [[fit[key] for fit in fits] for key in ("coef", "se", "score_chisq", "score_p")]
    assert_close([*found[:2], found.z**2, found.p], expected)
    assert (np.sign(found.z) == np.sign(found.log_hazard_ratio)).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_is_that_of_its_rows_written_out_and_alone(seed):
    time, event, counts, strata = stack = tied_stack(seed)
    rng = np.random.default_rng(seed)
    values, ridge = rng.normal(size=(len(time), 7, time.shape[1])), rng.random((len(time), 7))
    *follow_up, spoilt_strata = spoilt(*stack)
    hidden = np.where(counts[:, None] > 0, values, np.nan)
    found = fit_cox(hidden, *follow_up, ridge, spoilt_strata)
    data = values, time, event, counts, found, strata
    np.testing.assert_allclose(cox_likelihood(*data).gradient, ridge * found, atol=1e-8)
    assert_close(score_residuals(*data).sum(axis=2), cox_likelihood(*data).gradient)
    for i, count in enumerate(counts):
        rows = np.repeat(np.arange(len(count)), count)
        written = values[i][None, :, rows], time[i, rows], event[i, rows], None
        np.testing.assert_array_equal(fit_cox(*written, ridge[i], strata[i, rows])[0], found[i])


def test_one_step_is_one_linear_solve_and_never_a_loss():
    data = GENES.T[None], TIME, EVENT, None
    _, gradient, information = cox_likelihood(*data, 0.0)
    expected = np.linalg.solve(information[0] + 3 * np.eye(6), gradient[0])
    assert_close(fit_cox(*data, 3.0, steps=1)[0], expected)
    time = np.arange(200.0)
    rare = (time == 1)[None, None], time, time >= 0, None
    after = cox_likelihood(*rare, fit_cox(*rare, 1e-6, steps=1)).log_likelihood
    assert after > cox_likelihood(*rare, 0.0).log_likelihood


def test_awkward_genes_give_finite_results():
    time, event = np.arange(300.0), np.ones(300, bool)
    genes = np.array([-time, time == 0, time == 299, np.full(300, 0.1)])
    data = genes[:, None], time, event, None
    found = fit_cox(*data, 1e-3)
    np.testing.assert_allclose(cox_likelihood(*data, found).gradient, 1e-3 * found, atol=1e-6)
    assert np.sign(found[:, 0]).tolist() == [1, 1, -1, 0]
    for clusters in (None, np.arange(300) // 2):
        hazards = gene_hazards(np.c_[genes.T, time * np.nan], time, event, clusters=clusters)
        assert hazards.separated.tolist() == [True, True, True, False, False]
        assert np.isfinite(hazards.standard_error).tolist() == hazards.separated.tolist()
        assert hazards.p[3:].tolist() == [1, 1]


def test_a_fit_without_deaths_is_zero_and_one_with_a_missing_value_is_nan():
    assert not fit_cox(GENES.T[None], TIME, EVENT & False, None, 0.0).any()
    assert np.isnan(fit_cox(np.where(TIME == 2, np.nan, GENES.T)[None], TIME, EVENT, None, 1)).all()
    with pytest.raises(ValueError, match="no survival time"):
        fit_cox(GENES.T[None], np.where(TIME == 2, np.nan, TIME), EVENT, None, 1.0)


@pytest.mark.parametrize("seed", range(5))
def test_stacked_scores_obey_the_law(seed):
    time, event, counts, strata = stack = tied_stack(seed)
    rng = np.random.default_rng(seed)
    values = rng.normal(1e6, size=(time.shape[1], 11))
    values[:, 0] = 0.1
    values[:, 6:][rng.random((len(values), 5)) < 0.3] = np.nan
    found = cox_scores(values, *stack)
    assert not found[:, 0].any()
    for i, count in enumerate(counts):
        for junk in (np.nan, 1e300):
            hidden = np.where(count[:, None] > 0, values, junk)
            np.testing.assert_array_equal(cox_scores(hidden, *spoilt(*stack))[i], found[i])
        rows = np.repeat(np.arange(len(count)), count)
        genes = values[rows, 1:].T
        data = genes[:, None], time[i, rows], event[i, rows], ~np.isnan(genes)
        _, score, information = cox_likelihood(*data, 0.0, strata[i, rows])
        assert_close(found[i, 1:], score[:, 0] / np.sqrt(information[:, 0, 0]))


def test_genes_with_missing_values_strata_and_clusters_equal_r():
    values = np.where(np.arange(60)[:, None] % 7 == np.arange(6), np.nan, GENES)
    robust = gene_hazards(values, TIME, EVENT, STRATA, PATIENTS)
    plain = gene_hazards(values, TIME, EVENT, STRATA)
    assert_close(np.transpose([*robust[:2], robust.z**2, plain.z**2]), CLUSTERED["genes"])


def test_a_wild_value_in_the_last_to_die_does_not_stall_the_fit():
    time, values = np.append(TIME, 99), np.append(GENES[:, 0], -1e4)
    found = fit_cox(values[None, None], time, np.append(EVENT, True), None, 0.0)
    assert_close(found[0, 0], GOLDEN["per_gene"]["efron"]["g1"]["coef"])

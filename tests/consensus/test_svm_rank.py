import numpy as np
import pytest
from reference import reference_json
from scipy.stats import rankdata
from sklearn.svm import LinearSVC

from genejury import aggregate_ranks
from genejury.consensus.svm_rank import svm_rank_weights

REFERENCE = reference_json("svmrank.json")


def weights_from_listed_pairs(ranks):
    better, worse = np.nonzero(ranks[:, :, None] < ranks[:, None, :])[1:]
    one_hot = np.eye(ranks.shape[1])
    signs = np.resize([1, -1], len(better))
    model = LinearSVC(C=3 / len(ranks), loss="hinge", fit_intercept=False, tol=1e-9)
    model.set_params(max_iter=10**6, random_state=0)
    return model.fit((one_hot[better] - one_hot[worse]) * signs[:, None], signs).coef_[0]


@pytest.mark.parametrize(("cost", "tolerance"), [(3, 1e-3), (0.01, 1e-7)])
@pytest.mark.parametrize("name", REFERENCE)
def test_weights_match_joachims_program(name, cost, tolerance):
    rankings = reference_json("rank_aggregation.json")[name]["rankings"]
    ranks = np.array(
        [[names.index(i) + 1.0 for i in REFERENCE[name]["items"]] for names in rankings]
    )
    expected = REFERENCE[name][f"C={cost}"]["weights"]
    np.testing.assert_allclose(svm_rank_weights(ranks, cost), expected, atol=tolerance)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("noise", [0.05, 0.5, 5])
def test_tied_and_partial_lists_match_a_solver_given_every_pair(noise, full):
    rng = np.random.default_rng(0)
    scores = (np.linspace(0, 1, 45) + noise * rng.normal(size=(3, 45))).round(1)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    ranks = rankdata(scores, axis=1, nan_policy="omit")
    expected = weights_from_listed_pairs(ranks if full else np.nan_to_num(ranks, nan=99))
    np.testing.assert_allclose(-aggregate_ranks(ranks, "svm_rank", full=full), expected, atol=1e-5)


def test_genes_of_one_weight_are_ordered_by_mean_rank():
    noise = np.random.default_rng(0).normal(size=(4, 300))
    ranks = rankdata(np.linspace(0, 3, 300) + noise, axis=1)
    weights, mean = svm_rank_weights(ranks), ranks.mean(axis=0)
    order = np.argsort(aggregate_ranks(ranks, "svm_rank"))
    expected = np.lexsort([mean, -weights])
    assert len(set(weights)) < 30
    np.testing.assert_array_equal(
        [weights[order], mean[order]], [weights[expected], mean[expected]]
    )


def test_one_gene_has_weight_zero():
    assert svm_rank_weights(np.ones((3, 1))) == pytest.approx([0])

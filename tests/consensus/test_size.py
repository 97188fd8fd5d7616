import numpy as np
import pytest
from reference import reference_json, reference_table

from genejury import InputError
from genejury.consensus.size import FisherBlockSize, FisherSize, resolve_size

MADE_UP = reference_json("fisher_threshold_made_up.json")["cases"]


def assert_sizes(inverse_fisher, case):
    assert FisherSize().choose(inverse_fisher) == case["size_step5"]
    assert FisherBlockSize().choose(inverse_fisher) == case["size_log2_blocks"]


@pytest.mark.parametrize("name", MADE_UP)
def test_sizes_match_the_authors_code(name):
    assert_sizes(MADE_UP[name]["inverse_fisher_in_rank_order"], MADE_UP[name])


@pytest.mark.parametrize("method", ["min", "median", "mean", "geom.mean", "stuart", "RRA"])
def test_sizes_match_the_authors_code_on_colon(method):
    order = np.argsort(reference_table("rank_aggregation_colon.csv")[method], kind="stable")
    inverse_fisher = reference_table("univariate_colon.csv")["inverse_fisher"].to_numpy()
    case = reference_json("fisher_threshold.json")["cases"][f"colon_{method}"]
    assert_sizes(inverse_fisher[order], case)


@pytest.mark.parametrize("alpha", [0, 0.75, 1])
def test_constant_genes_stop_the_walk(alpha):
    assert FisherSize(alpha).choose(np.full(64, np.inf)) == 5
    assert FisherBlockSize(alpha).choose(np.full(64, np.inf)) == 6


def test_a_size_is_a_number_a_name_or_a_rule():
    assert resolve_size(np.int64(7)) == 7
    assert resolve_size("fisher") == FisherSize(alpha=0.75, step=5)
    assert resolve_size("fisher_blocks") == FisherBlockSize()
    assert resolve_size(FisherSize(step=2)).step == 2


@pytest.mark.parametrize("size", [0, 2.5, True, None, "fischer", FisherSize, np.float64(3.5)])
def test_other_sizes_are_refused(size):
    with pytest.raises(InputError, match="fisher"):
        resolve_size(size)


@pytest.mark.parametrize("options", [{"alpha": 75}, {"step": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        FisherSize(**options)

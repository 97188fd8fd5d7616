"""Lists of names and ranked lists. All data is made up."""

import pytest

from genejury import InputError
from genejury.io.lists.ranked import ListRequest, read_ranked_lists


@pytest.mark.parametrize("mark", ",.")
def test_a_rank_with_a_thousands_separator_is_not_the_best(write, mark):
    rows = [f"g{rank}\t{rank:,}".replace(",", mark) for rank in range(1, 1003)]
    paths = [write("\n".join(["gene\trank", *rows]), name) for name in ("a.tsv", "b.tsv")]
    assert list(read_ranked_lists(paths, ListRequest())[0]["a"]) == list(range(1, 1003))


def test_a_last_row_of_totals_is_no_gene(write):
    paths = [write("gene,score\nB,9\nA,5\nTotal,14\n", name) for name in ("a.csv", "b.csv")]
    assert read_ranked_lists(paths, ListRequest())[0]["a"].to_dict() == {"B": 1, "A": 2}


def test_a_rising_score_is_no_ranking_unless_it_is_a_p_value(write):
    def ranks(title, **options):
        paths = [write(f"gene,{title}\nB,0.1\nA,0.7\n", name) for name in ("a.csv", "b.csv")]
        return read_ranked_lists(paths, ListRequest(**options))[0]["a"].to_dict()

    assert ranks("adj.P.Val") == ranks("score", by="score") == {"B": 1, "A": 2}
    with pytest.raises(InputError, match="not sorted best first"):
        ranks("importance")

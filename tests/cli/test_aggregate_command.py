import numpy as np
import pandas as pd
import pytest
from reference import reference_json
from scipy.stats import false_discovery_control
from typer.testing import CliRunner

from genejury import InputError
from genejury.cli.app import app

CASES = reference_json("rank_aggregation.json")
OTHER = "MYC\nTP53\nKRAS\nEGFR\n"


@pytest.fixture
def merge(tmp_path):
    def run(texts, *options):
        paths = [tmp_path / f"list{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        arguments = ["aggregate", *paths, "-o", tmp_path / "out.csv", "--force", *options]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        return pd.read_csv(tmp_path / "out.csv", dtype={"gene": str}), result.output

    return run


@pytest.mark.parametrize(
    ("name", "options"),
    [("full_5x40", []), ("partial_N100", ["--n-genes", 100]), ("partial_full_true", ["--full"])],
)
def test_p_values_match_robustrankaggreg(merge, name, options):
    case = CASES[name]
    table, _ = merge(
        ["\n".join(names) for names in case["rankings"]], "--method", "stuart", *options
    )
    assert table["score"].is_monotonic_increasing
    table, p = table.set_index("gene").loc[case["items"]], case["scores"]["RRA"]
    np.testing.assert_allclose(table["score"], case["scores"]["stuart"])
    np.testing.assert_allclose(table["rra_p"], p)
    unlisted = [1] * ((case["N"] or len(p)) - len(p))
    np.testing.assert_allclose(table["rra_q"], false_discovery_control(p + unlisted)[: len(p)])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Gene Symbol\nTP53\n\nEGFR \nMYC\nKRAS\n\n", []),
        ("\ufeffTP53\r\nEGFR\r\nMYC\r\nKRAS", []),
        ("tp53\nEgfr\nMYC\ntp53\nKRAS", []),
        ("Genes from the screen\nTP53\nEGFR\nMYC\nKRAS", []),
        ("My top genes\ngene\nTP53\nEGFR\nMYC\nKRAS", []),
        ('"","x"\n"1","TP53"\n"2","EGFR"\n"3","MYC"\n"4","KRAS"', []),
        ("TP53\t9.1\nEGFR\t2\nMYC\t-1\nKRAS\t-3", []),
        ("MYC\t3\nEGFR\t20\nTP53\t90\nKRAS\t-3", ["--by", "2", "--descending"]),
        ("gene;p\nTP53;0,001\nEGFR;0,02\nMYC;0,3\nKRAS;0,4", []),
        ("Rank,gene\n3,MYC\n1,TP53\n4,KRAS\n2,EGFR", []),
        (",lfc,padj\nEGFR,1,0.02\nXIST,0,NA\nTP53,3,1e-9\nKRAS,2,.9\nMYC,5,.3", ["--by", "PADJ"]),
        ("gene,lfc\nTP53,1\nEGFR,-5\nMYC,3\nKRAS,2", ["--as-listed"]),
        ("probe,symbol\np1,TP53\np2,EGFR\np3,MYC\np4,KRAS", ["--gene-column", "symbol"]),
    ],
)
def test_a_list_as_users_save_it_gives_the_clean_result(merge, text, options):
    clean, _ = merge([OTHER, "TP53\nEGFR\nMYC\nKRAS"])
    pd.testing.assert_frame_equal(merge([OTHER, text], *options)[0], clean)


@pytest.mark.parametrize(
    "text",
    [
        "list0,list1\nMYC,TP53\nTP53,EGFR\nKRAS,MYC\nEGFR,",
        "gene,list0,list1\nEGFR,4,2\nKRAS,3,\nMYC,1,3\nTP53,2,1",
        ",list0,list1\nMYC,1,3\nTP53,2,1\nKRAS,3,NA\nEGFR,4,2",
    ],
)
def test_one_file_may_hold_all_the_lists(merge, text):
    separate, output = merge([OTHER, "TP53\nEGFR\nMYC"])
    pd.testing.assert_frame_equal(merge([text])[0], separate)
    assert "--n-genes" in output


def test_genes_that_differ_only_in_case_within_a_list_stay_apart(merge):
    assert set(merge(["Dl\ndl\nwg", "dl\nWG"])[0]["gene"]) == {"Dl", "dl", "wg"}


def test_a_heading_that_passes_for_a_gene_is_pointed_out(merge):
    assert "'screen2' tops the list 'list1'" in merge([OTHER, "screen2\n" + OTHER])[1]


def test_lists_with_other_kinds_of_names_are_pointed_out(merge):
    table, output = merge([OTHER, OTHER, "7157\n4609"])
    assert "No other list has any gene of 'list2'" in output
    assert "7157" in set(table["gene"])


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([OTHER], [], "only one list"),
        (["gene,p,lfc\nMYC,.1,2\nTP53,.2,1"], [], "only one list"),
        ([OTHER, "gene\n"], [], "no genes|empty"),
        ([OTHER, "gene,p\nMYC,.5\nTP53,.1\nKRAS,.7"], [], "not sorted"),
        ([OTHER, "gene,p\nMYC,.9\nTP53,.5\nKRAS,.1"], [], "--by"),
        ([OTHER, "gene,p\nMYC,.5\nTP53,.1"], ["--by", "q"], "Unknown column of list1"),
        ([OTHER, "gene,p\nMYC,low\nTP53,.1"], ["--by", "p"], "not all numbers"),
        ([OTHER, OTHER], ["--n-genes", 3], "more than the 3"),
        ([OTHER, OTHER], ["--descending"], "--by"),
    ],
)
def test_doubtful_lists_are_refused(merge, tmp_path, texts, options, message):
    with pytest.raises(InputError, match=message):
        merge(texts, *options)
    assert not (tmp_path / "out.csv").exists()

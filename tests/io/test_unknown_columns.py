"""A clinical number under an unknown name is no gene, and no gene is taken for one."""

import numpy as np
import pandas as pd
import pytest

import genejury as gj

RNG = np.random.default_rng(0)
LABELS = ["a", "b"] * 10
SYMBOLS = [f"{a}{b}{end}" for a in "QWZK" for b in "XJVBH" for end in ("", "A", "B", "1", "2")]
ACCESSIONS = [f"ENSG{i:011}" for i in range(100)]
LOGS = RNG.normal(RNG.uniform(4, 12, 100), 1, (20, 100))
ABUNDANCES = RNG.lognormal(np.linspace(12, -2, 100), 0.3, (20, 100))  # the most abundant first
COUNTS = RNG.poisson(RNG.lognormal(4, 1, 100), (20, 100))
LDH = RNG.integers(120, 600, 20)


def significant(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


def genes(values, names=SYMBOLS):
    return pd.DataFrame(values, pd.Index([f"s{i}" for i in range(20)], name="sample"), names)


def with_columns(table, place, **columns):
    added = pd.DataFrame(columns, table.index)
    return pd.concat([table.iloc[:, :place], added, table.iloc[:, place:]], axis=1)


@pytest.fixture(params=["text", "turned", "parquet"])
def read(request, write, tmp_path):
    def read(table, **options):
        if request.param == "parquet":
            floats = table.select_dtypes(float).columns
            table.astype(dict.fromkeys(floats, "f4")).to_parquet(path := tmp_path / "a.parquet")
        else:
            path = write((table.T if request.param == "turned" else table).to_csv())
        return gj.read(path, label="dx", **options)

    return read


@pytest.mark.parametrize("place", [0, 100])
@pytest.mark.parametrize("values", [LOGS, LOGS.round(2), (LOGS - 8).round(2), ABUNDANCES.round(3)])
def test_a_number_rounded_unlike_the_genes_is_left_out(read, values, place):
    table = with_columns(genes(values), place, dx=LABELS, LDH=LDH, CA125=LDH[::-1] // 4 + 50)
    cohort = read(table)
    assert list(cohort.X) == SYMBOLS
    assert list(cohort.samples["LDH"]) == list(LDH)
    assert "LDH" in read(table, include_columns="LDH").X
    assert "LDH" in read(table, known_genes=["LDH", *SYMBOLS]).X


@pytest.mark.parametrize("place", [0, 50, 100])
def test_a_number_between_annotation_is_left_out(read, place):
    table = with_columns(genes(COUNTS), place, dx=LABELS, LDH=LDH, stage=["I", "II"] * 10)
    assert list(read(table).X) == SYMBOLS


def test_a_plain_name_beside_accessions_is_left_out_until_asked_for(read):
    table = genes(LOGS, ACCESSIONS).assign(GFP=LOGS[::-1, 0], LDH=LDH + LOGS[:, 0], dx=LABELS)
    cohort = read(table)
    assert list(cohort.X) == ACCESSIONS
    assert any("'GFP'" in note and "include_columns=" in note for note in cohort.notes)
    assert list(read(table, include_columns="GFP").X) == [*ACCESSIONS, "GFP"]


@pytest.mark.parametrize("place", [0, 100])
@pytest.mark.parametrize(
    "column",
    [
        {"MMSE": LDH // 20},  # a clinical name
        {"OS": LDH // 20},  # one that a gene could have, with values that show nothing
        {"ferritin": LDH},
        {"last contact": LDH},
        {"TBIL": LDH / 7},  # fractions among counts
        {"HPV": LDH % 2},  # a code
    ],
)
def test_a_doubtful_number_beside_the_label_is_no_gene_among_counts(read, column, place):
    beside = {"dx": LABELS, **column} if place == 0 else {**column, "dx": LABELS}
    cohort = read(with_columns(genes(COUNTS), place, **beside))
    assert list(cohort.X) == SYMBOLS
    assert set(cohort.samples) == set(beside)


def test_a_name_without_digits_stands_out_only_among_names_that_have_them(read):
    numbered = [f"{symbol}{i}" for i, symbol in enumerate(SYMBOLS)]
    for names, kept in (numbered, []), (SYMBOLS, ["CDRSB"]):
        table = with_columns(genes(COUNTS, names), 0, dx=LABELS, CDRSB=LDH // 40)
        assert list(read(table).X) == kept + names


@pytest.mark.parametrize("odd", ["Blastocystis_sp_subtype_1", "_1_METHYL", "C1orf112"])
def test_a_gene_with_an_odd_name_stays_beside_the_label(read, odd):
    others = [f"{symbol}_coli" for symbol in SYMBOLS] if "_" in odd else SYMBOLS
    names = [odd, *others[1:]]
    assert list(read(with_columns(genes(COUNTS, names), 0, dx=LABELS)).X) == names


def test_a_range_gives_the_data_columns(write):
    table = with_columns(genes(COUNTS), 0, dx=LABELS, **{"ALT": LDH, "a:b": LDH[::-1]})
    path = write(table.assign(AST=LDH).to_csv())
    assert list(gj.read(path, label="dx", data_columns="QX:KH2").X) == SYMBOLS
    assert list(gj.read(path, label="dx", data_columns="a:b:QX").X) == ["a:b", "QX"]
    with pytest.raises(gj.InputError, match="Give 'QX:KH2'"):
        gj.read(path, label="dx", data_columns="KH2:QX")


@pytest.mark.parametrize(
    "values",
    [
        COUNTS,
        np.log2(COUNTS // 40 + 1),
        ABUNDANCES.round(1),
        significant(ABUNDANCES, 3),
        significant(ABUNDANCES, 6),
        (ABUNDANCES * 100).astype("f4").astype(float),
        np.where(
            np.eye(20, 100, 30) + np.eye(20, 100, 60), np.pi, significant(ABUNDANCES / 999, 3)
        ),
    ],
)
def test_no_gene_is_lost_however_it_is_rounded(read, values):
    for place in 0, 1, 100:
        assert list(read(with_columns(genes(values), place, dx=LABELS)).X) == SYMBOLS


def test_sorted_or_excluded_columns_do_not_take_genes_with_them(read):
    table = genes(LOGS).assign(dx=LABELS, height=LDH, FOS=LOGS[::-1, 1])
    table = table.sort_index(axis=1, key=lambda names: names.str.lower())
    assert set(table) - set(read(table).X) == {"dx", "height"}
    table = with_columns(genes(LOGS), 3, PSA=LOGS[::-1, 0])
    assert list(read(with_columns(table, 0, dx=LABELS), exclude_columns="PSA").X) == SYMBOLS


def test_a_run_of_ordinary_genes_between_annotation_stays(read):
    table = with_columns(with_columns(genes(LOGS), 8, dx=LABELS), 0, stage=["I", "II"] * 10)
    cohort = read(table)
    assert list(cohort.X) == SYMBOLS


def test_an_accession_is_a_gene_however_it_is_rounded(read):
    table = genes(np.c_[LDH, LOGS[:, 1:] * 30].round(3), ACCESSIONS)
    assert list(read(with_columns(table, 0, dx=LABELS)).X) == ACCESSIONS


def test_abundant_metabolites_are_whole_at_three_digits(read):
    values = significant(np.c_[LDH, LDH[::-1], ABUNDANCES[:, 2:] / 3000], 3)
    names = ["Ala", "Gln", *(f"PC aa C{i}:1" if i % 5 else f"Ac-{'x' * i}" for i in range(98))]
    assert list(read(with_columns(genes(values, names), 0, dx=LABELS)).X) == names


@pytest.mark.parametrize(("name", "is_gene"), [("QXB7", True), ("coded dx", False)])
def test_a_count_that_equals_the_label_is_a_gene_if_named_like_one(read, name, is_gene):
    cohort = read(with_columns(genes(COUNTS), 40, **{name: [0, 1] * 10}).assign(dx=LABELS))
    assert (name in cohort.X) == is_gene
    assert any("one value for each class" in note and name in note for note in cohort.notes)
    assert "The first gene is 'QX', and the last is 'KH2'." in cohort.notes


@pytest.mark.parametrize("column", [{"OS": LDH / 100 + 15}, {"CRP": LDH / 9}])
def test_fractions_beyond_the_logs_are_no_gene(read, column):
    assert list(read(with_columns(genes(LOGS), 0, dx=LABELS, **column)).X) == SYMBOLS

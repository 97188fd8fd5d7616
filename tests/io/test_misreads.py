"""Files that could be misread without a word. All data is made up."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from small_table import LABELS, labelled, same, table

import genejury as gj
from genejury.io.tables import delimited

PANEL = ["NA", "007", "TRUE", *(f"CD{i}" for i in range(45)), "AGE", "NaN", "MAX"]
CLINICAL = {
    "age": np.arange(14) * 5 % 37 + 40,
    "Sex": [0, 0, 1] * 4 + [1, 1],
    "BMI": np.linspace(19, 31, 14),
    "stage": ["I", "II", "III", "1", "2", "II", "IV"] * 2,
    "RIN": np.linspace(7, 9, 14),
    "albumin": np.linspace(5, 3, 14),
    "OS.time": np.arange(14) * 130,
    "is_case": [1, 0] * 7,
}


def panel(counts=False):
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(3, 2, len(PANEL)), (14, len(PANEL)))
    return pd.DataFrame(values if counts else rng.normal(8, 2, values.shape), table().index, PANEL)


@pytest.mark.parametrize("place", [0, 20, len(PANEL)])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("in_sheet", [False, True])
def test_clinical_columns_are_not_genes_wherever_they_stand(write, place, turned, in_sheet):
    genes = panel(counts=turned == in_sheet)
    sheet = pd.DataFrame({"label": LABELS}, genes.index)
    about = (sheet[[]] if in_sheet else sheet).assign(**CLINICAL)
    frame = pd.concat([genes.iloc[:, :place], about, genes.iloc[:, place:]], axis=1)
    path = write((frame.T if turned else frame).to_csv())
    cohort = gj.read(path, label="label", samples=sheet if in_sheet else None)
    same(cohort, genes)
    assert set(cohort.samples) == {"label", *CLINICAL}


@pytest.mark.parametrize(
    "names",
    [
        [*(f"Cd{i}" for i in range(80)), "Mut", "Max", "Rest", "Impact"],
        ["Tumor necrosis factor", "Urea", "Serine", "Valine", "Taurine", "Lactate", "Citrate"],
    ],
)
def test_genes_with_names_like_words_are_kept(write, names):
    genes = pd.DataFrame(np.random.default_rng(0).normal(8, 2, (14, len(names))), columns=names)
    genes.index = pd.Index([str(100 + 37 * i % 90) for i in range(14)], name="MRN")
    same(gj.read(write(genes.assign(label=LABELS).to_csv()), label="label"), genes)


def test_a_header_of_two_lines_from_pandas_gives_the_label(write):
    header = pd.MultiIndex.from_arrays([table().index, LABELS], names=["sample", "label"])
    text = panel().T.set_axis(header, axis=1).rename_axis("gene").to_csv()
    cohort = gj.read(write(text), label="label")
    same(cohort, panel())
    assert list(cohort.y) == LABELS


def test_a_gene_or_sample_of_mostly_words_is_reported_not_dropped(write):
    sheet = pd.DataFrame({"label": LABELS}, table().index)
    spoilt_gene = panel().assign(CD20=["low", "high", "fail"] * 3 + [1, 2, 3, 4, 5])
    for frame, name in (spoilt_gene, "CD20"), (panel().T.assign(**{"5-s": "failed"}), "5-s"):
        with pytest.raises(gj.InputError, match=f"column '{name}' is not a finite number"):
            gj.read(write(frame.to_csv()), samples=sheet, label="label")


@pytest.mark.parametrize("seed", range(12))
def test_random_numbers_are_read_exactly_across_blocks(write, monkeypatch, seed):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 500)
    rng = np.random.default_rng(seed)
    shape = rng.integers(8, 40, 2)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape)
    values[rng.random(shape) < 0.1] = np.nan
    names = ([f"{kind}{i}" for i in range(n)] for kind, n in zip("sg", shape, strict=True))
    frame, sep = pd.DataFrame(values, *names), ",\t;"[seed % 3]
    style = {"sep": sep, "na_rep": rng.choice(["", "NA"]), "decimal": ".,"[sep == ";"]}
    lines = (frame.T if seed % 2 else frame).to_csv(**style).splitlines()
    lines.insert(5, sep * 3)
    path = write(str(rng.choice(["\n", "\r\n"])).join([*lines, ""]))
    same(gj.read(path, genes_in="rows" if seed % 2 else "columns"), frame)


def test_a_short_line_is_not_made_up_for_by_an_empty_row(write):
    with pytest.raises(gj.InputError, match="line 5"):
        gj.read(write("gene,u,v\na,1,2\nb,3,4\n,\nc,5\nd,7,8\n"))


def test_a_long_file_may_have_an_accent_anywhere(write):
    rows = [f"gene{i:0200},{i},1" for i in range(6000)] + ["é,1,2"]
    for encoding in "utf-8", "cp1252", "utf-16":
        cohort = gj.read(write("\n".join(["gene,u,v", *rows]).encode(encoding)))
        assert (cohort.X.shape, cohort.X.columns[-1]) == ((2, 6001), "é")


def test_compressed_files_may_have_upper_case_endings(write, tmp_path):
    data = labelled().to_csv().encode()
    with zipfile.ZipFile(tmp_path / "a.ZIP", "w") as archive:
        archive.writestr("folder/a.csv", data)
        archive.writestr("__MACOSX/._a.csv", "x")
    packers = {"GZ": gzip, "BZ2": bz2, "XZ": lzma}
    paths = [write(packer.compress(data), f"a.CSV.{end}") for end, packer in packers.items()]
    for path in [tmp_path / "a.ZIP", *paths]:
        same(gj.read(path, label="label"), table())
        with pytest.raises(gj.InputError, match="cut off"):
            gj.read(write(path.read_bytes()[:-40], path.name), label="label")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("gene,u\na,1\n".encode("utf-16-le"), "UTF-16 without"),
        (gzip.compress(b"PK\x03\x04 and so on", mtime=0), "unpack"),
        ("gene\tu\tv\na\t1,234\t56\nb\t7\t8\n", "decimal='point'"),
        ("gene\tu\tv\na\t1.234\t1.056\nb\t700\t812\n", "decimal='point'"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(write, content, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(write(content))


@pytest.mark.parametrize(
    "text",
    [
        "gene\tu\tv\ng1\t1 200\t0\ng2\t3\t4\n",
        "gene\tu\tv\ng1\t1200\t0\ng2\t3\t4\n__no_feature\t9\t9\n__ambiguous\t1\t1\n",
        "geneid\tlength\tu\tv\ng1\t100\t1200\t0\ng2\t200\t3\t4\n",
        "gene,u,v,exonic_length,transcript_count\ng1,1200,0,900,2\ng2,3,4,800,1\n",
        '# Program:featureCounts; Command:"featureCounts" "-a"\nGeneid\tChr\tStart\tEnd\tStrand\t'
        "Length\tgene_name\tu\tv\ng1\t1;1\t1;5\t3;9\t+;+\t8\tA\t1200\t0\ng2\t1\t4\t9\t-\t6\tB\t3\t4\n",
    ],
)
def test_a_table_of_counts_gives_only_its_samples_and_genes(write, text):
    same(gj.read(write(text)), pd.DataFrame({"g1": [1200, 0], "g2": [3, 4]}, ["u", "v"]))


def test_one_sample_from_htseq_keeps_its_first_gene(write):
    cohort = gj.read(write("1\t5\n10\t3\n100\t0\n__no_feature\t9\n", "wt.txt"))
    same(cohort, pd.DataFrame({"1": 5, "10": 3, "100": 0}, ["wt"]))
    assert cohort.kind == "counts"


@pytest.mark.parametrize(
    ("quantity", "columns", "samples"),
    [
        ("Intensity", ["L", "H", "a", "L a", "H a"], ["L a", "H a"]),
        ("Reporter intensity corrected", ["1", "2", "1 a", "2 a"], ["1 a", "2 a"]),
        ("iBAQ", ["peptides", "L", "1"], ["L", "1"]),
    ],
)
def test_maxquant_sums_are_not_samples(write, quantity, columns, samples):
    header = ["Protein IDs", quantity, *(f"{quantity} {column}" for column in columns)]
    rows = [header, ["#!{Type}T"] + ["E"] * len(header[1:]), ["P1"] + ["500"] * len(header[1:])]
    cohort = gj.read(write("".join("\t".join(row) + "\n" for row in rows)))
    same(cohort, pd.DataFrame({"P1": 500}, samples))


@pytest.mark.parametrize("line", ["q q p p", "Q Q P P", "1 1 0 0", "2 2 1 1"])
def test_cls_labels_get_the_class_that_they_name(write, line):
    matrix = write("gene,s,t,u,v\ng1,1,2,3,4\ng2,4,3,2,1\n")
    cohort = gj.read(matrix, samples=write(f"4 2 1\n# p q\n{line}\n", "a.cls"))
    assert list(cohort.y) == ["q", "q", "p", "p"]
    with pytest.raises(gj.InputError, match="short for 'normal'"):
        gj.read(matrix, samples=write("4 2 1\n# tumor normal\nN N T T\n", "a.cls"))


def test_a_geo_file_without_values_serves_as_the_sheet(write):
    series = write(
        '!Sample_title\t"a, b"\t"c"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!Sample_characteristics_ch1\t"age: 3"\t"Tissue: n"\n'
        '!Sample_characteristics_ch1\t"tissue: t"\t""\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n!series_matrix_table_end\n',
        "series.txt",
    )
    with pytest.raises(gj.InputError, match="this file as samples="):
        gj.read(series)
    cohort = gj.read(write('gene,c,"a, b"\ng1,1,2\ng2,4,5\n'), samples=series, label="tissue")
    assert cohort.y.to_dict() == {"c": "n", "a, b": "t"}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_arff_may_be_quoted_sparse_and_weighted(write, end):
    lines = ["@relation 'a b'", "@attribute 'g 1' numeric", '@attribute "it\'s" real % note']
    lines += [r"@attribute Class{'a, b','c\'d'}", "@DATA", "1,2,'a, b'", "% note"]
    lines += [r"{0 5,2 'c\'d'}, {3}", "{}", "{1 ?}"]
    cohort = gj.read(write(end.join(lines), "a.arff"))
    np.testing.assert_array_equal(cohort.X[["g 1", "it's"]], [[1, 2], [5, 0], [0, 0], [0, np.nan]])
    assert list(cohort.y) == ["a, b", "c'd", "a, b", "a, b"]

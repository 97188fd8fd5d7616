"""Tables as people save them, and each format to its specification. All data is made up."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from small_table import GENES, LABELS, labelled, same, table

import genejury as gj


@pytest.mark.parametrize("seed", range(30))
def test_a_table_round_trips_however_it_is_saved(write, seed):
    rng = np.random.default_rng(seed)
    sep, decimal = [(",", "."), ("\t", "."), (";", ","), (",", ","), (" ", ".")][seed % 5]
    frame = labelled(seed).map(lambda v: str(v).replace(".", decimal))
    frame = frame.T.rename_axis("gene") if rng.random() < 0.5 else frame
    end = str(rng.choice(["\n", "\r\n", "\r"]))
    text = frame.to_csv(sep=sep, lineterminator=end, quoting=int(rng.integers(2)))
    data = f"# Zürich{end}{end}{text}{end}".encode(rng.choice(["utf-8-sig", "utf-16", "cp1252"]))
    cohort = gj.read(write(gzip.compress(data) if seed % 2 else data), label="LABEL")
    same(cohort, table(seed))
    assert list(cohort.y) == LABELS


def test_damaged_tables_raise_only_input_errors(write):
    rng, refused = np.random.default_rng(0), 0
    for i in range(150):
        data = bytearray((labelled().T if i % 2 else labelled()).to_csv().encode())
        for at in rng.integers(len(data), size=3):
            data[at] = rng.choice(list(b',"\n\t;x#\xff '))
        try:
            gj.read(write(bytes(data[: rng.integers(len(data))] if i % 3 else data)), label="label")
        except gj.InputError:
            refused += 1
    assert refused > 100


def test_excel_and_parquet_give_the_same_matrix(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"id": GENES, "symbol": "x"}).to_excel(book, sheet_name="Genes", index=False)
        labelled().to_excel(book, sheet_name="Data", startrow=2)
    cohort = gj.read(tmp_path / "a.xlsx", label="label")
    same(cohort, table())
    assert set(cohort.features["symbol"]) == {"x"}
    table().astype("f4").assign(label=LABELS, split=[0, 1] * 7).to_parquet(tmp_path / "a.parquet")
    cohort = gj.read(tmp_path / "a.parquet", label="label")
    same(cohort, table().astype("f4"))
    assert cohort.X.to_numpy().dtype == np.float32


def test_clinical_columns_and_a_coded_label_are_not_genes(write):
    genes = table().assign(TP53=table()["TP53"] + [100, 0] * 7)
    frame = genes.assign(label=LABELS, age=range(40, 54), OS_months=np.linspace(1, 9, 14))
    frame.insert(5, "Z9", [1, 0] * 7)
    cohort = gj.read(write(frame.reset_index().to_csv()), label="label")
    same(cohort, genes)
    assert cohort.samples["age"].sum() == sum(range(40, 54))


def test_a_sheet_is_joined_by_name_through_the_changes_of_r(write):
    matrix = write(table().T.to_csv(sep="\t", index_label=False))
    rows = [f"X{i}.S,{LABELS[i].upper() if i == 3 else LABELS[i]}" for i in range(13, 0, -1)]
    cohort = gj.read(matrix, samples=write("\n".join(["id,kind", *rows]), "s.csv"), label="kind")
    same(cohort, table().iloc[1:])
    assert list(cohort.y) == LABELS[1:]
    assert any("'0-s'" in note for note in cohort.notes)


def test_one_new_sample_is_read_either_way_round(write):
    for frame in table().iloc[:1], table().iloc[:1].T:
        same(gj.read(write(frame.to_csv()), known_genes=GENES), table().iloc[:1])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda text: text.replace(",,", ",<LOD,"), {}, "row '2-s', column '007'"),
        (lambda text: text[:-30], {}, "cut off"),
        (lambda text: text.replace("13-s", "12-s"), {}, "More than one sample"),
        (str, {"label": "lable"}, "one of: 'label'"),
        (str, {"label": "TP53"}, "not classes"),
        (str, {"exclude_samples": "nobody"}, "no sample 'nobody'"),
    ],
)
def test_a_fault_is_named(write, change, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(write(change(labelled().to_csv())), **{"label": "label", **options})


def test_input_past_the_memory_limit_is_refused(write, monkeypatch):
    monkeypatch.setenv("GENEJURY_MEMORY_GB", "0.001")
    with pytest.raises(gj.InputError, match="once decompressed"):
        gj.read(write(gzip.compress(b"1,2\n" * 10**6)))


def test_classes_are_kept_merged_and_renamed(write):
    path = write(table().assign(label=["ER+", "BN", "HE", "QC", "", "er+ ", "HE"] * 2).to_csv())
    cohort = gj.read(path, label="label", classes="case=ER+,control=BN+HE")
    assert cohort.y.value_counts().to_dict() == {"case": 4, "control": 6}


FORMATS = {
    "a.gct": "#1.2\n2\t2\nName\tDescription\tu\tv\ng1\tna\t1\t0\ng2\tna\t2\t4\n",
    "b.gct": "#1.3\n2\t2\t0\t1\nid\tu\tv\nclass\tp\tq\ng1\t1\t0\ng2\t2\t4\n",
    "geo.txt": '!Sample_geo_accession\t"u"\t"v"\n!Sample_characteristics_ch1\t"class: p"\t""\n'
    '!Sample_characteristics_ch1\t""\t"class: q"\n!series_matrix_table_begin\n'
    '"ID_REF"\t"u"\t"v"\n"g1"\t1\t0\n"g2"\t2\t4\n!series_matrix_table_end\n',
    "a.arff": "% x\n@RELATION r\n@attribute 'g1' real\n@attribute g2 numeric\n"
    "@attribute class {q,'p'}\n@data\n1, 2, 'p'\n{1 4}\n",
    "a.data": "1,2,p.\n0,4,q | note\n",
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_reads_to_its_specification(write, name):
    write("p, q.\ng1: continuous.\ng2: continuous.\n", "a.names")
    options = {"samples": write("2 2 1\n# p q\n0 1\n", "a.cls")} if name == "a.gct" else {}
    label = "class" if name in ("b.gct", "geo.txt") else None
    cohort = gj.read(write(FORMATS[name], name), label=label, **options)
    assert cohort.X.to_dict("list") == {"g1": [1, 0], "g2": [2, 4]}
    assert list(cohort.y) == ["p", "q"]


def test_maxquant_drops_decoys_and_reads_zero_as_missing(write):
    text = "Protein IDs\tLFQ intensity a\tLFQ intensity b\tReverse\n"
    text += "P1;P2\t0\t900\nP3\t7\t8\nR\t5\t5\t+\n"
    cohort = gj.read(write(text))
    same(cohort, pd.DataFrame({"P1": [np.nan, 900], "P3": [7, 8]}, ["a", "b"]))
    assert cohort.kind == "intensities"


def test_matlab_names_its_class(tmp_path):
    savemat(tmp_path / "a.mat", {"X": np.eye(2, 3), "Y": [[-1], [1]]})
    cohort = gj.read(tmp_path / "a.mat")
    assert (cohort.X.shape, list(cohort.y)) == ((2, 3), ["-1", "1"])


def test_anndata_gives_a_chosen_sparse_layer(tmp_path):
    anndata = pytest.importorskip("anndata", reason="AnnData is an extra, and needs pandas 2")
    from scipy.sparse import csr_matrix

    anndata.AnnData(np.ones((2, 3)), layers={"c": csr_matrix(np.eye(2, 3))}).write(
        tmp_path / "a.h5ad"
    )
    np.testing.assert_array_equal(gj.read(tmp_path / "a.h5ad", layer="c").X, np.eye(2, 3))


@pytest.mark.parametrize("name", [*FORMATS, "a.xlsx", "a.parquet", "a.mat"])
def test_damaged_files_of_each_format_raise_only_input_errors(write, tmp_path, name):
    write("p, q.\ng1: continuous.\ng2: continuous.\n", "a.names")
    path = tmp_path / name
    savers = {
        "a.xlsx": labelled().to_excel,
        "a.parquet": labelled().to_parquet,
        "a.mat": lambda path: savemat(path, {"X": np.eye(3), "Y": [1, 2, 1]}, do_compression=True),
    }
    savers.get(name, lambda path: path.write_text(FORMATS[name]))(path)
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for i in range(40):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.choice(list(b',"\n\t0x#{\xff '))
        try:
            gj.read(write(bytes(data[: rng.integers(len(data))] if i % 2 else data), name))
        except gj.InputError:
            refused += 1
    assert refused >= 15


def test_plain_text_is_read_without_the_readers_of_other_formats(write):
    script = "import sys, genejury; genejury.read(sys.argv[1], label='label'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, write(labelled().to_csv())])
    others = {"pyarrow.parquet", "python_calamine", "rdata", "scipy", "anndata", "psutil"}
    assert not others.intersection(loaded.decode().split())

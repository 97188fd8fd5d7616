"""Data frames, R files, GDS files, and what containers hide. All data is made up."""

import datetime
import gzip
import io
import re
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reference import FIXTURES
from small_table import GENES, LABELS, labelled, same, table

import genejury as gj
from genejury.io.tables import limits

R = FIXTURES / "r"
R_COUNTS = pd.DataFrame(
    np.arange(1.0, 25).reshape(4, 6), ["s1", "s2", "s3", "s4"], [f"gene{i}" for i in range(1, 7)]
)
R_GAPPY = R_COUNTS.replace(2, np.nan)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.T,
        lambda frame: frame.reset_index(),
        lambda frame: frame.reset_index().set_axis(np.arange(14) ** 2),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"label": "category"}).set_index("label", append=True),
    ],
)
def test_a_data_frame_reads_as_its_file_would(change):
    frame = change(labelled())
    before = frame.copy()
    cohort = gj.read(frame, label="label")
    same(cohort, table())
    assert (list(cohort.y), cohort.sources) == (LABELS, [])
    pd.testing.assert_frame_equal(frame, before)


def test_a_code_for_no_value_is_found_among_stored_numbers():
    same(gj.read(labelled().fillna(-999), label="label", missing="-999,<LOD"), table())


@pytest.mark.parametrize(
    ("given", "message"),
    [(np.eye(3), "a pandas DataFrame"), (pd.DataFrame(), "no rows"), (table()[:0], "no rows")],
)
def test_what_is_no_table_is_refused(given, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(given)


def test_parquet_keeps_a_named_range_index(tmp_path):
    ids = pd.RangeIndex(101, 115, name="sample")
    table().set_axis(ids).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"y": LABELS[::-1]}, ids[::-1]).to_parquet(tmp_path / "s.parquet")
    cohort = gj.read(tmp_path / "a.parquet", samples=tmp_path / "s.parquet", label="y")
    assert cohort.y.to_dict() == dict(zip(map(str, ids), LABELS, strict=True))


@pytest.mark.parametrize("name", ["eset", "se", "sce", "dge", "frame", "matrix", "workspace"])
def test_r_objects_give_their_values_and_samples(name):
    path, sheet = R / f"{name}.rds", None
    if name in ("matrix", "workspace"):
        sheet = R / "workspace.RData"
        path = sheet if name == "workspace" else path
    cohort = gj.read(path, samples=sheet, label="status", keep_unlabelled=True)
    same(cohort, R_COUNTS if name in ("sce", "dge") else R_GAPPY)
    about = cohort.samples[["status", "age", "smoker", "seen"]].astype(object)
    assert about.where(about.notna(), "").to_dict("list") == {
        "status": ["tumör", "normal", "", "tumör"],
        "age": [61, "", 47, 55],
        "smoker": ["TRUE", "FALSE", "", "TRUE"],
        "seen": [f"2020-03-0{day}" for day in range(1, 5)],
    }
    if name in ("eset", "se", "sce", "dge"):
        assert list(cohort.features["symbol"]) == list("ABCDEF")


def test_r_keeps_row_names_that_are_numbers_and_a_matrix_within_a_data_frame():
    cohort = gj.read(R / "nested.rds", label="status")
    same(cohort, R_COUNTS.set_axis(["101", "205", "103", "400"]))


def test_an_assay_is_chosen_by_name_and_a_sparse_one_is_summed():
    np.testing.assert_allclose(gj.read(R / "se.rds", layer="logs").X, np.log2(R_COUNTS))
    with pytest.raises(gj.InputError, match="layer= one of 'counts', 'logs'"):
        gj.read(R / "se.rds", layer="tpm")
    sums = gj.read(R / "sce.rds", pseudobulk="smoker").X
    assert sums["gene1"].to_dict() == {"TRUE": 1 + 19, "FALSE": 7}


def test_an_r_file_without_a_table_or_cut_off_is_refused(write):
    with pytest.raises(gj.InputError, match="holds no numeric matrix"):
        gj.read(R / "function.rds")
    whole = gzip.decompress((R / "eset.rds").read_bytes())
    for end in range(10, len(whole), 400):
        with pytest.raises(gj.InputError):
            gj.read(write(whole[:end], "a.rds"))


GDS = """^DATABASE = Geo
^DATASET = GDS0
!dataset_title = 5" ends, and commas
^SUBSET = GDS0_1
!subset_description = ill
!subset_sample_id = GSM1,GSM3
!subset_type = disease state
^SUBSET = GDS0_2
!subset_description = well
!subset_sample_id = GSM2
!subset_type = disease state
^DATASET = GDS0
#GSM3 = Value for GSM3: third; src: liver
!dataset_table_begin
ID_REF\tIDENTIFIER\tGSM3\tGSM2\tGSM1\tGene ID
1_at\tTP53\t1.5\tnull\t3\t7157
2_at\tMYC\t4\t5\t6\t
!dataset_table_end
"""


def test_a_geo_dataset_gives_its_subsets_as_columns(write):
    cohort = gj.read(write(gzip.compress(GDS.encode()), "GDS0.soft.gz"), label="disease state")
    same(cohort, pd.DataFrame({"1_at": [1.5, np.nan, 3], "2_at": [4, 5, 6]}, cohort.X.index))
    assert cohort.y.to_dict() == {"GSM3": "ill", "GSM2": "well", "GSM1": "ill"}
    assert list(cohort.samples.loc["GSM3", ["title", "source"]]) == ["third", "liver"]
    assert list(cohort.features["IDENTIFIER"]) == ["TP53", "MYC"]
    with pytest.raises(gj.InputError, match="cut off"):
        gj.read(write(GDS[:-25]))
    with pytest.raises(gj.InputError, match="series matrix file"):
        gj.read(write("^DATABASE = GeoMiame\n^SERIES = GSE0\n"))


@pytest.fixture
def workbook(tmp_path):
    def workbook(cells, shown_as_dates=(), epoch=1900):
        book = openpyxl.Workbook()
        book.epoch = datetime.datetime(1904, 1, 1) if epoch == 1904 else book.epoch
        for row in [["sample", *GENES, "label"], *labelled().fillna(1).to_records().tolist()]:
            book.active.append(row)
        book.create_sheet("Notes").append(["mean", "=AVERAGE(Sheet!B:B)"])
        for place, value in cells.items():
            book.active[place] = value
        for place in shown_as_dates:
            book.active[place].number_format = "yyyy-mm-dd"
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


@pytest.mark.parametrize("epoch", [1900, 1904])
def test_a_number_shown_as_a_date_is_read_and_a_column_of_dates_is_not(workbook, epoch):
    numbers = {"B2": 2310, "C3": 60, "D4": 0.25} | {f"F{i}": i + 0.5 for i in range(2, 16)}
    visits = {f"O{i}": datetime.date(2020, 1, i) for i in range(2, 16)} | {"O1": "seen"}
    cohort = gj.read(workbook(numbers | visits, numbers, epoch), label="label")
    assert list(cohort.X.columns) == GENES
    assert list(np.diag(cohort.X)[:3]) == [2310, 60, 0.25]
    assert list(cohort.X["SET"]) == [i + 0.5 for i in range(2, 16)]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("=B2*2", "a formula that was never"), (datetime.date(2024, 5, 1), "the date 2024-05-01")],
)
def test_a_cell_whose_number_is_lost_is_refused(workbook, cell, message):
    with pytest.raises(gj.InputError, match=f"row 5, column 3: holds {message}"):
        gj.read(workbook({"C5": cell}), label="label")


def with_result(path, result):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%d</v>" % result, xml))
    return path


def test_a_formula_counts_only_once_it_has_a_result(workbook):
    assert gj.read(with_result(workbook({"C5": "=3+4"}), 7), label="label").X.iloc[3, 1] == 7
    with pytest.raises(gj.InputError, match="never calculated"):
        gj.read(with_result(workbook({"C5": "=3+4"}), 0), label="label")
    with pytest.raises(gj.InputError, match="FORMULA_NOT_CALCULATED"):
        gj.read(table(), samples=workbook({"N5": "=N3"}), label="label")


def test_arff_may_have_a_class_called_na_and_tells_of_weights(write):
    text = "@relation r\n@attribute g real\n@attribute class {NA,EU}\n@data\n"
    cohort = gj.read(write(text + "7,NA,{2}\n2.5,EU,{1}\n3,?\n{0 4}, {0.5}\n"))
    assert list(cohort.y) == ["NA", "EU", "NA"]
    assert any("2 samples a weight other than 1" in note for note in cohort.notes)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.bz2"])
def test_a_file_that_a_browser_unpacked_is_read(write, name):
    same(gj.read(write(labelled().to_csv(), name), label="label"), table())


def test_an_intact_file_that_must_be_unpacked_says_so(write):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add(write("a,b\n1,2\n"), "a.csv")
    contents = {"a.h5ad": b"\x89HDF\r\n", "a.parquet": labelled().to_parquet()}
    for name, content in {**contents, "a.tar": packed.getvalue()}.items():
        with pytest.raises(gj.InputError, match=r"(compressed \w+ file|tar archive). First unpack"):
            gj.read(write(gzip.compress(content), f"{name}.gz"))
    with zipfile.ZipFile(path := write("", "table.qza"), "w") as archive:
        archive.writestr("data/table.biom", "x")
    with pytest.raises(gj.InputError, match="zip archive of 'data/table"):
        gj.read(path)


@pytest.mark.parametrize(
    ("own", "folder", "limit", "used"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("3:cpu:/\n4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss"),
        ("4:memory:/docker/unseen", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_the_tightest_control_group_limits_memory(tmp_path, monkeypatch, own, folder, limit, used):
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / folder / "step" / limit).write_text("max\n")
    (tmp_path / folder / limit).write_text("100000000\n")
    (tmp_path / folder / "memory.stat").write_text(f"file 30000000\n{used} 40000000\n")
    (tmp_path / "own").write_text(own + "\n")
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    limits.check_memory("This", 5e7)
    with pytest.raises(gj.InputError, match=r"0\.06 GB can be used"):
        limits.check_memory("This", 7e7)

"""--where and --pseudobulk, on tables and on AnnData. All data is made up."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genejury as gj
from genejury.io import stored

CELLS = pd.DataFrame(
    {
        "donor": [f"d{i % 4}" for i in range(48)],
        "status": ["ill", "well"] * 24,
        "kind": ["B"] * 24 + ["T, naive"] * 16 + ["NK"] * 8,
    },
    [f"cell{i}" for i in range(48)],
)
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(1, (48, 9)), CELLS.index).add_prefix("G")
TABLE = CELLS.join(COUNTS)


@pytest.fixture
def anndata():
    return pytest.importorskip("anndata", reason="AnnData is an extra, and needs pandas 2")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("kind=b", range(24)),
        ("Kind = T, naive,NK", range(24, 48)),
        (["kind=NK", "donor=d0,d1"], [40, 41, 44, 45]),
        ({"kind": ["NK"], "donor": "d3"}, [43, 47]),
    ],
)
def test_where_keeps_the_samples_with_those_values(where, rows):
    cohort = gj.read(COUNTS, samples=CELLS, label="status", where=where)
    assert cohort.X.to_dict() == COUNTS.iloc[list(rows)].to_dict()


def test_a_number_that_picks_samples_is_no_gene():
    cohort = gj.read(TABLE.assign(G9=[1, 1, 2] * 16), label="status", where="G9=2")
    assert cohort.X.shape == (16, 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "kind=Z"}, "no sample has 'Z' in column 'kind'. Its values are 'B'"),
        ({"where": "kind!=B"}, "COLUMN=VALUE"),
        ({"where": "kind"}, "COLUMN=VALUE"),
        ({"where": "knid=B"}, "Did you mean 'kind'"),
        ({"pseudobulk": "nobody"}, "pseudobulk=, there is no column"),
        (
            {"pseudobulk": "donor", "label": "kind"},
            "'d0' differ in 'kind'.* pseudobulk='donor,kind' ",
        ),
    ],
)
def test_a_doubtful_choice_of_samples_is_refused(options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(TABLE, **{"label": "status", **options})


def test_cells_are_summed_to_donors():
    cohort = gj.read(TABLE, label="status", where="kind=B,NK", pseudobulk="donor")
    expected = COUNTS[CELLS["kind"] != "T, naive"].groupby(CELLS["donor"]).sum()
    assert cohort.X.to_dict() == expected.to_dict()
    assert (list(cohort.y), cohort.groups, cohort.kind) == (["ill", "well"] * 2, None, "counts")
    assert list(cohort.samples) == ["donor", "status", "n_cells"]
    assert list(cohort.samples["n_cells"]) == [8] * 4


def test_a_donor_with_several_sums_is_their_group():
    cohort = gj.read(TABLE, label="kind", pseudobulk="donor,kind", exclude_samples="d1_B")
    assert cohort.X.loc["d0_NK"].tolist() == COUNTS.iloc[[40, 44]].sum().tolist()
    assert cohort.groups.value_counts().to_dict() == {"d0": 3, "d1": 2, "d2": 3, "d3": 3}


def test_the_donor_is_the_group_wherever_it_is_named():
    assert gj.read(TABLE, label="status", pseudobulk="kind,donor").groups.name == "donor"


def test_a_sheet_of_donors_describes_their_cells():
    donors = pd.DataFrame({"donor": ["d2", "d1", "d0"], "outcome": ["p", "q", "r"]})
    cohort = gj.read(TABLE, samples=donors, label="outcome", pseudobulk="donor")
    assert cohort.y.to_dict() == {"d0": "r", "d1": "q", "d2": "p"}


@pytest.mark.parametrize(
    ("values", "fault"), [(np.log1p(COUNTS), "fractions"), (COUNTS - 1, "negative")]
)
def test_logged_or_scaled_values_are_not_summed(values, fault):
    with pytest.raises(gj.InputError, match=f"{fault}.* raw counts"):
        gj.read(values, samples=CELLS, label="status", pseudobulk="donor")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("place", ["memory", "disk", "backed"])
def test_anndata_is_cut_and_summed_block_by_block(anndata, tmp_path, monkeypatch, form, place):
    monkeypatch.setattr(stored, "_BLOCK_CELLS", 100)
    counts = form(COUNTS.to_numpy(np.float32))
    logs = form(np.log1p(COUNTS.to_numpy()))
    data = anndata.AnnData(logs, CELLS.copy(), COUNTS.T[[]], layers={"counts": counts})
    if place != "memory":
        data.write(path := tmp_path / "a.h5ad")
        data = path if place == "disk" else anndata.read_h5ad(path, backed="r")
    late = CELLS["kind"] == "NK"
    np.testing.assert_array_equal(gj.read(data, where="kind=NK").X, np.log1p(COUNTS[late]))
    with pytest.raises(gj.InputError, match=r"'counts' holds the raw counts, name it in layer="):
        gj.read(data, pseudobulk="donor")
    sums = gj.read(data, pseudobulk="donor", layer="counts", where="kind=NK", exclude_columns="G0")
    assert sums.X.to_dict() == COUNTS[late].iloc[:, 1:].groupby(CELLS["donor"]).sum().to_dict()


def test_a_sparse_matrix_with_a_damaged_index_is_refused():
    damaged = sparse.csr_matrix(np.eye(3))
    damaged.indices[1] = 99
    with pytest.raises(gj.InputError, match="is damaged"):
        stored.Stored.of("a.mat", damaged)


def test_layers_that_are_not_chosen_stay_on_the_disk(anndata, tmp_path, monkeypatch):
    shape = 2000, 2000
    cells = pd.DataFrame({"donor": ["a", "b"] * 1000}, list(map(str, range(2000))))
    data = anndata.AnnData(sparse.eye(2000, format="csr"), cells, layers={"big": np.ones(shape)})
    data.write(path := tmp_path / "a.h5ad")
    monkeypatch.setenv("GENEJURY_MEMORY_GB", "0.01")
    with pytest.raises(gj.InputError, match="pseudobulk="):
        gj.read(path)
    tracemalloc.start()
    total = gj.read(path, pseudobulk="donor").X.to_numpy().sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (total, peak < 1e7) == (2000, True)


@pytest.mark.parametrize(("part", "cause"), [("matrix/barcodes", "10x"), ("0/DATA", "no AnnData")])
def test_another_kind_of_hdf5_file_is_not_called_damaged(anndata, tmp_path, part, cause):
    import h5py

    with h5py.File(tmp_path / "a.h5", "w") as file:
        file[part] = [1]
    with pytest.raises(gj.InputError, match=cause):
        gj.read(tmp_path / "a.h5")

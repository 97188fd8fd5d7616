"""AnnData and MATLAB files, which hold the matrix as a dense or sparse array."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury.errors import InputError, counted, listed, option
from genejury.io.matrix import Matrix, default_names
from genejury.io.stored import stored_matrix
from genejury.io.tables.cells import as_text
from genejury.io.tables.limits import check_matrix, check_memory
from genejury.io.tables.source import container, reading
from genejury.io.tables.text_frames import as_text_frame, text_frame

_MATRIX_NAMES, _LABEL_NAMES = ("X", "x", "fea"), ("Y", "y", "gnd")


def from_anndata(name: str, data: Any, layer: str | None) -> Matrix:
    """`layer` is one of the object's layers, "raw", or None for X."""
    held = {"X": (data.X, data.var)} | {k: (v, data.var) for k, v in data.layers.items() if k}
    if data.raw is not None:
        held.setdefault("raw", (data.raw.X, data.raw.var))
    layer, others = _choose(name, [k for k, (v, _) in held.items() if v is not None], layer)
    array, var = held[layer]
    return stored_matrix("AnnData", name, array, _text(data.obs), _text(var), layer, others)


def read_anndata(path: Path, layer: str | None) -> Matrix:
    """As `from_anndata`. Of the values, only the samples in use are ever read from the disk."""
    if container(path) != "HDF5":
        raise InputError(f"{path.name} is no HDF5 file, as AnnData's are. Check what it holds.")
    try:
        import anndata
        import h5py
    except ImportError:
        raise InputError(
            f"{path.name} is an HDF5 file. Of those only AnnData's .h5ad is read, which needs: "
            "pip install 'genejury[anndata]'"
        ) from None

    @contextmanager
    def opened() -> Iterator[Any]:
        with reading(path, "AnnData"), h5py.File(path) as file:
            array = file[places[chosen]]
            yield array if isinstance(array, h5py.Dataset) else anndata.io.sparse_dataset(array)

    with reading(path, "AnnData"), warnings.catch_warnings(), h5py.File(path) as file:
        warnings.simplefilter("ignore")  # on old layouts and repeated names, both handled here
        if "obs" not in file or "var" not in file:
            raise InputError(_not_anndata(path.name, file))
        if isinstance(file["obs"], h5py.Dataset):  # before version 0.7, which is read only whole
            check_memory(path.name, _bytes_in(file))
            return from_anndata(path.name, anndata.read_h5ad(path), layer)
        places = {"X": "X", "raw": "raw/X"} | {k: f"layers/{k}" for k in file.get("layers", ())}
        chosen, others = _choose(path.name, [k for k in places if places[k] in file], layer)
        tables = file["obs"], file["raw/var" if places[chosen] == "raw/X" else "var"]
        check_memory(path.name, 2 * sum(map(_bytes_in, tables)))
        obs, var = (_text(anndata.io.read_elem(table)) for table in tables)
        with opened() as array:
            return stored_matrix("AnnData", path.name, array, obs, var, chosen, others, opened)


def _choose(name: str, layers: list[str], layer: str | None) -> tuple[str, list[str]]:
    layer = layer or "X"
    if layer not in layers:
        remedy = (
            f"Give {option('layer')} one of {listed(layers)}."
            if layers
            else "It holds no values at all."
        )
        raise InputError(f"There is no {layer!r} in {name}. {remedy}")
    return layer, [other for other in layers if other != layer]


def _text(table: pd.DataFrame) -> pd.DataFrame:
    return as_text_frame(table, list(map(str, table.index)))


def _bytes_in(group: Any) -> int:
    """What an HDF5 group takes once it is decompressed."""
    sizes: list[int] = []
    group.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sum(sizes)


def _not_anndata(name: str, file: Any) -> str:
    if any("barcodes" in group for group in file.values() if hasattr(group, "keys")):
        return (
            f"{name} is a 10x Genomics matrix, which does not say whose its cells are. Read it "
            "with scanpy.read_10x_h5, add each cell's donor to obs, and save it as .h5ad."
        )
    return (
        f"{name} is an HDF5 file that holds {listed(file)}, and no AnnData. Save the matrix as "
        ".h5ad, CSV or Parquet."
    )


def read_matlab(path: Path) -> Matrix:
    """scikit-feature's X (samples x features) and Y, or their older names fea and gnd."""
    from scipy.io import matlab

    with reading(path, "a MATLAB file"), path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("error", matlab.MatReadWarning)
        if matlab.matfile_version(stream)[0] == 2:
            raise InputError(f"{path.name} is a MATLAB 7.3 file. Save it again with the flag -v7.")
        shapes = {name: shape for name, shape, _ in matlab.whosmat(stream)}
        x, y = (next((n for n in ns if n in shapes), "") for ns in (_MATRIX_NAMES, _LABEL_NAMES))
        if not x:
            raise InputError(
                f"{path.name} holds {listed(shapes)}, but no X. Save the matrix as X (samples x "
                "features) and the classes as Y."
            )
        check_matrix(path.name, shapes[x][0], shapes[x][-1])
        content = matlab.loadmat(stream, variable_names=[x, y])
        values = content[x]
        cells: Any = np.ravel(content[y]) if y else []
        labels = [as_text(np.ravel(cell)[0]) if np.size(cell) else "" for cell in cells]
    if y and len(labels) != values.shape[0]:
        if len(labels) != values.shape[1]:
            raise InputError(
                f"In {path.name}, {y} has {counted(len(labels), 'value')} but {x} has "
                f"{counted(values.shape[0], 'row')}. Save one class for each sample."
            )
        values = values.T
    samples = text_frame([(y, labels)] if y else [], default_names("sample", values.shape[0]))
    features = text_frame([], default_names("feature", values.shape[1]))
    matrix = stored_matrix("MATLAB", path.name, values, samples, features)
    matrix.label = y or None
    matrix.notes.append("The file has no names, so samples and features are numbered from 1.")
    return matrix

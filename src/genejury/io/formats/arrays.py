"""AnnData and MATLAB files, which hold the matrix as a dense or sparse array."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from genejury.arrays import Floats
from genejury.errors import InputError, counted, listed
from genejury.io.matrix import Matrix, numbered
from genejury.io.tables.cells import as_text
from genejury.io.tables.limits import check_matrix, check_memory
from genejury.io.tables.source import reading
from genejury.io.tables.text_frames import as_text_frame, text_frame

_MATRIX_NAMES, _LABEL_NAMES = ("X", "x", "fea"), ("Y", "y", "gnd")


def _dense(name: str, array: Any) -> Floats:
    """Load an array that may be sparse or still on disk, once it is known to fit."""
    if array.dtype.kind not in "fiub" or len(array.shape) != 2:
        raise InputError(f"The matrix in {name} is not a table of real numbers.")
    dtype = np.dtype(np.float32 if array.dtype in (np.float16, np.float32) else np.float64)
    check_matrix(f"{name}, made dense", array.shape[0], array.shape[1], dtype.itemsize)
    array = array.to_memory() if hasattr(array, "to_memory") else array
    if not hasattr(array, "toarray"):
        return np.asarray(array, dtype)
    if hasattr(array, "check_format"):
        array.check_format()  # a damaged index would write outside the array
    return array.astype(dtype).toarray()


def read_anndata(path: Path, layer: str | None) -> Matrix:
    """`layer` is one of the file's layers, "raw", or None for X."""
    try:
        import anndata
    except ImportError:
        raise InputError(
            f"Reading {path.name} needs AnnData. Install it with: pip install 'genejury[anndata]'"
        ) from None
    with reading(path, "AnnData"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on old layouts and repeated names, both handled here
        check_memory(path.name, path.stat().st_size)
        data = anndata.read_h5ad(path, backed="r")
        try:
            layers = ["X"] * ("X" in data.file) + [name for name in data.layers if name]
            layers += ["raw"] * (data.raw is not None)
            layer = layer or "X"
            if layer not in layers:
                raise InputError(f"{path.name} has no {layer!r}. Give --layer: {listed(layers)}.")
            source = data.raw if layer == "raw" and layer not in data.layers else data
            stored = data.layers.get(layer)
            values = _dense(path.name, source.X if stored is None else stored)
            obs, var = (as_text_frame(t, list(map(str, t.index))) for t in (data.obs, source.var))
        finally:
            data.file.close()
    matrix = Matrix.whole("AnnData", values, obs, var)
    if others := [name for name in layers if name != layer]:
        matrix.notes.append(f"Read {layer!r}; --layer can choose {listed(others)} instead.")
    return matrix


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
        values = _dense(path.name, content[x])
        cells: Any = np.ravel(content[y]) if y else []
        labels = [as_text(np.ravel(cell)[0]) if np.size(cell) else "" for cell in cells]
    if y and len(labels) != len(values):
        if len(labels) != values.shape[1]:
            raise InputError(
                f"In {path.name}, {y} has {counted(len(labels), 'value')} but {x} has "
                f"{counted(len(values), 'row')}. Save one class for each sample."
            )
        values = values.T
    samples = text_frame([(y, labels)] if y else [], numbered("sample", len(values)))
    features = text_frame([], numbered("feature", values.shape[1]))
    matrix = Matrix.whole("MATLAB", values, samples, features)
    matrix.label = y or None
    matrix.notes.append("The file has no names, so samples and features are numbered from 1.")
    return matrix

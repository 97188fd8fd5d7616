"""An array that is sparse or still on disk, of which only the samples in use are made dense."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genejury.arrays import Ints
from genejury.errors import InputError, option
from genejury.io.matrix import Matrix, layer_note
from genejury.io.tables.limits import check_matrix

Opener: TypeAlias = Callable[[], AbstractContextManager[Any]]

_BLOCK_CELLS = 2**24


@dataclass(eq=False)
class Stored:
    """Takes the place of `Matrix.values` until the samples are chosen.

    `opened` is a context that gives the array, and `others` are the layers that were not chosen.
    """

    name: str
    shape: tuple[int, int]
    dtype: np.dtype
    opened: Opener
    others: Sequence[str] = ()

    @classmethod
    def of(cls, name: str, array: Any, opened: Opener | None = None) -> "Stored":
        if array.dtype.kind not in "fiub" or len(array.shape) != 2:
            raise InputError(f"The matrix in {name} is not a table of real numbers.")
        _check_indices(name, array)
        dtype = np.dtype(np.float32 if array.dtype in (np.float16, np.float32) else np.float64)
        return cls(name, array.shape, dtype, opened or (lambda: nullcontext(array)))

    def blocks_of(self, rows: Ints) -> Iterator[tuple[slice, slice, Any]]:
        """The rising `rows`, in blocks: a stretch of them, a stretch of genes, and their values."""
        height, width = self.shape
        with self.opened() as array:
            if getattr(array, "format", None) == "csc":  # which is quick to cut only by column
                step = 1 + _BLOCK_CELLS // height
                for start in range(0, width, step):
                    genes = slice(start, min(start + step, width))
                    yield slice(None), genes, self._checked(array[:, genes])[rows]
                return
            step = 1 + _BLOCK_CELLS // width
            for start in np.unique(rows // step * step).tolist():
                at = slice(*np.searchsorted(rows, [start, start + step]))
                block = self._checked(array[start : min(start + step, height)])
                yield at, slice(None), block[rows[at] - start]

    def _checked(self, block: Any) -> Any:
        _check_indices(self.name, block)
        return block if hasattr(block, "toarray") else np.asarray(block, self.dtype)


def stored_matrix(
    form: str,
    name: str,
    array: Any,
    samples: pd.DataFrame,
    genes: pd.DataFrame,
    layer: str = "",
    others: Sequence[str] = (),
    opened: Opener | None = None,
) -> Matrix:
    """A matrix over a samples x genes `array`, which is one `layer` among the file's `others`."""
    stored: Any = replace(Stored.of(name, array, opened), others=others)
    if stored.shape != (len(samples), len(genes)):
        raise InputError(f"In {name}, the names do not fit the matrix's shape. Save it again.")
    matrix = Matrix.whole(form, stored, samples, genes)
    if others:
        matrix.notes.append(layer_note(layer, others))
    return matrix


def make_dense(matrix: Matrix) -> None:
    """Fetch the values of the samples that are left, if they are still stored."""
    stored: Any = matrix.values
    if isinstance(stored, Stored):
        rows, width = matrix.sample_at, stored.shape[1]
        remedy = "If its samples are cells, sum them with {} or pick some with {}. "
        remedy = remedy.format(option("pseudobulk"), option("where"))
        check_matrix(f"{stored.name}, made dense", len(rows), width, stored.dtype.itemsize, remedy)
        values = np.empty((len(rows), width), stored.dtype)
        for at, genes, block in stored.blocks_of(rows):
            values[at, genes] = block.toarray() if hasattr(block, "toarray") else block
        matrix.values, matrix.sample_at = values, np.arange(len(rows))


def _check_indices(name: str, array: Any) -> None:
    """A damaged index of a sparse array would write outside it."""
    try:
        if hasattr(array, "check_format"):
            array.check_format()
    except ValueError as fault:
        raise InputError(
            f"The sparse matrix in {name} is damaged ({fault}). Save it again."
        ) from None

"""What every format is read into: values, and text about their samples and genes."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, counted, listed, option
from genejury.io.tables.cells import NO_TEXT, as_text
from genejury.io.tables.grid import Grid
from genejury.io.tables.text_frames import columns_of, text_frame

_TILE = 2048


def default_names(what: str, count: int) -> list[str]:
    return [f"{what}_{i + 1}" for i in range(count)]


def left_out(names: Collection[str], noun: str, why: str, most: int = 10) -> str:
    """The note on samples, genes or lines that are no part of the matrix."""
    return f"Left out {counted(len(names), noun)} {why}: {listed(names, most)}."


def layer_note(chosen: str, layers: Iterable[str], noun: str = "") -> str:
    """The note on which of a file's sheets, layers or quantities was read."""
    others = listed((layer for layer in layers if layer != chosen), 12)
    choice = f"; {option('layer')} can choose {others}" if others else ""
    return f"Read {noun}{chosen!r}{choice}."


@dataclass(eq=False)
class Matrix:
    """Samples and genes are dropped by position only, so that the values are copied once.

    Attributes
    ----------
    values : samples x genes, perhaps with other rows and columns among them.
    samples, features : text, indexed by name.
    sample_at, gene_at : the row of `values` for each sample, and the column for each gene.
    label : the column of `samples` that the format itself calls the class.
    no_label : what that column holds for a sample without a class.
    tabular : whether annotation could have stood among the genes.
    repeated_genes : as in `Cohort`.
    quantity : which of a file's several quantities the values are.
    faults : for rows of `values`, an error to raise unless the sample is left out.
    """

    format: str
    genes_in: str
    values: Floats
    samples: pd.DataFrame
    features: pd.DataFrame
    sample_at: Ints
    gene_at: Ints
    kind: str | None = None
    label: str | None = None
    no_label: frozenset[str] = NO_TEXT
    tabular: bool = False
    notes: list[str] = field(default_factory=list)
    repeated_genes: dict[str, int] = field(default_factory=dict)
    quantity: str | None = None
    faults: dict[int, str] = field(default_factory=dict)

    @classmethod
    def whole(
        cls, format: str, values: Floats, samples: pd.DataFrame, features: pd.DataFrame
    ) -> "Matrix":
        """All of a samples x genes array."""
        rows, columns = map(np.arange, values.shape)
        return cls(format, "columns", values, samples, features, rows, columns)

    @classmethod
    def declared(
        cls,
        format: str,
        grid: Grid,
        data: Iterable[int],
        about: pd.DataFrame,
        *,
        ids: int = 0,
        genes_in: str = "rows",
    ) -> "Matrix":
        """A table whose `data` columns are known, and described by the rows of `about`."""
        names, rows, columns = grid.column(ids), np.arange(len(grid.values)), np.fromiter(data, int)
        grid.check_numbers(rows, columns, names)
        others = {j for j, title in enumerate(grid.header) if title} - {ids, *columns.tolist()}
        beside = text_frame(grid.table(sorted(others), rows), names, grid.header[ids])
        if genes_in == "rows":
            return cls(format, genes_in, grid.values.T, about, beside, columns, rows)
        return cls(format, genes_in, grid.values, beside, about, rows, columns)

    def drop_samples(self, drop: Flags, why: str) -> None:
        if drop.any():
            self.notes.append(left_out(self.samples.index[drop], "sample", why))
            self.samples, self.sample_at = self.samples[~drop], self.sample_at[~drop]

    def drop_genes(self, drop: Flags, noun: str, why: str) -> None:
        if drop.any():
            self.notes.append(left_out(self.features.index[drop], noun, why))
            self.features, self.gene_at = self.features[~drop], self.gene_at[~drop]

    def set_aside(self, move: Flags, noun: str, why: str) -> None:
        """Turn what seemed genes into columns of `samples`."""
        if move.any():
            columns = columns_of(self.samples)
            for name, j in zip(self.features.index[move], self.gene_at[move], strict=True):
                columns.append((name, [as_text(cell) for cell in self.values[self.sample_at, j]]))
            self.samples = text_frame(columns, self.samples.index, self.samples.index.name)
            self.drop_genes(move, noun, why)

    def take_as_intensities(self) -> None:
        """Mass spectrometry writes 0 for what it did not measure. Logs may keep the same titles."""
        at = np.ix_(self.sample_at, self.gene_at)
        cells = self.values[at]
        self.kind = self.kind or ("intensities" if (cells > 100).any() else None)
        if (zeros := cells == 0).any() and not (cells < 0).any():
            self.values[at] = np.where(zeros, np.nan, cells)
            self.notes.append(f"Here 0 means missing ({counted(int(zeros.sum()), 'value')}).")

    def mark_as_ct(self, found: Counter[str], *, declared: bool = False) -> None:
        """Non-detects suggest Ct values, though fold changes or copy numbers may have them too."""
        if found:
            count = counted(found.total(), "qPCR non-detect")
            self.notes.append(f"Read {count} as missing: {listed(found)}.")
            values = self.values[np.ix_(self.sample_at, self.gene_at)]
            values = values[~np.isnan(values)]
            declared = declared or (
                len(values) > 0 and 5 <= np.median(values) <= 45
            )  # the usual Ct
        if declared:
            self.kind = "ct"
            self.notes.append("The values are taken for Ct, so a lower value is more expression.")

    def check_faults(self) -> None:
        """Call this once the samples are chosen."""
        if rows := self.faults.keys() & set(self.sample_at.tolist()):
            raise InputError(self.faults[min(rows)])
        self.faults = {}

    def block(self) -> Floats:
        """The chosen values as one C-contiguous array: a view where they lie so already."""
        rows, columns = _as_slice(self.sample_at), _as_slice(self.gene_at)
        if isinstance(rows, slice) and isinstance(columns, slice):
            view = self.values[rows, columns]
            if view.flags.c_contiguous and 2 * view.size > self.values.size:
                return view
        block = np.empty((len(self.sample_at), len(self.gene_at)), self.values.dtype)
        if self.values.flags.c_contiguous:
            for out, i in zip(block, self.sample_at, strict=True):
                out[:] = self.values[i, columns]
        else:
            for start in range(0, block.shape[1], _TILE):  # a tile is turned within the cache
                tile = slice(start, start + _TILE)
                block[:, tile] = self.values[:, _as_slice(self.gene_at[tile])][rows]
        return block


def _as_slice(at: Ints) -> slice | Ints:
    return slice(at[0], at[-1] + 1) if len(at) and at[-1] - at[0] == len(at) - 1 else at

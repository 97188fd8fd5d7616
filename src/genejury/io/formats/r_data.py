"""R's .rds and .RData files. They are parsed, and nothing in them is evaluated."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.matrix import default_names
from genejury.io.tables.limits import check_memory
from genejury.io.tables.source import read_bytes, reading
from genejury.io.tables.text_frames import as_text_frame

SUFFIXES = (".rds", ".rda", ".rdata")
_PARSING_COPIES = 4
_SECONDS = {"Date": 86_400, "POSIXct": 1}


class _Node:
    """One object of rdata's parse tree. Its own converter stops at any function in a workspace."""

    def __init__(self, parsed: Any) -> None:
        self.parsed = parsed.referenced_object or parsed
        self.type, self.value = self.parsed.info.type.name, self.parsed.value

    @cached_property
    def slots(self) -> dict[str, "_Node"]:
        pairs = _Node(self.parsed.attributes).items() if self.parsed.attributes else []
        # An empty slot holds a symbol that stands for NULL.
        return {name: node for name, node in pairs if node.type != "SYM"}

    @property
    def classes(self) -> list[str]:
        return self.slots["class"].strings() if "class" in self.slots else []

    def text(self) -> str:
        if self.type == "SYM":
            return _Node(self.value).text()
        latin = self.parsed.info.gp & 4
        return (self.value or b"").decode("latin-1" if latin else "utf-8", "replace")

    def strings(self) -> list[str]:
        return [_Node(cell).text() for cell in self.value] if self.type == "STR" else []

    def items(self) -> Iterator[tuple[str, "_Node"]]:
        """The members of a list, a pair list or an environment."""
        if self.type == "VEC":
            names = self.slots["names"].strings() if "names" in self.slots else []
            names = names or [str(i + 1) for i in range(len(self.value))]
            yield from zip(names, map(_Node, self.value), strict=True)
        elif self.type == "ENV":
            yield from _Node(self.value.frame).items()
            for _, bucket in _Node(self.value.hash_table).items():
                yield from bucket.items()
        node = self
        while node.type == "LIST":
            yield _Node(node.parsed.tag).text() if node.parsed.tag else "", _Node(node.value[0])
            node = _Node(node.value[1])

    def numbers(self) -> np.ndarray:
        return np.ma.filled(self.value.astype(np.float64, copy=False), np.nan)

    @property
    def shape(self) -> tuple[int, ...]:
        """Empty unless this is a matrix of numbers or a data frame."""
        if "data.frame" in self.classes:
            return len(_row_names(self)), len(self.value)
        if "dgCMatrix" in self.classes:
            return tuple(self.slots["Dim"].value.tolist())
        dim = self.slots.get("dim") if self.type in ("INT", "REAL") else None
        return tuple(dim.value.tolist()) if dim and len(dim.value) == 2 else ()


@dataclass
class RTable:
    """A matrix or data frame. An assay has genes in rows, and tables of `samples` and `genes`."""

    format: str
    node: _Node
    samples: _Node | None = None
    genes: _Node | None = None
    gene_names: list[str] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.node.shape

    @property
    def is_assay(self) -> bool:
        """A sparse matrix counts as one."""
        return self.samples is not None or self.node.type == "S4"

    def frame(self) -> pd.DataFrame:
        if "data.frame" in self.node.classes:
            return _frame(self.node)
        rows, columns = self._names()
        columns = columns or [f"V{j + 1}" for j in range(self.shape[1])]
        return pd.DataFrame(self.array(), rows or None, columns, copy=False)

    def sheet(self) -> pd.DataFrame:
        """The table as a sample sheet. Of a matrix of numbers, that is only the names."""
        return self.frame() if "data.frame" in self.node.classes else self.axes()[0]

    def array(self) -> Any:
        slots = self.node.slots
        if "data.frame" in self.node.classes:
            return _frame(self.node).to_numpy(np.float64)
        if self.node.type != "S4":
            return self.node.numbers().reshape(self.shape, order="F")
        from scipy.sparse import csc_array

        return csc_array((slots["x"].value, slots["i"].value, slots["p"].value), self.shape)

    def axes(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """What an assay's object says of its samples and of its genes, as text."""
        rows, columns = self._names()
        return (
            _axis(self.samples, columns, "sample", self.shape[1]),
            _axis(self.genes, self.gene_names or rows, "feature", self.shape[0]),
        )

    def _names(self) -> list[list[str]]:
        names = self.node.slots.get("dimnames") or self.node.slots.get("Dimnames")
        return [part.strings() for _, part in names.items()] if names else [[], []]


def _axis(about: _Node | None, names: list[str], what: str, size: int) -> pd.DataFrame:
    table = pd.DataFrame(index=range(size)) if about is None else _frame(about)
    if not isinstance(table.index, pd.RangeIndex):
        names = list(map(str, table.index))
    return as_text_frame(table, names or default_names(what, size))


def _row_names(frame: _Node) -> pd.Index:
    names = frame.slots.get("row.names") or frame.slots.get("rownames")
    if names is None:
        return pd.RangeIndex(int(frame.slots["nrows"].value[0]))
    if names.type == "STR":
        return pd.Index(names.strings(), dtype=object)
    if np.ma.is_masked(names.value):  # R stores 1 to n as NA and -n
        return pd.RangeIndex(abs(int(names.value[1])))
    return pd.Index(names.value)


def _frame(node: _Node) -> pd.DataFrame:
    """A data frame or Bioconductor's DataFrame, without columns that are lists."""
    index = _row_names(node)
    columns = []
    for name, column in node.slots.get("listData", node).items():
        if column.shape:  # a matrix may be one column of a data frame
            inner = RTable("", column).frame()
            columns += [(str(title), cells.to_numpy()) for title, cells in inner.items()]
        elif (cells := _column(column)) is not None and len(cells) == len(index):
            columns.append((name, cells))
    table = pd.DataFrame(dict(enumerate(c for _, c in columns)), pd.RangeIndex(len(index)))
    return table.set_axis([name for name, _ in columns], axis=1).set_axis(index)


def _column(node: _Node) -> Any:
    if node.type == "STR":
        return node.strings()
    if "lengths" in node.slots and "Rle" in node.classes:
        return np.repeat(_column(node.slots["values"]), node.slots["lengths"].value)
    if node.type not in ("INT", "REAL", "LGL"):
        return None
    if "levels" in node.slots or node.type == "LGL":
        levels = ["FALSE", "TRUE"] if node.type == "LGL" else ["", *node.slots["levels"].strings()]
        return np.array([*levels, ""], object)[np.ma.filled(node.value.astype(int), -1)]
    for kind in _SECONDS.keys() & node.classes:
        return pd.to_datetime(node.numbers() * _SECONDS[kind], unit="s")
    return node.numbers()


def _tables(name: str, node: _Node) -> Iterator[tuple[str, RTable]]:
    """Each table in an object, under the name that `layer` knows it by."""
    slots, kind = node.slots, next(iter(node.classes), "matrix")
    if node.shape:
        yield name, RTable("R data frame" if "data.frame" in node.classes else f"R {kind}", node)
        return
    if "assayData" in slots:
        assays = sorted(slots["assayData"].items(), key=lambda assay: assay[0] != "exprs")
        annotated = (slots[part] for part in ("phenoData", "featureData") if part in slots)
        about: list[Any] = [part.slots["data"] for part in annotated]
    elif "assays" in slots and "colData" in slots:
        held = slots["assays"].slots  # until 2019, in an environment
        data = held.get("data") or dict(held[".xData"].items())[".->data"]
        assays = list(data.slots["listData"].items())
        about = [slots["colData"], *_row_data(node)]
    elif kind == "DGEList":
        parts = dict(node.items())
        assays = [("counts", parts["counts"])]
        about = [parts["samples"], parts.get("genes")]
    else:
        for member, inner in node.items() if node.type in ("LIST", "VEC") else ():
            yield from _tables(f"{name}${member}" if name else member, inner)
        return
    for assay, values in assays:
        if values.shape:
            yield f"{name}${assay}" if name else assay, RTable(f"R {kind}", values, *about)


def _row_data(experiment: _Node) -> tuple[_Node | None, list[str]]:
    """A SummarizedExperiment's table of genes and their names, which any ranges hold."""
    slots = experiment.slots.get("rowRanges", experiment).slots
    names = (slots.get("partitioning") or slots.get("ranges") or experiment).slots.get("NAMES")
    return slots.get("elementMetadata"), names.strings() if names else []


def read_r_tables(path: Path) -> dict[str, RTable]:
    """The file's tables by name: assays first, and then the largest."""
    try:
        from rdata.parser import parse_data
    except ImportError:
        raise InputError(
            f"Reading {path.name} needs rdata. Install it with: pip install 'genejury[r]'"
        ) from None
    data = read_bytes(path)
    check_memory(f"{path.name}, once parsed,", _PARSING_COPIES * len(data))
    with reading(path, "an R file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on a file's ending, which R itself does not mind
        try:
            root = _Node(parse_data(data).object)
        except (NotImplementedError, RecursionError) as error:
            raise InputError(
                f"{path.name} is no R file, or holds an object that cannot be read without R "
                f"({error}). In R, save the table alone with saveRDS(), or with write.csv()."
            ) from None
        tables = dict(_tables("", root))
    if not tables:
        held = [n for _, n in root.items()] if root.type == "LIST" else [root]
        kinds = [kind for node in held for kind in node.classes[:1]]
        raise InputError(
            f"{path.name} holds no numeric matrix, data frame, ExpressionSet or "
            f"SummarizedExperiment{f', but {listed(kinds)}' if kinds else ''}. In R, save the "
            "table of values alone with saveRDS()."
        )
    order = sorted(tables, key=lambda n: (not tables[n].is_assay, -np.prod(tables[n].shape)))
    return {name: tables[name] for name in order}

"""Tables with a row for each sample and gene, pivoted to a matrix.

They run to millions of rows, so cells stay in Arrow arrays and names become integer codes.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import filterfalse, permutations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import InputError, counted, listed, option
from genejury.io.formats.tools import LONG_TOOLS, LongTool
from genejury.io.layout.clinical import Screen, sounds_clinical
from genejury.io.layout.orientation import as_samples
from genejury.io.layout.quantities import choose, is_measure
from genejury.io.matrix import Matrix, layer_note
from genejury.io.names import find_name, find_names
from genejury.io.request import Request
from genejury.io.tables.cells import NO_NUMBER, as_text, is_number, to_numbers
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import GENE_ID, NON_DETECT, SAMPLE_ID, matching, names_ids, squeezed
from genejury.parallel.threads import map_threads

MOST_COLUMNS = 300
_MOST_QUANTITIES = 8
_FIRST_ROWS = 20_000  # nearly every column that varies within a sample does so early
_CONTROL = "marked as a control"
_RUNS = re.compile(r"replicate(name)?|(original)?run|rawfile")
_MEASURED = re.compile(r"molecule|assay|marker|variable|taxon|taxa|species|lipid|cytokine|detector")


@dataclass
class Roles:
    """The columns that could name the samples; each quantity, with those that could name its genes.

    Unless `named`, the titles do not say which column is which, and the cells must.
    """

    samples: list[int]
    quantities: dict[int, list[int]]
    tool: LongTool | None = None
    named: bool = True


def tool_roles(header: Sequence[str]) -> Roles | None:
    """The roles in a header that a known program wrote."""
    at = {squeezed(title): j for j, title in reversed(list(enumerate(header[:MOST_COLUMNS])))}

    def columns(titles: tuple[str, ...]) -> list[int]:
        return [at[key] for key in _squeezed_titles(titles) if key in at]

    for tool in LONG_TOOLS:
        if not (samples := columns(tool.samples)):
            continue
        levels = [(columns(ids), columns(values)) for ids, values in tool.quantities.items()]
        quantities = {j: genes for genes, values in levels if genes for j in values}
        if quantities:
            return Roles(samples, quantities, tool)
    return None


@cache
def _squeezed_titles(titles: tuple[str, ...]) -> list[str]:
    return list(map(squeezed, titles))


def find_roles(header: list[str], rows: list[list[str]], request: Request) -> Roles | None:
    """The roles of the columns, if the header and some rows could be those of a long table."""
    if not 3 <= len(header) <= MOST_COLUMNS:
        return None
    rows = [row for row in rows if len(row) >= len(header)]
    if roles := tool_roles(header):
        filled = {j: g for j, g in roles.quantities.items() if any(row[j] for row in rows)}
        return replace(roles, quantities=filled or roles.quantities)
    keys = list(map(squeezed, header))
    asked = find_names(header, request.wanted)
    numeric = [
        j for j, title in enumerate(header) if not names_ids(title) and _are_numbers(rows, j)
    ]
    samples = [j for j, key in enumerate(keys) if SAMPLE_ID.fullmatch(key) or _RUNS.fullmatch(key)]
    genes = [j for j, key in enumerate(keys) if GENE_ID.fullmatch(key) or _MEASURED.fullmatch(key)]
    genes = [j for j in genes if j not in asked]
    values = [j for j in numeric if keys[j] and j not in asked and not sounds_clinical(header[j])]
    values = values or [j for j in numeric if keys[j] and j not in asked]
    if request.genes_in == "columns" or (request.genes_in and len(values) > 1):
        return None
    if samples and genes and values:
        return Roles(samples, dict.fromkeys(values, genes))
    others = [j for j in range(len(header)) if j not in numeric and j not in asked]
    if 1 <= len(values) <= (_MOST_QUANTITIES if genes else 1) and len(others) >= 2:
        genes = genes or [j for j in others if j not in samples and not sounds_clinical(header[j])]
        samples = samples or [j for j in range(len(header)) if j in others or names_ids(header[j])]
        return Roles(samples, dict.fromkeys(values, genes), named=False)
    return None


def _are_numbers(rows: list[list[str]], j: int) -> bool:
    cells = [r[j] for r in rows if r[j].lower() not in NO_NUMBER and not NON_DETECT.match(r[j])]
    return 2 * sum(bool(is_number(cell)) for cell in cells) >= len(cells) and bool(rows)


@dataclass
class _Coded:
    """A column as its different cells, in order of appearance, and each row's place among them."""

    levels: list[str]
    codes: Ints

    @classmethod
    def of(cls, column: Any) -> "_Coded":
        coded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
        cells = [as_text(cell).strip('"') for cell in coded.dictionary.to_pylist()]
        merged, levels = pd.factorize(np.array(cells, object))
        codes = coded.indices.to_numpy()
        return cls(levels.tolist(), codes if len(levels) == len(cells) else merged[codes])


class LongTable:
    def __init__(self, table: Any, name: str, roles: Roles, request: Request) -> None:
        self.table, self.name, self.roles = table, name, roles
        self.request, self.notes = request, list[str]()
        self.header: list[str] = table.column_names
        self.coded = cache(lambda j: _Coded.of(self.table.column(j)))

    def matrix(self, form: str) -> Matrix | None:
        """None if the whole of the Arrow table shows that it is not long after all."""
        tool, quantities = self.roles.tool, {self.header[j]: j for j in self.roles.quantities}
        layer = self.request.layer or next(iter(self.request.data_columns), None)
        quantity = choose(quantities, layer if tool else None, self.name, in_order=True)
        if not (keys := self._keys(self.roles.quantities[quantities[quantity]])):
            return None
        self._drop_nameless(keys, quantities[quantity])
        if not tool:
            if len(quantities) > 1:
                quantities = {q: j for q, j in quantities.items() if self._varies(j, keys)}
            if not 0 < len(quantities) <= max(_MOST_QUANTITIES, len(self.coded(keys[1]).levels)):
                return None  # samples in rows, with a column such as "compound" that describes them
            measures = [q for q in quantities if is_measure(q) or squeezed(q) == "value"]
            offered = quantities if layer else measures or quantities
            quantity = choose(offered, layer, self.name, in_order=False, long=True)
        self.notes += [
            f"Pivoted a long table, with samples named by {self.header[keys[0]]!r} and genes by "
            f"{self.header[keys[1]]!r}.",
            layer_note(quantity, quantities, "the quantity "),
        ]
        form = f"{tool.name if tool else form} (long table)"
        matrix = self._fill(form, keys, quantities[quantity])
        if not tool:
            self._set_aside_clinical(matrix)
        elif tool.zero_is_missing:
            matrix.take_as_intensities()
        else:
            matrix.drop_genes(_marked(matrix.features, *tool.control_genes), "assay", _CONTROL)
            if not find_name(self.request.wanted, tool.control_samples[0]):
                matrix.drop_samples(_marked(matrix.samples, *tool.control_samples), _CONTROL)
        return matrix

    def _drop_nameless(self, keys: tuple[int, int], j: int) -> None:
        """Empty wells, blank rows and totals name no sample, or no gene."""
        blank = [
            key.codes == key.levels.index("") for key in map(self.coded, keys) if "" in key.levels
        ]
        if not blank:
            return
        nameless = np.any(blank, axis=0)
        if nameless.all():
            titles = listed(self.header[k] for k in keys)
            raise InputError(f"No row of {self.name} has both of {titles}. Fill those columns in.")
        cells = self.table.column(j).filter(nameless).to_pylist()
        if lost := sum(bool(as_text(cell)) for cell in cells):
            self.notes.append(f"Left out {counted(lost, 'row')} with no sample or no gene.")
        self.table = self.table.filter(~nameless)
        self.coded.cache_clear()

    def _set_aside_clinical(self, matrix: Matrix) -> None:
        """A table melted from a wide one may list age and stage among its genes."""
        names = matrix.features.index.tolist()
        none, values = np.zeros(len(names), bool), matrix.values[:, matrix.gene_at]
        kept = self.request.sure_genes(names)
        found = Screen(names, values, matrix.sample_at, none, none, kept).clinical
        matrix.set_aside(
            found, "variable", f"with a clinical name, unless in {option('include_columns')}"
        )

    def _keys(self, genes: list[int]) -> tuple[int, int] | None:
        """The columns that name the samples and the genes: of each kind, the most detailed."""
        request, rows, samples = self.request, self.table.num_rows, self.roles.samples
        if request.id_column is not None:
            asked = find_name(self.header, request.id_column)[:1]
            is_sample = self.roles.named and set(asked) <= set(samples)
            samples, genes = (asked, genes) if is_sample else (samples, asked)
        if not (samples and genes):
            return None
        map_threads(self.coded, list({*samples, *genes}))

        def size(j: int) -> int:
            return len(self.coded(j).levels)

        def as_genes(j: int) -> tuple[float, int]:
            return len(request.known_genes.intersection(self.coded(j).levels)), size(j)

        if self.roles.named:
            sample, gene = max(samples, key=size), max(genes, key=as_genes)
            is_long = self.roles.tool or size(sample) == 1 or max(size(sample), size(gene)) < rows
            varies = size(gene) == 1 or not _is_constant(self.coded(gene), self.coded(sample))
            return (sample, gene) if is_long and (varies or self.roles.tool) else None
        pairs = [
            (sample, gene)
            for sample, gene in permutations({*samples, *genes}, 2)
            if sample in samples and gene in genes and size(sample) > 2 and size(gene) > 1
            if rows / 1.2 < size(sample) * size(gene) <= 2 * rows
            if len(pd.unique(_cells(self.coded(sample), self.coded(gene)))) > rows / 1.2
        ]
        best = max(sorted(pairs), key=lambda pair: self._evidence(*pair), default=None)
        if best and best[::-1] in pairs and not any(self._evidence(*best)):
            one, other = (self.header[j] for j in best)
            raise InputError(
                f"{self.name} has a row for each pair of {one!r} and {other!r}, but nothing shows "
                f"which of the two names the genes. Give that column with {option('id_column')}."
            )
        return best

    def _evidence(self, sample: int, gene: int) -> list[float]:
        """Clues that are above 0 if the two columns have these roles, the strongest first."""
        labels = find_names(self.header, self.request.wanted)
        one, other = (
            [
                *as_samples(key.levels, self.request),
                sum(_is_constant(self.coded(k), key) for k in labels),
            ]
            for key in map(self.coded, (sample, gene))
        )
        return [a - b for a, b in zip(one, other, strict=True)]

    def _varies(self, j: int, keys: tuple[int, int]) -> bool:
        """Whether a column varies within samples and within genes, as far as they repeat."""
        repeating = (k for k in map(self.coded, keys) if len(k.levels) < self.table.num_rows)
        return all(self._per(j, key) is None for key in repeating)

    def _per(self, j: int, key: _Coded, rows: Flags | None = None) -> list[str] | None:
        """A column's cell for each level of `key`, if it has but one in the given rows."""
        start = _Coded.of(self.table.column(j)[:_FIRST_ROWS])
        early = _Coded(key.levels, key.codes[:_FIRST_ROWS])
        if not _is_constant(start, early, None if rows is None else rows[:_FIRST_ROWS]):
            return None
        column = self.coded(j)
        if not _is_constant(column, key, rows):
            return None
        return [column.levels[code] for code in _last(column, key, None).tolist()]

    def _fill(self, form: str, keys: tuple[int, int], j: int) -> Matrix:
        samples, genes = map(self.coded, keys)
        tool, shape = self.roles.tool, (len(samples.levels), len(genes.levels))
        check_matrix(self.name, *shape)
        numbers, non_detects = self._numbers(j, samples, genes)
        cells, values = _cells(samples, genes), np.empty(shape[0] * shape[1])
        values[cells] = numbers
        empty = np.isnan(numbers) | (numbers == 0 if tool and tool.zero_is_missing else False)
        if empty.any():  # a repeat with no value yields to one with a value
            values[cells[~empty]] = numbers[~empty]
        clashes = np.flatnonzero((values[cells] != numbers) & ~empty)
        faults = {
            int(samples.codes[i]): f"{self._place(i, samples, genes)} has more than one "
            f"{self.header[j]!r}: {as_text(numbers[i])} and {as_text(values[cells[i]])}. Average "
            "technical replicates first, give different samples different names, or leave the "
            f"sample out with {option('exclude_samples')}."
            for i in clashes[np.unique(samples.codes[clashes], return_index=True)[1]].tolist()
        }
        absent = np.ones(len(values), bool)
        absent[cells] = False
        if absent.any():
            values[absent] = np.nan
            pairs = counted(int(absent.sum()), "pair")
            self.notes.append(
                f"The table has no row for {pairs} of sample and gene: missing, not 0."
            )
        sound = ~np.isin(samples.codes, list(faults)) if faults else None
        about, features = (self._constants(key, {*keys, j}, sound) for key in (samples, genes))
        about.index.name = self.header[keys[0]]
        self._check_wanted(about, keys)
        features = features.loc[:, ~features.columns.isin(about.columns)]
        matrix = Matrix.whole(form, values.reshape(shape), about, features)
        matrix.genes_in, matrix.quantity, matrix.faults = "rows", self.header[j], faults
        matrix.notes, key = self.notes, squeezed(self.header[j])
        matrix.kind = "logs" if "npx" in key else None
        matrix.mark_as_ct(non_detects, declared=key in ("ct", "cq") or bool(tool and tool.is_ct))
        return matrix

    def _numbers(self, j: int, samples: _Coded, genes: _Coded) -> tuple[Floats, Counter[str]]:
        """A column's values, and the non-detects of qPCR among them."""
        column, found, spelling = self.table.column(j), Counter[str](), self.request.spelling
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            numbers = column.cast(pa.float64(), safe=False).to_numpy()
            return np.where(np.isin(numbers, spelling.missing_numbers), np.nan, numbers), found
        spelling = replace(
            spelling, missing=tuple(filterfalse(NON_DETECT.fullmatch, spelling.missing))
        )
        column = column.cast(pa.string()).fill_null("")
        parts = map_threads(lambda chunk: to_numbers(chunk, spelling), column.chunks)
        numbers, words = map(np.concatenate, zip(*parts, strict=True))
        cells = map(str.strip, column.filter(words).to_pylist())
        for i, cell in zip(np.flatnonzero(words).tolist(), cells, strict=True):
            if not NON_DETECT.fullmatch(cell):
                raise InputError(
                    f"{self._place(i, samples, genes)} has {cell[:60]!r} for {self.header[j]!r}, "
                    "which is not a finite number. Correct it, or give "
                    f"{option('missing', cell[:60])} if it stands for no value."
                )
            found[cell] += 1
        return numbers, found

    def _place(self, i: int, samples: _Coded, genes: _Coded) -> str:
        sample, gene = (key.levels[key.codes[i]] for key in (samples, genes))
        return f"In {self.name}, gene {gene!r} of sample {sample!r}"

    def _constants(self, key: _Coded, used: set[int], rows: Flags | None) -> pd.DataFrame:
        """The columns that have one value for each sample, or for each gene."""
        others = [j for j in range(len(self.header)) if j not in used]
        found = zip(others, map_threads(lambda j: self._per(j, key, rows), others), strict=True)
        return text_frame([(self.header[j], c) for j, c in found if c and any(c)], key.levels)

    def _check_wanted(self, samples: pd.DataFrame, keys: tuple[int, int]) -> None:
        for name in self.request.wanted_in_matrix:
            at = find_name(self.header, name)
            if at and at[0] != keys[0] and not find_name(list(samples), name):
                column, key = self.coded(at[0]), self.coded(keys[0])
                differs = _last(column, key, None)[key.codes] != column.codes
                varying = [key.levels[code] for code in np.unique(key.codes[differs])]
                raise InputError(
                    f"In {self.name}, {name!r} must be the same in all rows of a sample, but is "
                    f"empty, or differs within {listed(varying)}. Correct it, or give it in a "
                    f"sheet with {option('samples')}."
                )


def _marked(table: pd.DataFrame, title: str, pattern: str) -> Flags:
    at = find_name(list(table), title)
    return matching(table.iloc[:, at[0]].tolist(), pattern) if at else np.zeros(len(table), bool)


def _cells(samples: _Coded, genes: _Coded) -> Ints:
    """Each row's place in the flattened matrix."""
    return samples.codes.astype(np.int64) * len(genes.levels) + genes.codes


def _last(column: _Coded, key: _Coded, rows: Flags | None) -> Ints:
    """The column's code in the last row of each level of `key`."""
    last, at = np.zeros(len(key.levels), np.int32), slice(None) if rows is None else rows
    last[key.codes[at]] = column.codes[at]
    return last


def _is_constant(column: _Coded, key: _Coded, rows: Flags | None = None) -> bool:
    """Whether the column has one value for each level of `key`."""
    at = slice(None) if rows is None else rows
    return bool((_last(column, key, rows)[key.codes[at]] == column.codes[at]).all())

"""Divide a general table into the matrix and the annotation around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

import numpy as np

from genejury.arrays import Flags, Floats
from genejury.errors import counted, listed, option
from genejury.io.layout.clinical import Genes, Screen, sounds_clinical
from genejury.io.layout.orientation import check_header, choose_ids, id_candidates, orient
from genejury.io.layout.quantities import marked_as_samples, select, split_by_affix
from genejury.io.matrix import Matrix, default_names, layer_note, left_out
from genejury.io.names import find_names
from genejury.io.request import Request
from genejury.io.tables.cells import is_row_number
from genejury.io.tables.grid import Grid
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import (
    NON_DETECT,
    SUMMARY,
    describes_genes,
    is_numbered,
    matching,
    names_ids,
    squeezed,
)

_FEWEST_IN_BLOCK = 3
_FEWEST_WITH_ENDS = 40  # in a smaller table, annotation may reach the middle
# Text in place of a number, such as <LOD. A whole column of it is still data, and an error.
_SPOILT_NUMBER = re.compile(
    r"(?i)[<>≤≥].*|n\.?[dfq]\.?|.*\bl?lo[dq]\b.*|b[dq]l|not detected|[-+]?inf(inity)?|"
    r"#\w.*[!?]|[-+]?\d*[.,]\d+(e[-+]?\d+)?|[-+]?[\d.,]+ ?%"
).fullmatch
_OF_A_GROUP = re.compile(r"(?i)(\b|_)(mean|avg|average|median|sd|stde?v|sem|cv)(\b|_)").search
_COUNTER_ROWS = (
    r"^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|"
    r"not_aligned|alignment_not_unique)$"
)


@dataclass
class Declaration:
    """What a format says of a table with genes in rows.

    Attributes
    ----------
    samples : the columns that may be data, and the names of their samples.
    quantity : what they hold; if it is known, they all are data.
    ids, genes : the column that names the genes, or the names themselves.
    shown : the only columns to keep as annotation, where many are of no use.
    about : a title and a cell for each column, for each line that describes the samples.
    """

    samples: dict[int, str]
    quantity: str | None = None
    ids: int | None = None
    genes: list[str] | None = None
    shown: list[int] | None = None
    about: list[tuple[str, list[str]]] = field(default_factory=list)


def lay_out(
    grid: Grid,
    form: str,
    request: Request,
    declared: Declaration | None = None,
    genes_in: str | None = None,
) -> Matrix:
    """Find the names, the matrix and the annotation, as far as the format does not give them."""
    candidates, ids, notes = id_candidates(grid, request), None, list(grid.notes)
    if declared:
        genes_in, ids = "rows", declared.ids
        others = [j for j in candidates if j not in declared.samples or grid.is_text[j]]
        candidates = others or candidates
        notes.append("Genes are in rows, as the format says.")
    elif not genes_in:
        genes_in, evidence = orient(grid, candidates, request)
        notes.append(f"Genes are in {genes_in}, {evidence}.")
    if ids is None and not (declared and declared.genes):
        ids = choose_ids(grid, candidates, genes_in, request)
        rivals = [grid.header[j] for j in candidates if j != ids and names_ids(grid.header[j])]
        if genes_in == "rows" and ids and rivals:
            notes.append(
                f"Genes are named by {grid.header[ids]!r}; {option('id_column')} can choose "
                f"{listed(rivals)}."
            )
    table = _Table(grid, request, genes_in, ids, declared)
    table.mark_text()
    table.mark_sample_axis()
    table.mark_gene_axis()
    matrix = table.matrix(form)
    matrix.notes[:0] = notes
    return matrix


class _Axis:
    """The rows or the columns of a table: which are annotation, and which must be data."""

    def __init__(self, word: str, names: list[str]) -> None:
        self.word, self.names = word, names
        self.aside = np.zeros(len(names), bool)
        self.unused = np.zeros(len(names), bool)  # ids and empty lines: neither data nor annotation
        self.protected = np.zeros(len(names), bool)
        self.excluded = np.zeros(len(names), bool)  # by the options for columns
        self.asked = np.zeros(len(names), bool)  # as the label, group or batch
        self.reported = np.zeros(len(names), bool)  # set aside with a note of their own

    def mark(self, which: Flags | Sequence[int]) -> None:
        self.aside[which] |= ~self.protected[which]

    def rename(self, names: dict[int, str]) -> None:
        self.names = [names.get(k, name) for k, name in enumerate(self.names)]

    def is_inner(self, k: int) -> bool:
        """Lines of numbers (age) may lie between lines of text, but only near the ends."""
        reach = min(20, len(self.names) // 10)
        return reach <= k < len(self.names) - reach

    @property
    def nameless(self) -> list[int]:
        return [] if all(self.names) else [k for k, name in enumerate(self.names) if not name]

    @property
    def data(self) -> np.ndarray:
        return np.flatnonzero(~self.aside & ~self.unused)

    @property
    def annotation(self) -> list[int]:
        return np.flatnonzero(self.aside & ~self.unused).tolist()

    def named(self, at: np.ndarray) -> list[str]:
        return [self.names[k] for k in at.tolist()]


class _Table:
    def __init__(
        self,
        grid: Grid,
        request: Request,
        genes_in: str,
        ids: int | None,
        declared: Declaration | None,
    ) -> None:
        self.grid, self.request, self.genes_in = grid, request, genes_in
        self.ids, self.declared, self.notes = ids, declared, list[str]()
        self.quantity = declared.quantity if declared else None
        self.kind: str | None = None
        tall = genes_in == "rows"
        if ids is not None:
            names = grid.column(ids)
        elif declared and declared.genes:
            names = declared.genes
        else:
            what = "feature" if tall else "sample"
            names = default_names(what, len(grid.values))
            self.notes.append(
                f"No column names the rows, so they are {what}_1, {what}_2 and so on."
            )
        self.rows, self.columns = _Axis("row", names), _Axis("column", grid.header)
        self.genes, self.samples = (self.rows, self.columns) if tall else (self.columns, self.rows)
        self.values = grid.values.T if tall else grid.values
        if ids is not None:
            self.columns.unused[ids] = True
        self.in_sheet = request.in_sheet
        if declared:
            self._follow(declared)
        self._mark_nameless()
        self._follow_request()

    def _follow(self, declared: Declaration) -> None:
        columns = self.columns
        columns.rename(declared.samples)
        columns.aside[:] = True
        columns.aside[list(declared.samples)] = False
        columns.protected |= ~columns.aside & bool(declared.quantity)
        if declared.shown is not None:
            columns.unused |= columns.aside & ~np.isin(range(len(columns.names)), declared.shown)

    def _mark_nameless(self) -> None:
        grid = self.grid
        for j in self.columns.nameless:
            self.columns.unused[j] |= not grid.has_words[j] and np.isnan(grid.values[:, j]).all()
        # Under a header of several lines, pandas gives the heading of the ids a line of its own.
        headings = [i for i, name in enumerate(self.rows.names[:10]) if names_ids(name)]
        for i in [*headings, *self.rows.nameless]:
            filled = grid.words[i] | ~np.isnan(grid.values[i])
            self.rows.unused[i] = not filled[~self.columns.unused].any()

    def _follow_request(self) -> None:
        request, width = self.request, len(self.columns.names)
        if request.known_genes:
            self.genes.protected |= [name in request.known_genes for name in self.genes.names]
        both = self.columns.names + self.rows.names
        titles = self.grid.header if self.declared else []  # a sample goes by its title too
        kept, dropped = (
            request.chosen(o, both + titles) for o in ("include_columns", "exclude_columns")
        )
        for picked in kept, dropped:
            picked[: len(titles)] |= picked[len(both) :]
        if request.data_columns:
            only = request.chosen("data_columns", self.columns.names)
            dropped[:width] |= ~only & ~kept[:width]
            kept[:width] |= only
        for axis, part in (self.columns, slice(width)), (self.rows, slice(width, len(both))):
            axis.protected |= kept[part]
            axis.excluded |= dropped[part]
            axis.aside = (axis.aside & ~kept[part]) | dropped[part]
        self.genes.asked[find_names(self.genes.names, request.wanted_in_matrix)] = True
        self.genes.aside |= self.genes.asked

    def mark_text(self) -> None:
        """Rows of text above or below the numbers, and columns of text anywhere."""
        grid, rows, text = self.grid, self.rows, self.grid.is_text
        numeric = ~text & ~self.columns.unused & ~self.columns.aside
        if (numeric & grid.has_words).any():
            for order in range(len(rows.names)), reversed(range(len(rows.names))):
                for i in order:
                    words = grid.words[i] & numeric
                    if words.sum() > (~np.isnan(grid.values[i, numeric])).sum():
                        measured = self._is_measured(rows, i, grid.values[i, numeric])
                        if not (measured or _are_spoilt(grid.row(i), words)):
                            rows.mark([i])
                    elif not (rows.aside[i] or rows.unused[i]) and rows.is_inner(i):
                        break
        inside = ~rows.aside & ~rows.unused
        for j in np.flatnonzero(text & ~self.columns.unused & ~self.columns.aside).tolist():
            words = grid.words[:, j] & inside
            numbers = (~np.isnan(grid.values[:, j]) & inside).sum()
            cells = grid.column(j)
            # A few numbers among many different words: symbols that Excel made dates.
            varied = not numbers or len({cells[i] for i in np.flatnonzero(words)[:999]}) >= 3
            measured = self._is_measured(self.columns, j, grid.values[inside, j])
            if words.sum() > numbers and varied and not (measured or _are_spoilt(cells, words)):
                self.columns.mark([j])

    def _is_measured(self, axis: _Axis, k: int, values: Floats) -> bool:
        """Whether a line of mostly words is a sample or gene with bad cells, and so an error."""
        name, numbers = axis.names[k], values[~np.isnan(values)]
        if describes_genes(name) or names_ids(name):
            return False
        if axis is self.samples:
            return bool(name) and name in self.in_sheet
        if not len(numbers) or sounds_clinical(name):
            return False
        inner = len(axis.names) >= _FEWEST_WITH_ENDS and axis.is_inner(k)
        return inner or bool((numbers != np.rint(numbers)).mean() > 0.5)

    def mark_sample_axis(self) -> None:
        """Among the samples: other quantities, a gene's length or position, row numbers, totals."""
        axis, request = self.samples, self.request
        if not (self.quantity or request.data_columns):
            self._choose_quantity()
        at = axis.data
        if axis is self.rows:
            axis.mark([k for k in at.tolist() if SUMMARY.fullmatch(squeezed(axis.names[k]))])
            return
        # A sample may be called "Start" or "End", and then the sheet says so.
        unlisted = [k for k in at.tolist() if axis.names[k] not in self.in_sheet]
        found = [k for k in unlisted if describes_genes(axis.names[k])]
        ends = {*at[:2].tolist(), *at[-1:].tolist()} if self.values.shape[1] >= 8 else set()
        found += [
            k for k in ends.intersection(unlisted) if is_row_number(self.values[k, self.genes.data])
        ]
        # Words are no fault in a column that the patterns do not take for a sample.
        if request.patterns and not request.known_genes:
            wordy = (k for k in unlisted if self.grid.words[self.rows.data, k].any())
            found += [
                k for k in wordy if not any(p.search(axis.names[k]) for p in request.patterns)
            ]
        axis.mark(found)
        self._mark_strays()
        self._mark_tallies()

    def _choose_quantity(self) -> None:
        axis, at = self.samples, self.samples.data.tolist()
        if split := split_by_affix({k: axis.names[k] for k in at}, self.values, self.request.layer):
            name = self.grid.name
            self.quantity, samples = select(split, axis.names, name, self.request)
            others = [k for columns in split.values() for k in columns if k not in samples]
            axis.unused[others] = True
            axis.mark([k for k in at if k not in samples])
            axis.protected[list(samples)] = True
            axis.rename(samples)
            self.notes.append(layer_note(self.quantity, split, "the quantity "))

    def _mark_strays(self) -> None:
        """Among numbered samples, columns with no digit that are means or stand apart from them."""
        axis = self.columns
        names = {k: axis.names[k] for k in axis.data.tolist()}
        plain = {k for k, name in names.items() if not (is_numbered(name) or name in self.in_sheet)}
        if not plain or len(names) - len(plain) < _FEWEST_IN_BLOCK:
            return
        block = marked_as_samples(names)
        if len(block) < _FEWEST_IN_BLOCK:
            texts_before = np.cumsum(axis.aside & self.grid.has_words)
            runs = (set(run) for _, run in groupby(names, texts_before.__getitem__))
            block = max(runs, key=lambda run: len(run - plain))
            block = block if len(block - plain) >= _FEWEST_IN_BLOCK else plain
        axis.mark([k for k in plain if k not in block or _OF_A_GROUP(names[k])])

    def _mark_tallies(self) -> None:
        """Columns of whole numbers at either end of samples that all have fractions."""
        axis, at = self.columns, self.columns.data
        if self.values.shape[1] < _FEWEST_WITH_ENDS // 2 or len(at) < 4:
            return
        others = Genes(axis.names, self.values.T, self.genes.data, at)

        def is_tally(k: int) -> bool:
            sure = axis.protected[k] or axis.names[k] in self.in_sheet or others.surely_include(k)
            return not sure and others.have_fractions_unlike(k)

        axis.mark([k for order in (at, at[::-1]) for k in takewhile(is_tally, order.tolist())])

    def mark_gene_axis(self) -> None:
        """Among the genes: totals, ids and clinical variables."""
        axis = self.genes
        axis.mark(matching(axis.names, f"(?i)^{SUMMARY.pattern}:?$"))
        if (counters := matching(axis.names, _COUNTER_ROWS)).any():
            lines = axis.named(np.flatnonzero(counters))
            self.notes.append(left_out(lines, "summary line", "of the read counter"))
            axis.unused |= counters
            self.kind = "counts"
        if self.declared and self.declared.quantity:
            return
        # A gene that the user excludes says nothing of its neighbours.
        described = axis.asked.copy()
        for k in np.flatnonzero(axis.aside & ~axis.excluded & ~axis.unused).tolist():
            described[k] |= sounds_clinical(axis.names[k])
        aside = axis.aside | axis.unused
        screen = Screen(
            axis.names, self.values, self.samples.data, aside, described, axis.protected
        )
        screen.flag_neighbours(beside_names=axis is self.columns)
        axis.reported = screen.clinical | screen.flagged
        axis.aside |= axis.reported
        for found, why in (
            (screen.clinical, "by a clinical name"),
            (screen.flagged, "being beside the sample columns and unlike the genes"),
        ):
            if names := axis.named(np.flatnonzero(found)):
                self.notes.append(
                    f"Took {counted(len(names), axis.word)} of numbers for annotation, {why}: "
                    f"{listed(names, 30)}. If one is a gene, name it in "
                    f"{option('include_columns')}."
                )

    def matrix(self, form: str) -> Matrix:
        grid, rows, columns = self.grid, self.rows.data, self.columns.data
        if not (self.declared or self.columns.protected.any()):
            check_header(grid, self.columns.named(columns[:200]), self.request)
        non_detects = grid.clear_non_detects(rows, columns, self.request.spelling)
        remedy = (
            f" If the whole row or column is annotation, name it in {option('exclude_columns')}."
        )
        grid.check_numbers(rows, columns, self.rows.named(rows), remedy)
        title = None if self.ids is None else grid.header[self.ids] or None
        down = text_frame(grid.table(self.columns.annotation, rows), self.rows.named(rows), title)
        lines = [(self.rows.names[i], grid.row(i)) for i in self.rows.annotation]
        lines += self.declared.about if self.declared else []
        across = text_frame(
            ((name, [cells[j] for j in columns.tolist()]) for name, cells in lines),
            self.columns.named(columns),
        )
        samples, features = (across, down) if self.genes is self.rows else (down, across)
        for axis, what in (self.genes, "genes"), (self.samples, "samples"):
            names = [
                axis.names[k] or f"{axis.word} {k + 1}"
                for k in axis.annotation
                if not axis.reported[k]
            ]
            used = find_names(names, self.request.wanted)
            if names := [name for k, name in enumerate(names) if k not in used]:
                self.notes.append(left_out(names, axis.word, f"as annotation, not {what}", 30))
        at = self.samples.data, self.genes.data
        matrix = Matrix(
            form, self.genes_in, self.values, samples, features, *at, tabular=True, notes=self.notes
        )
        matrix.kind, matrix.quantity = self.kind, self.quantity
        matrix.mark_as_ct(non_detects)
        return matrix


def _are_spoilt(cells: list[str], words: Flags) -> bool:
    return all(
        _SPOILT_NUMBER(cells[k]) or NON_DETECT.fullmatch(cells[k])
        for k in np.flatnonzero(words)[:200]
    )

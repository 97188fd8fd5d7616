"""Tell numbers about samples (age, a test score, a row number) from genes.

1. An accession, or a name that begins as a third of all names do, is a gene.
2. A clinical name is annotation wherever it stands. One that a gene has too (AGE) needs a second
   sign: see 3.
3. Next to the sample columns, a column that is named or valued unlike the genes is flagged, and
   so on inwards up to the first column that is like them.
4. So are up to three columns between two that describe the samples.
5. Once the classes are known, a column with one value for each is the label, coded as numbers.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import listed, option
from genejury.io.matrix import Matrix
from genejury.io.request import Request
from genejury.io.tables.cells import is_row_number
from genejury.io.vocabulary import (
    CLINICAL,
    CLINICAL_OR_GENE,
    FILLER,
    LOOKS_LIKE_GENE,
    matching,
    squeezed,
    tokens,
)

_VOCABULARY = CLINICAL | CLINICAL_OR_GENE
_ANY_WORD = rf"(?i)(^|[^a-z0-9])({'|'.join(sorted(_VOCABULARY))})"
_RARE = 0.01
_MOST_BETWEEN = 3
_SAMPLED_ROWS, _SAMPLED_GENES = 100, 1000
_SURE_COPY = 12  # with fewer samples, one of many genes can follow the classes by chance
# What a name may have that the genes' names lack, and how many columns it takes to tell.
_TRAITS = {
    "[a-z]": 8,
    "^[a-z]": 20,
    " ": 20,
    "_": 20,
    "[a-z]{4}": 100,
    r"^[^a-z\d]*$": 100,
    r"^\D*$": 100,
}


def sounds_clinical(name: str) -> bool:
    """Whether half the words are clinical: so "disease duration", not "tumor necrosis factor"."""
    words = tokens(name)
    known = sum(word in _VOCABULARY or word in FILLER for word in words)
    return 2 * known >= len(words) and not _VOCABULARY.isdisjoint(words)


def sampled(values: Floats, rows: Ints, genes: Ints) -> Floats:
    """Some cells from all over the given rows and genes."""
    return values[np.ix_(_thinned(rows, _SAMPLED_ROWS), _thinned(genes, _SAMPLED_GENES))]


def are_whole(cells: Floats) -> Flags:
    """For each column, whether it holds only whole numbers."""
    return np.asarray(((cells == np.rint(cells)) | np.isnan(cells)).all(axis=0))


def _thinned(at: Ints, most: int) -> Ints:
    return at[:: 1 + len(at) // most]


def _levels(cells: Floats) -> Ints:
    """For each column, how many different numbers it holds."""
    return np.asarray(1 + (np.diff(np.sort(cells, axis=0), axis=0) > 0).sum(axis=0))


def _middle(cells: Floats) -> float:
    """The lower median, so that a gene that is very high in half the samples is not odd."""
    return float(np.nanquantile(cells, 0.5, method="lower"))


def _beginning(name: str) -> str:
    return re.sub(r"\d+", "0", name)[:3]


class Genes:
    """The names and values of the `columns` away from both ends, where annotation seldom is."""

    def __init__(self, names: Sequence[str], values: Floats, rows: Ints, columns: Ints) -> None:
        self._names, self._values, self._rows = names, values, rows
        edge, self._count = min(30, len(columns) // 4), len(columns)
        self._inner = _thinned(columns[edge : len(columns) - edge], _SAMPLED_GENES)
        some = names[:: 1 + len(names) // _SAMPLED_GENES]
        common = Counter(map(_beginning, some)).items()
        self._beginnings = {start for start, n in common if n >= max(10, len(some) / 3)}

    def surely_include(self, j: int) -> bool:
        name = self._names[j]
        return _beginning(name) in self._beginnings or bool(re.search(LOOKS_LIKE_GENE, name))

    def are_named_unlike(self, j: int) -> bool:
        return any(re.search(trait, self._names[j]) for trait in self._rare_traits)

    @cached_property
    def _rare_traits(self) -> list[str]:
        names = [self._names[j] for j in self._inner]
        telling = (trait for trait, fewest in _TRAITS.items() if self._count >= fewest)
        return [trait for trait in telling if matching(names, trait).mean() < _RARE]

    @cached_property
    def _cells(self) -> Floats:
        cells = sampled(self._values, self._rows, self._inner)
        return cells[:, _levels(cells) > 1]

    def are_valued_unlike(self, j: int) -> bool:
        """Fractions among counts, codes or whole numbers among fractions, or far above all logs."""
        column, cells = self._values[self._rows, j][:, None], self._cells
        if _levels(column)[0] < 2 or cells.shape[1] < 3:
            return False
        count, whole = cells.shape[1], are_whole(column)[0]
        if count >= 10 and not whole and are_whole(cells).all():
            return True
        if count >= 20 and whole and _levels(column)[0] <= 3:
            return bool((_levels(cells) <= 5).mean() < _RARE)
        return self.have_fractions_unlike(j) or _middle(column) > 1.5 * self._ceiling

    def lie_apart_from(self, j: int) -> bool:
        """Whether most of a column is beyond all the genes' logs, as one gene may be too."""
        column, cells = self._values[self._rows, j], self._cells
        if cells.shape[1] < 3 or np.isnan(column).all() or self._ceiling == np.inf:
            return False
        return not np.nanmin(cells) <= _middle(column) <= np.nanmax(cells)

    def have_fractions_unlike(self, j: int) -> bool:
        """Whether a column is whole numbers, of a size at which the others show fractions."""
        column, cells = self._values[self._rows, j], self._cells
        if np.isnan(column).all() or not (
            cells.size and are_whole(column) and np.nanmax(column) > 0
        ):
            return False
        as_large = np.abs(cells)[np.abs(cells) >= np.median(column[column > 0])]
        fractional = (as_large % 1 > 0).mean() > 0.5 if len(as_large) else self._ceiling < np.inf
        return bool(fractional and are_whole(cells).mean() < _RARE)

    @cached_property
    def _ceiling(self) -> float:
        """The largest value, if the values are logs or proportions. Abundances have no limit."""
        sizes = np.abs(self._cells)[np.abs(self._cells) > 0]
        return float(sizes.max()) if sizes.max() < min(50, 10 * np.median(sizes)) else np.inf


class Screen:
    """Finds annotation among the columns of `values` (samples x columns), in the given rows.

    `aside` marks the columns already known not to be genes, `described` those of them that describe
    the samples, and `protected` those known to be genes. Afterwards `clinical` marks what rule 2
    finds, and `flagged` what rules 3 and 4 do.
    """

    def __init__(
        self,
        names: Sequence[str],
        values: Floats,
        rows: Ints,
        aside: Flags,
        described: Flags,
        protected: Flags,
    ) -> None:
        self._names, self._values, self._rows, self._protected = names, values, rows, protected
        hits = np.flatnonzero(matching(names, _ANY_WORD) & ~aside).tolist()
        self._hits = {j for j in hits if sounds_clinical(names[j])}
        plain = ~aside
        plain[list(self._hits)] = False
        self._genes = Genes(names, values, rows, np.flatnonzero(plain))
        # OmicLearn marks clinical columns with a leading underscore; SAS puts one before a digit.
        marked = matching(names, "^_[A-Za-z]") & ~aside & ~protected
        self.clinical = marked & (2 * marked.sum() < len(names))
        self.clinical[[j for j in self._hits if self._is_clinical(j)]] = True
        self._described = described | self.clinical
        self._aside = aside | self.clinical
        self.flagged = np.zeros(len(names), bool)

    def flag_neighbours(self, *, beside_names: bool) -> None:
        """`beside_names` says that the samples' names are a column, as the label would be."""
        count, described = len(self._names), np.flatnonzero(self._described).tolist()
        starts = [
            (0, 1),
            (count - 1, -1),
            *((j + step, step) for j in described for step in (1, -1)),
        ]
        for start, step in starts:
            self._walk(start, step, by_name=beside_names or bool(described))
        for before, after in pairwise(np.flatnonzero(self._described | self.flagged).tolist()):
            if 0 < after - before - 1 <= min(_MOST_BETWEEN, count // 10) and not self._is_sorted:
                run = range(before + 1, after)
                self.flagged[[j for j in run if not (self._aside[j] or self._is_gene(j))]] = True

    @cached_property
    def _is_sorted(self) -> bool:
        """Sorting by name scatters annotation among the genes. Programs differ on punctuation."""
        names = map(squeezed, self._names[:: 1 + len(self._names) // _SAMPLED_GENES])
        return bool(np.mean([a <= b for a, b in pairwise(names)]) >= 0.9)

    def _is_gene(self, j: int) -> bool:
        return bool(self._protected[j]) or self._genes.surely_include(j)

    def _is_clinical(self, j: int) -> bool:
        words = [word for word in tokens(self._names[j]) if not word.isdecimal()]
        if self._is_gene(j) or not all(word in _VOCABULARY or word in FILLER for word in words):
            return False
        if len(words) > 1 or words[0] in CLINICAL:
            return True
        genes = self._genes
        return genes.are_named_unlike(j) or genes.are_valued_unlike(j) or genes.lie_apart_from(j)

    def _walk(self, j: int, step: int, *, by_name: bool) -> None:
        while 0 <= j < len(self._names) and not (self._described[j] or self.flagged[j]):
            if not self._aside[j]:
                if not self._is_unlike(j, by_name=by_name):
                    return
                self.flagged[j] = True
            j += step

    def _is_unlike(self, j: int, *, by_name: bool) -> bool:
        column = self._values[self._rows, j]
        if len(column) >= 4 and is_row_number(column) and not self._protected[j]:
            return True
        if self._is_gene(j):
            return False
        # Only fractions like the genes' speak for a name such as AGE: a count could be an age.
        suspect = j in self._hits and (len(tokens(self._names[j])) > 1 or are_whole(column))
        named = by_name and (suspect or self._genes.are_named_unlike(j))
        return bool(named) or self._genes.are_valued_unlike(j)


def set_aside_coded_labels(
    matrix: Matrix, request: Request, known: Flags, classes: Ints, each: str = "class"
) -> None:
    """Rule 5. `classes` are those of the `known` samples.

    A rare gene's counts can equal the label by chance. So an accession stays, and so does a count
    that stands among the genes and is named like them.
    """
    rows = matrix.sample_at[known]
    copies = _copies(matrix.values, rows, matrix.gene_at, classes)
    if not copies.any():
        return
    names = matrix.features.index.tolist()
    copies &= ~request.sure_genes(names)
    real = copies & matching(names, LOOKS_LIKE_GENE)
    genes = Genes(names, matrix.values, rows, np.flatnonzero(~copies))
    counts = are_whole(sampled(matrix.values, rows, matrix.gene_at)).all()
    for j in np.flatnonzero(copies & ~_at_ends(copies)).tolist():
        real[j] |= genes.surely_include(j) or (counts and not genes.are_named_unlike(j))
    note = (
        f"Kept as genes, though they have one value for each {each}: "
        f"{listed(matrix.features.index[real])}. If one is the outcome, name it in "
        f"{option('exclude_columns')}."
    )
    if real.any() and note not in matrix.notes:
        matrix.notes.append(note)
    matrix.set_aside(copies & ~real, "numeric variable", f"with one value for each {each}")


def _at_ends(flags: Flags) -> Flags:
    run = np.logical_and.accumulate
    return np.asarray(run(flags) | run(flags[::-1])[::-1])


def _copies(values: Floats, rows: Ints, genes: Ints, classes: Ints) -> Flags:
    """Which `genes` have one value for each class, and are not constant.

    A real gene varies within a class, however well it separates them. Among genotypes or other
    few-valued data, and in a handful of samples, only a column at either end is taken for a copy.
    """
    members = [rows[classes == k] for k in np.unique(classes)]
    copies = np.zeros(len(genes), bool)
    if len(members) < 2 or len(rows) < 2 * len(members):
        return copies
    alive = np.arange(len(genes))
    for group in members:
        level = values[group[0], genes[alive]]
        for row in group[1:]:
            cells = values[row, genes[alive]]
            same = ~(np.abs(cells - level) > 0)
            alive, level = alive[same], np.fmax(level, cells)[same]
    for at in np.array_split(alive, 1 + len(alive) // 4096):
        cells = values[np.ix_(rows, genes[at])]
        varied = np.fmax.reduce(cells, axis=0) > np.fmin.reduce(cells, axis=0)
        copies[at] = varied & (np.isnan(cells).mean(axis=0) <= 0.2)
    if copies.any() and (
        len(rows) < _SURE_COPY or _is_discrete(sampled(values, rows, genes[~copies]))
    ):
        copies = _at_ends(copies)
    return copies


def _is_discrete(cells: Floats) -> bool:
    """Whether the cells take only a few values, as genotypes do."""
    return len(np.unique(cells[~np.isnan(cells)])) <= 5

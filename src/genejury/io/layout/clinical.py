"""Tell numbers about samples (age, batch, a row number, a coded label) from genes.

A name alone proves little, since AGE and SEX are also aliases of genes. So three things are
weighed: the name, whether the values are unlike those of the genes, and whether the column stands
at either end of the table, where people put annotation.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.io.tables.cells import is_row_number
from genejury.io.vocabulary import CLINICAL, CLINICAL_OR_GENE, FILLER, matching, tokens

_VOCABULARY = CLINICAL | CLINICAL_OR_GENE
_ANY_WORD = rf"(?i)(^|[^a-z0-9])({'|'.join(sorted(_VOCABULARY))})"
_PROSE = re.compile(r"(?!.*_at$)[A-Za-z][a-z]{2,}([ _.-][A-Za-z]+)*([ _]*[(\[].*)?").fullmatch
_MOUSE = re.compile(r"(?!Gene|Feat|Probe|Prot|Peak|Var)[A-Z][a-z][a-z\d-]*").fullmatch
_MOLECULES = frozenset({"gene", "probe", "protein", "factor", "antigen", "acid"})
_SAMPLED = 400
_MOST_UNKNOWN = 30
_SURE_COPY = 12  # with fewer samples, one of many genes can follow the classes by chance


def sounds_clinical(name: str) -> bool:
    return not _VOCABULARY.isdisjoint(tokens(name))


def _is_like_a_word(name: str) -> bool:
    """Beside mouse symbols such as Cd4, the gene Impact does not stand out."""
    return bool(_PROSE(name) or _MOUSE(name))


def _levels(column: Floats) -> Floats:
    return np.unique(column[~np.isnan(column)])


def _is_whole(levels: Floats) -> bool:
    return len(levels) > 1 and bool((levels == np.rint(levels)).all())


def _spread(at: Ints, most: int) -> Ints:
    return at[:: 1 + len(at) // most]


class _Genes:
    """What the columns that are surely genes look like."""

    def __init__(self, names: Sequence[str], values: Floats, rows: Ints, genes: Ints) -> None:
        inner = _spread(genes[len(genes) // 5 : len(genes) - len(genes) // 5], _SAMPLED)
        cells = np.sort(values[np.ix_(_spread(rows, 100), inner)], axis=0)
        steps = (np.diff(cells, axis=0) > 0).sum(axis=0)
        whole = ((cells == np.rint(cells)) | np.isnan(cells)).all(axis=0)[steps > 0]
        self.fractional = len(whole) > 0 and whole.mean() < 0.01
        self.discrete = len(_levels(cells)) <= 5
        self.low = np.fmin.reduce(cells, axis=None, initial=np.inf)
        self.high = np.fmax.reduce(cells, axis=None, initial=-np.inf)
        self.many = len(inner) >= 5
        self.names = [names[j] for j in inner]

    def share(self, test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, self.names))) / max(1, len(self.names))

    def hardly_any(self, test: Callable[[str], object]) -> bool:
        """In a small panel, one such name may be a clinical column that is not yet known."""
        return self.share(test) < 0.02 + self.many * 1.5 / max(10, len(self.names))

    def differ_from(self, levels: Floats) -> bool:
        if len(levels) < 2:
            return False
        if _is_whole(levels) and (self.fractional or (len(levels) == 2 and not self.discrete)):
            return True
        return self.many and not self.low <= np.median(levels) <= self.high


class Screen:
    """Finds annotation among the columns of `values` (samples x columns), in the given rows.

    `sure` marks columns already known to be annotation, and `protected` those known to be genes.
    Afterwards `found` marks the annotation, and `doubtful` lists columns kept with misgivings.
    """

    def __init__(
        self, names: Sequence[str], values: Floats, rows: Ints, sure: Flags, protected: Flags
    ) -> None:
        self._names, self._values, self._rows, self._protected = names, values, rows, protected
        self.found, self.doubtful = sure.copy(), list[str]()
        hits = np.flatnonzero(matching(names, _ANY_WORD) & ~sure & ~protected)
        hits = hits[[sounds_clinical(names[j]) for j in hits.tolist()]]
        plain = ~sure
        plain[hits] = False
        self._genes = _Genes(names, values, rows, np.flatnonzero(plain))
        for j in hits.tolist():
            self.found[j] = self._is_annotation(j, at_end=False)
        self._hits = set(hits.tolist())
        self._words_stand_out = self._genes.many and self._genes.hardly_any(_is_like_a_word)
        self._fill_gaps()
        self._walk_in(range(len(names)))
        self._walk_in(reversed(range(len(names))))

    def _is_odd(self, j: int) -> bool:
        """Named like RIN or albumin: no proof alone, but annotation if between annotation."""
        odd = j in self._hits or (self._words_stand_out and bool(_PROSE(self._names[j])))
        return odd and not self._protected[j]

    def _fill_gaps(self) -> None:
        for before, after in pairwise(np.flatnonzero(self.found).tolist()):
            if after - before <= _MOST_UNKNOWN and all(map(self._is_odd, range(before + 1, after))):
                self.found[before:after] = True

    def _walk_in(self, columns: Iterable[int]) -> None:
        """From one end to the first gene."""
        unknown: list[int] = []
        for j in columns:
            if self.found[j] or self._is_annotation(j, at_end=True):
                self.found[[*unknown, j]], unknown = True, []
            elif self._is_odd(j):
                unknown.append(j)
                if len(unknown) > _MOST_UNKNOWN:
                    return
            else:
                break
        self.doubtful += [self._names[j] for j in unknown]

    def _is_annotation(self, j: int, *, at_end: bool) -> bool:
        if self._protected[j]:
            return False
        name, column = self._names[j], self._values[self._rows, j]
        levels, genes = _levels(column), self._genes
        words = [word for word in tokens(name) if not word.isdecimal()]
        known = [word for word in words if word in _VOCABULARY]
        if at_end and len(column) >= 4 and is_row_number(column):
            return True
        if known and all(word in _VOCABULARY or word in FILLER for word in words):
            like_symbol = name.isupper() and not at_end
            if len(words) > 1 or (words[0] in CLINICAL and not like_symbol):
                return True
            return self._is_not_the_gene(name, levels, at_end=at_end)
        if not at_end:
            return False
        if known and _MOLECULES.isdisjoint(words):
            described = genes.share(lambda gene: " " in gene) > 0.1
            return genes.differ_from(levels) or not (described or CLINICAL.isdisjoint(known))
        named_as_gene = name.isupper() or any(map(str.isdigit, name))
        coded = genes.many and genes.fractional and _is_whole(levels)
        return coded and (not named_as_gene or (len(levels) == 2 and not name.isalnum()))

    def _is_not_the_gene(self, name: str, levels: Floats, *, at_end: bool) -> bool:
        """For a name such as AGE, which could be either."""
        genes = self._genes
        if name.isalpha() and not name.isupper():
            style = str.islower if name.islower() else str.istitle
            of_mouse = name.istitle() and name not in ("Age", "Sex") and genes.share(_MOUSE) > 0.5
            if not of_mouse and genes.hardly_any(lambda gene: gene.isalpha() and style(gene)):
                return True
        if genes.fractional and _is_whole(levels):
            return True
        ages = name.casefold() == "age" and _is_whole(levels) and 15 <= levels[0] < levels[-1] < 110
        return at_end and (ages or genes.differ_from(levels))


def copies_of_label(values: Floats, rows: Ints, genes: Ints, classes: Ints) -> Flags:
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
    if copies.any():
        others = values[np.ix_(_spread(rows, 100), _spread(genes[~copies], _SAMPLED))]
        if len(rows) < _SURE_COPY or len(_levels(others)) <= 5:
            run = np.logical_and.accumulate
            copies = run(copies) | run(copies[::-1])[::-1]
    return copies

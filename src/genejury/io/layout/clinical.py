"""Tell numbers about samples (age, batch, a row number) from genes.

A name alone proves little, since AGE and SEX are also aliases of genes. So three things are
weighed: the name, whether the values are unlike those of the genes, and whether the column stands
at either end of the table, where people put annotation.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.io.layout.typical import TypicalGenes, in_alphabetical_order, is_whole, levels_of
from genejury.io.tables.cells import is_row_number
from genejury.io.vocabulary import (
    CLINICAL,
    CLINICAL_OR_GENE,
    FILLER,
    LOOKS_LIKE_GENE,
    matching,
    tokens,
)

_VOCABULARY = CLINICAL | CLINICAL_OR_GENE
_ANY_WORD = rf"(?i)(^|[^a-z0-9])({'|'.join(sorted(_VOCABULARY))})"
_PROSE = re.compile(r"(?!.*_at$)[A-Za-z][a-z]{2,}([ _.-][A-Za-z]+)*([ _]*[(\[].*)?").fullmatch
_MOUSE = re.compile(r"(?!Gene|Feat|Probe|Prot|Peak|Var)[A-Z][a-z][a-z\d-]*").fullmatch
_MOLECULES = frozenset({"gene", "probe", "protein", "factor", "antigen", "acid"})
_MOST_UNKNOWN = 30
_FEW = 3


def sounds_clinical(name: str) -> bool:
    return not _VOCABULARY.isdisjoint(tokens(name))


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def _is_like_a_word(name: str) -> bool:
    """Beside mouse symbols such as Cd4, the gene Impact does not stand out."""
    return bool(_PROSE(name) or _MOUSE(name))


class Screen:
    """Finds annotation among the columns of `values` (samples x columns), in the given rows.

    `sure` marks columns already known not to be genes, `described` those of them that are known to
    describe the samples, and `protected` those known to be genes.
    Afterwards `found` marks the annotation, and `doubtful` lists columns kept with misgivings.
    """

    def __init__(
        self,
        names: Sequence[str],
        values: Floats,
        rows: Ints,
        sure: Flags,
        described: Flags,
        protected: Flags,
    ) -> None:
        self._names, self._values, self._rows, self._protected = names, values, rows, protected
        self.found, self.doubtful = sure.copy(), list[str]()
        self._longest_run = min(_MOST_UNKNOWN, len(names) // 10)
        hits = np.flatnonzero(matching(names, _ANY_WORD) & ~sure & ~protected)
        hits = hits[[sounds_clinical(names[j]) for j in hits.tolist()]]
        plain = ~sure
        plain[hits] = False
        self._genes = TypicalGenes(names, values, rows, np.flatnonzero(plain))
        for j in hits.tolist():
            self.found[j] = self._is_annotation(j, at_end=False)
        self._hits = set(hits.tolist())
        self._words_stand_out = self._genes.many and self._genes.hardly_any(_is_like_a_word)
        self._fill_odd_runs()
        self._fill_short_runs(described | (self.found & ~sure))
        self._walk_in(range(len(names)))
        self._walk_in(range(len(names))[::-1])

    def _is_odd(self, j: int) -> bool:
        """Named like RIN or albumin: no proof alone, but annotation if between annotation."""
        name = self._names[j]
        wordy = self._words_stand_out and bool(_PROSE(name))
        return (j in self._hits or wordy or self._is_no_accession(name)) and not self._protected[j]

    def _is_no_accession(self, name: str) -> bool:
        """Named like LDH among ids like ENSG00000111716. A transgene may be, too."""
        plain = not _has_digit(name) and not re.search(LOOKS_LIKE_GENE, name)
        return plain and self._genes.are_accessions

    def _fill_odd_runs(self) -> None:
        for before, after in pairwise(np.flatnonzero(self.found).tolist()):
            if after - before <= _MOST_UNKNOWN and all(map(self._is_odd, range(before + 1, after))):
                self.found[before:after] = True

    def _is_surely_gene(self, j: int) -> bool:
        return bool(self._protected[j] or re.search(LOOKS_LIKE_GENE, self._names[j]))

    def _is_unlike_genes(self, j: int) -> bool:
        levels = levels_of(self._values[self._rows, j])
        return (
            self._is_odd(j) or self._genes.differ_from(levels) or self._genes.are_finer_than(levels)
        )

    def _fill_short_runs(self, described: Flags) -> None:
        """Columns between two that describe the samples do so too, if few or unlike the genes."""
        for before, after in pairwise(np.flatnonzero(described).tolist()):
            if not 0 < after - before - 1 <= self._longest_run:
                continue
            # Sorting by name scatters annotation among the genes.
            if self._genes.are_sorted and in_alphabetical_order(self._names[before : after + 1]):
                continue
            run = [j for j in range(before + 1, after) if not self._is_surely_gene(j)]
            if len(run) <= _FEW or 2 * sum(map(self._is_unlike_genes, run)) >= len(run):
                self.found[run] = True
            else:
                self.doubtful += [self._names[j] for j in run if not self.found[j]]

    def _coarse_run(self, columns: Iterable[int]) -> list[int]:
        """The columns at one end that are rounded unlike the genes; very many are another assay."""
        run: list[int] = []
        for j in columns:
            if self.found[j]:
                continue
            if self._genes.are_finer_than(levels_of(self._values[self._rows, j])):
                run += [] if self._is_surely_gene(j) else [j]
            elif not self._is_odd(j):
                break
        return run if len(run) <= self._longest_run else []

    def _walk_in(self, columns: range) -> None:
        """From one end to the first gene."""
        self.found[self._coarse_run(columns[: 4 * _MOST_UNKNOWN])] = True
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
        levels, genes = levels_of(column), self._genes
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
            in_prose = genes.share(lambda gene: " " in gene) > 0.1
            return genes.differ_from(levels) or not (in_prose or CLINICAL.isdisjoint(known))
        named_as_gene = name.isupper() or _has_digit(name)
        coded = genes.many and genes.would_have_fractions(levels)
        if self._is_no_accession(name):
            return coded or genes.are_logs_far_below(levels)
        return coded and (not named_as_gene or (len(levels) == 2 and not name.isalnum()))

    def _is_not_the_gene(self, name: str, levels: Floats, *, at_end: bool) -> bool:
        """For a name such as AGE, which could be either."""
        genes = self._genes
        if name.isalpha() and not name.isupper():
            style = str.islower if name.islower() else str.istitle
            of_mouse = name.istitle() and name not in ("Age", "Sex") and genes.share(_MOUSE) > 0.5
            if not of_mouse and genes.hardly_any(lambda gene: gene.isalpha() and style(gene)):
                return True
        if genes.would_have_fractions(levels):
            return True
        ages = name.casefold() == "age" and is_whole(levels) and 15 <= levels[0] < levels[-1] < 110
        return at_end and (ages or genes.differ_from(levels))

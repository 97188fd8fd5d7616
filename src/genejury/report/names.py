"""The names that people know a result's genes by. Files for programs keep the ids."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from genejury.io import nouns
from genejury.io.annotation import SYMBOL
from genejury.io.nouns import BATCH, RANK, Noun
from genejury.io.vocabulary import DESCRIPTION, squeezed
from genejury.report.tables import shortened

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_TAXONOMY = re.compile(r"taxon(omy)?|(consensus)?lineage")
_LINEAGE = re.compile(rf"{RANK}[^;|]*[;|]|(Bacteria|Archaea|Eukaryota)[;|]")
_NAMED_RANK = re.compile(rf"(?:^|(?<=[;|])) ?(?={RANK}\[?[A-Z]|[A-Z](?!_\d))")
_ASIDE = re.compile(r"(?: \([^()]*\)| \[[^][]*\]| OS=.*)$")  # the details that end a description
_NO_NAME = frozenset({"", "-", "--", "---", "na", "n/a", "nan", "null", "none", "unknown"})
_LONGEST_DESCRIPTION = 40


class Name(str):
    """A gene's name, with the `id` in brackets if one is given. It knows where to be cut."""

    known: str
    id: str
    is_prose: bool

    def __new__(cls, known: str, id: str = "", is_prose: bool = False) -> Name:
        name = super().__new__(cls, f"{known} ({id})" if id else known)
        name.known, name.id, name.is_prose = known, id, is_prose
        return name

    def cut(self, most: int) -> str:
        """One line of at most `most` characters. A lineage loses its start, and prose its end."""
        text = str(self)
        if len(text) <= most:
            return shortened(text, most)
        if self.id:
            id = shortened(self.id, max(most // 2, most - len(self.known) - 3, 3))
            known = Name(self.known, is_prose=self.is_prose)
            return f"{known.cut(max(most - len(id) - 3, 3))} ({id})"
        if _LINEAGE.match(text):
            return shortened(f"…{text[1 - most :]}", most)
        if self.is_prose:
            return shortened(f"{text[: most - 1].rstrip()}…", most)
        return shortened(re.sub(f"^{RANK}", "", text), most)


class Names:
    """Looks a gene's name up by its id. No two genes get the same name.

    `column` is the annotation that the names come from, if any.
    """

    def __init__(self, features: pd.DataFrame, ids: Iterable[Any]) -> None:
        self.column = _naming_column(features)
        ids = [str(gene) for gene in ids]
        cells = [""] * len(ids) if self.column is None else features[self.column].tolist()
        self._is_prose = bool(DESCRIPTION.fullmatch(squeezed(str(self.column))))
        self._known = {
            gene: known
            for gene, cell in zip(ids, cells, strict=True)
            if (known := _known_name(gene, cell, self._is_prose)) != gene
        }
        self._uses = Counter(self._known.get(gene, gene) for gene in ids if self._known)

    def __call__(self, gene: Any) -> Name:
        """The name, with the id beside it only if another gene has that name too."""
        known = self.known(gene)
        return self.with_id(gene) if self._uses[known] > 1 else known

    def with_id(self, gene: Any) -> Name:
        """The name and the id, or the id alone where it ends with the name."""
        known = self.known(gene)
        if str(gene).endswith(known):
            return Name(str(gene))
        return Name(str(known), str(gene), self._is_prose)

    def known(self, gene: Any) -> Name:
        """The name alone, for a table that has the id in another column."""
        id = str(gene)
        return Name(self._known.get(id, id), is_prose=self._is_prose and id in self._known)

    def has_other_ids(self, genes: Iterable[Any]) -> bool:
        """Whether a table of `genes` needs a column of ids beside the names."""
        return not all(id.endswith(self._known.get(id, id)) for id in map(str, genes))

    @property
    def are_all_ids(self) -> bool:
        """Whether every gene goes by its whole id."""
        return not self._known

    def of(self, genes: Iterable[Any]) -> list[Name]:
        return [self(gene) for gene in genes]


_Value = TypeVar("_Value")


def _once_for_each(function: Callable[[Discovery], _Value]) -> Callable[[Discovery], _Value]:
    """Keep what `function` gives for as long as the result lives."""
    kept: WeakKeyDictionary[Discovery, _Value] = WeakKeyDictionary()

    def look_up(found: Discovery) -> _Value:
        if found not in kept:
            kept[found] = function(found)
        return kept[found]

    return look_up


@_once_for_each
def names_of(found: Discovery) -> Names:
    return Names(found.cohort.features, found.study.genes.tolist())


@_once_for_each
def noun_of(found: Discovery) -> Noun:
    return nouns.noun_of(found.cohort, found.settings.feature_name)


def batch_noun_of(found: Discovery) -> Noun:
    """What `Study.batch` holds. Pooled cohorts stand there, split by any batches of their own."""
    study = found.study
    if study.cohorts is None or study.batch_names is None:
        return BATCH
    if len(study.batch_names) > len(study.cohort_kinds):
        return Noun("cohort and batch", "cohorts and batches")
    return Noun("cohort", "cohorts")


def _naming_column(features: pd.DataFrame) -> Any:
    """The reader has put the best name first; a taxonomy may stand anywhere."""
    for place, title in enumerate(features.columns):
        key = squeezed(str(title))
        is_name = place == 0 and (SYMBOL.fullmatch(key) or DESCRIPTION.fullmatch(key))
        if is_name or _TAXONOMY.fullmatch(key):
            return title
    return None


def _known_name(gene: str, cell: Any, is_prose: bool) -> str:
    text = cell.strip() if isinstance(cell, str) else ""
    if text.lower() in _NO_NAME:
        text, is_prose = gene, False
    if _LINEAGE.match(text):
        # From the last rank with a proper name: "s__fragilis" or "g__uncultured" says too little.
        starts = [rank.end() for rank in _NAMED_RANK.finditer(text)]
        return text[max(starts, default=0) :]
    if is_prose:
        return Name(_ASIDE.sub("", text), is_prose=True).cut(_LONGEST_DESCRIPTION)
    return text

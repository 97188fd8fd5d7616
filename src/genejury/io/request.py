"""What the user asked of `read`, checked once."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genejury.arrays import Flags
from genejury.errors import InputError, listed, option
from genejury.io.samples.sheet import Sheet
from genejury.io.tables.cells import Spelling


@dataclass(frozen=True)
class Request:
    """The options, and the sample sheet, that decide which cells of a file are the matrix.

    `wanted` names the outcome, group and batch columns, and `patterns` those over sample names.
    `lone_sample` is the name of the sample in a file that holds one and does not name it.
    """

    spelling: Spelling
    wanted: tuple[str, ...] = ()
    patterns: tuple[re.Pattern[str], ...] = ()
    genes_in: str | None = None
    id_column: str | None = None
    data_columns: tuple[str, ...] = ()
    include_columns: tuple[str, ...] = ()
    exclude_columns: tuple[str, ...] = ()
    layer: str | None = None
    known_genes: frozenset[str] = frozenset()
    sheet: Sheet | None = None
    lone_sample: str = "sample"

    @cached_property
    def in_sheet(self) -> set[str]:
        """All that the sample sheet may call its samples."""
        return {name for key in self.sheet.keys.values() for name in key} if self.sheet else set()

    @property
    def wanted_in_matrix(self) -> list[str]:
        return [name for name in self.wanted if not (self.sheet and self.sheet.has(name))]

    def share_in_sheet(self, names: Sequence[str]) -> float:
        return self.sheet.share(names) if self.sheet else 0

    def chosen(self, keyword: str, names: Sequence[str], *, strict: bool = True) -> Flags:
        """Which `names` an option such as "exclude_columns" picks, by name, wildcard or range."""
        picked = np.zeros(len(names), bool)
        places: dict[str, list[int]] = {}
        for i, name in enumerate(names if getattr(self, keyword) else ()):
            places.setdefault(name, []).append(i)
        for item in getattr(self, keyword):
            fits = re.compile(fnmatch.translate(item), re.IGNORECASE).match
            found = [item] if item in places else [name for name in places if fits(name)]
            if not found and (span := _range(item, places, keyword)):
                picked[span] = True
                continue
            # New samples need not come with all the annotation that the training file had.
            if strict and not found and not self.known_genes:
                raise InputError(
                    f"For {option(keyword)}, nothing in the matrix is called {item!r}. "
                    f"Its names begin {listed(filter(None, places), 8)}."
                )
            picked[[i for name in found for i in places[name]]] = True
        return picked

    def sure_genes(self, names: Sequence[str]) -> Flags:
        """Which `names` the user or the model declares to be genes."""
        known = np.array([name in self.known_genes for name in names], bool)
        return known | self.chosen("include_columns", names, strict=False)


def _range(item: str, places: dict[str, list[int]], keyword: str) -> slice | None:
    """FIRST:LAST, where either name may hold colons itself."""
    for colon in re.finditer(":", item):
        first, last = item[: colon.start()].strip(), item[colon.end() :].strip()
        if first in places and last in places:
            if places[first][0] > places[last][-1]:
                raise InputError(
                    f"For {option(keyword)}, {first!r} stands after {last!r}. Give "
                    f"'{last}:{first}'."
                )
            return slice(places[first][0], places[last][-1] + 1)
    return None

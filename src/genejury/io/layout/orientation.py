"""Whether a table's genes are its rows or its columns, and which column names the rows."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from genejury.arrays import Flags
from genejury.errors import InputError, counted, listed
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.samples.sheet import Sheet
from genejury.io.tables.cells import is_row_number
from genejury.io.tables.grid import Grid
from genejury.io.vocabulary import (
    ANY_ID,
    CLASS,
    DESCRIPTION,
    GENE_ID,
    LOOKS_LIKE_GENE,
    LOOKS_LIKE_SAMPLE,
    ROW_NUMBER,
    SAMPLE_ID,
    names_ids,
    squeezed,
)

_MOST_CANDIDATES = 12
_ENDS = 50


def id_candidates(grid: Grid, text: Flags, request: Request) -> list[int]:
    """The columns that could name the rows: the first, those of text, and those called so."""
    if request.id_column is not None:
        if not (found := find_name(grid.header, request.id_column)):
            raise InputError(
                f"--id-column: {grid.name} has no column {request.id_column!r}. Its columns begin "
                f"{listed(grid.header, 8)}."
            )
        return found[:1]
    width = len(grid.header)
    ends = {*range(min(_ENDS, width)), *range(max(0, width - _ENDS), width)}
    named = [j for j in ends if names_ids(grid.header[j])]
    return sorted({0, *named, *np.flatnonzero(text)[:_MOST_CANDIDATES].tolist()})


def orient(
    grid: Grid, text: Flags, candidates: list[int], request: Request, sheet: Sheet | None
) -> tuple[str, str]:
    """Return "rows" or "columns" for where the genes are, and the evidence."""
    if request.genes_in:
        return request.genes_in, "as --genes-in says"
    header = grid.header
    sides = [grid.column(j) for j in candidates if text[j] or j == 0 or names_ids(header[j])]
    sides = sides or [grid.column(candidates[0])]
    across = [header[j] for j in np.flatnonzero(~text).tolist()] or header
    height, width = len(grid.values), len(across)
    wanted = [name for name in request.wanted if not (sheet and sheet.has(name))]
    titles = [squeezed(header[j]) for j in candidates]

    def mostly(test: Callable[[str], object]) -> Callable[[Sequence[str]], float]:
        return lambda names: 2 * sum(map(bool, map(test, names[:500]))) >= len(names[:500])

    def leaning(score: Callable[[Sequence[str]], float]) -> float:
        """Above 0 if the header scores higher than any column of names."""
        return float(score(header)) - max(map(score, sides))

    def has_class(names: Sequence[str]) -> bool:
        return any(CLASS.fullmatch(squeezed(name)) for name in [*names[:10], *names[-3:]])

    def by_count() -> int:
        labels = len(sheet.table) if sheet and sheet.by_position else -9
        return (0 <= width - labels <= 1) - (height == labels)

    # Each is above 0 if the header names the samples, below 0 if it names the genes.
    evidence: dict[str, Callable[[], float]] = {
        "the model's genes": lambda: -leaning(lambda n: len(request.known_genes.intersection(n))),
        "the sample sheet": lambda: leaning(sheet.share) + by_count() if sheet else 0,
        "the label's place": lambda: -leaning(lambda n: sum(bool(find_name(n, w)) for w in wanted)),
        "the form of the gene ids": lambda: -leaning(mostly(re.compile(LOOKS_LIKE_GENE).search)),
        "the form of the sample names": lambda: leaning(mostly(LOOKS_LIKE_SAMPLE.search)),
        "the pattern's matches": lambda: sum(leaning(mostly(p.search)) for p in request.patterns),
        "the heading of the gene ids": lambda: any(map(GENE_ID.fullmatch, titles)),
        "the place of the classes": lambda: -leaning(has_class),
        "the heading of the sample names": lambda: (
            -int(any(map(SAMPLE_ID.fullmatch, titles)) and height < 10 * width)
        ),
    }
    for reason, weigh in evidence.items():
        if weight := weigh():
            return "rows" if weight > 0 else "columns", f"judging by {reason}"
    # With a label or a sheet that fits neither way, the error about that will say more.
    if max(height, width) < 2 * min(height, width) and not (wanted or sheet):
        raise InputError(
            f"Nothing shows whether the genes of {grid.name} are its {counted(height, 'row')} or "
            f"its {counted(width, 'column')}. Give --genes-in rows or --genes-in columns, or a "
            "--label."
        )
    guess = "a guess from the table's shape, which --genes-in overrules"
    return "rows" if height > width else "columns", guess


def choose_ids(
    grid: Grid,
    text: Flags,
    candidates: list[int],
    genes_in: str,
    request: Request,
    sheet: Sheet | None,
) -> int | None:
    """The column that names the rows, if any does."""
    if request.id_column is not None:
        return candidates[0]
    kind = GENE_ID if genes_in == "rows" else SAMPLE_ID
    asked = {j for name in request.wanted for j in find_name(grid.header, name)}

    def merit(j: int) -> tuple[float, ...] | None:
        title, cells, numbers = squeezed(grid.header[j]), grid.column(j), grid.values[:, j]
        apart = len(set(cells)) / len(cells)
        named = bool(kind.fullmatch(title) or ANY_ID.fullmatch(title)) or (j == 0 and not title)
        counter = not text[j] and is_row_number(numbers[~np.isnan(numbers)])
        if genes_in == "rows":
            known = len(request.known_genes.intersection(cells)) if request.known_genes else 0.0
            usable = named or (text[j] and apart > 0.3)
        else:
            known = sheet.share(cells) if sheet else 0
            # Repeats in a column called "sample" are a fault to report; in "patient" they are not.
            own = title.startswith("sample") or not title
            usable = (apart == 1 and (named or text[j])) or (named and own) or known > 0
            usable = usable and (apart == 1 or j not in asked)
            usable = usable and (named or not (j in asked or CLASS.fullmatch(title)))
        usable = usable or (known > 0 and genes_in == "rows")
        if not (usable or (j == 0 and j not in asked and _are_numeric_ids(numbers, title))):
            return None
        if genes_in == "rows":
            first = j == 0 and not DESCRIPTION.fullmatch(title)
            unique = apart == 1 and (named or first)
            return (known, not counter, unique, first, named, apart > 0.9, -j)
        return (known > 0, not counter, known, apart == 1, named, title.startswith("sample"), -j)

    merits = {j: score for j in candidates if (score := merit(j))}
    return max(merits, key=merits.__getitem__, default=None)


def _are_numeric_ids(numbers: np.ndarray, title: str) -> bool:
    """Whole numbers that rise, or that never repeat in a long table, are not measurements."""
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or (numbers != np.rint(numbers)).any():
        return False
    if ROW_NUMBER.fullmatch(title) and is_row_number(numbers):
        return True
    rising = len(numbers) >= 8 and (np.diff(numbers) > 0).all()
    return bool(rising or len(np.unique(numbers)) == len(numbers) >= 500)

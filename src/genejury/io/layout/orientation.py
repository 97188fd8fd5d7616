"""Whether a table's genes are its rows or its columns, and what names them."""

import re
from collections.abc import Sequence

import numpy as np

from genejury.errors import InputError, counted, listed, option
from genejury.io.names import find_name, find_names
from genejury.io.request import Request
from genejury.io.tables.cells import NO_NUMBER, is_number, is_row_number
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
_MOST_NAMES = 500
_ENDS = 50
_CLUES = "the model's genes", "the sample sheet", "the label's place", "the form of the names"


def id_candidates(grid: Grid, request: Request) -> list[int]:
    """The columns that could name the rows: the first, those of text, and those called so."""
    if request.id_column is not None:
        if not (found := find_name(grid.header, request.id_column)):
            raise InputError(
                f"For {option('id_column')}, {grid.name} has no column {request.id_column!r}. Its "
                f"columns begin {listed(grid.header, 8)}."
            )
        return found[:1]
    width = len(grid.header)
    ends = {*range(min(_ENDS, width)), *range(max(0, width - _ENDS), width)}
    named = [j for j in ends if names_ids(grid.header[j])]
    return sorted({0, *named, *np.flatnonzero(grid.is_text)[:_MOST_CANDIDATES].tolist()})


def as_samples(names: Sequence[str], request: Request) -> list[float]:
    """For each of the `_CLUES`: above 0 if these are samples' names, below 0 if they are genes'."""

    def mostly(pattern: str | re.Pattern[str]) -> bool:
        some = names[:_MOST_NAMES]
        return 2 * sum(map(bool, map(re.compile(pattern).search, some))) >= len(some)

    accessions = mostly(LOOKS_LIKE_SAMPLE) - mostly(LOOKS_LIKE_GENE)
    return [
        -len(request.known_genes.intersection(names)),
        request.share_in_sheet(names),
        -sum(bool(find_name(names, name)) for name in request.wanted_in_matrix),
        accessions or sum(map(mostly, request.patterns)) / 10,  # a loose pattern fits genes too
    ]


def orient(grid: Grid, candidates: list[int], request: Request) -> tuple[str, str]:
    """Return "rows" or "columns" for where the genes are, and the first clue that shows it."""
    if request.genes_in:
        return request.genes_in, f"as {option('genes_in')} says"
    header, text, sheet = grid.header, grid.is_text, request.sheet
    sides = [grid.column(j) for j in candidates if text[j] or j == 0 or names_ids(header[j])]
    sides = sides or [grid.column(candidates[0])]
    height, width = len(grid.values), int((~text).sum()) or len(header)
    across, *down = (as_samples(names, request) for names in [header, *sides])
    weights = [top - max(sorted(side), key=abs) for top, *side in zip(across, *down, strict=True)]
    if sheet and sheet.by_position:  # a CLS file has a label for each sample, and no names
        weights[1] = (0 <= width - len(sheet.table) <= 1) - (height == len(sheet.table))

    titles = [squeezed(header[j]) for j in candidates]
    # Xena heads its genes "sample".
    of_samples = any(map(SAMPLE_ID.fullmatch, titles)) and height < 10 * width
    of_classes = max(map(_has_class, sides)) - _has_class(header)
    weights.append(any(map(GENE_ID.fullmatch, titles)) or of_classes or -of_samples)
    for clue, weight in zip([*_CLUES, "the headings"], weights, strict=True):
        if weight:
            return "rows" if weight > 0 else "columns", f"judging by {clue}"
    # With a label or a sheet that fits neither way, the error about that will say more.
    if max(height, width) < 2 * min(height, width) and not (request.wanted or sheet):
        raise InputError(
            f"Nothing shows whether the genes of {grid.name} are its {counted(height, 'row')} or "
            f"its {counted(width, 'column')}. Give {option('genes_in', 'rows')} or "
            f"{option('genes_in', 'columns')}, or name the classes' column with {option('label')}."
        )
    guess = f"a guess from the table's shape, which {option('genes_in')} overrules"
    return "rows" if height > width else "columns", guess


def _has_class(names: Sequence[str]) -> bool:
    return any(CLASS.fullmatch(squeezed(name)) for name in [*names[:10], *names[-3:]])


def choose_ids(grid: Grid, candidates: list[int], genes_in: str, request: Request) -> int | None:
    """The column that names the rows, if any does."""
    if request.id_column is not None:
        return candidates[0]
    kind = GENE_ID if genes_in == "rows" else SAMPLE_ID
    asked, text = find_names(grid.header, request.wanted), grid.is_text

    def merit(j: int) -> tuple[float, ...] | None:
        title, cells, numbers = squeezed(grid.header[j]), grid.column(j), grid.values[:, j]
        apart = len(set(cells)) / len(cells)
        named = bool(kind.fullmatch(title) or ANY_ID.fullmatch(title)) or (j == 0 and not title)
        counter = not text[j] and is_row_number(numbers[~np.isnan(numbers)])
        if genes_in == "rows":
            known = len(request.known_genes.intersection(cells)) if request.known_genes else 0.0
            usable = named or (text[j] and apart > 0.3)
        else:
            known = request.share_in_sheet(cells)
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


def check_header(grid: Grid, names: list[str], request: Request) -> None:
    """A first line of values must not be lost as the `names` of the data columns."""
    if not names or not all(is_number(name) or name.lower() in NO_NUMBER for name in names):
        return
    headed = not grid.header[0] or any(map(names_ids, grid.header[:3]))
    asked = request.id_column or find_names(grid.header, request.wanted)
    rising = len(names) >= 8 and all(map(str.isdecimal, names))
    rising = rising and bool((np.diff([int(name) for name in names]) > 0).all())
    if not (headed or asked or rising or request.share_in_sheet(names) > 0.5):
        raise InputError(
            f"{grid.name} seems to have no header: its first line holds the numbers "
            f"{listed(names, 3)}. Add a line that names the columns or, if these are their "
            f"names, give the column of row names with {option('id_column')}."
            + " A C4.5 file needs its .names file beside it."
            * grid.name.endswith(".data")
        )

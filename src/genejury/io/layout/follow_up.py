"""Keep the outcome, and all other follow-up, out of the genes, where it would predict itself.

These rules hold for every format, wherever the column stands and whatever its neighbours are.
"""

import math
from collections.abc import Sequence

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.errors import listed, option
from genejury.io.layout.clinical import set_aside_coded_labels
from genejury.io.matrix import Matrix
from genejury.io.names import find_names
from genejury.io.request import Request
from genejury.io.vocabulary import are_follow_up

_FEW_VALUES = 10  # a real gene may put so few groups in order, but it varies within them
_CHANCE = 0.01  # that any gene follows the outcome's order by luck


def set_aside_follow_up(matrix: Matrix, request: Request, outcome_columns: Sequence[str]) -> None:
    """Set aside what is named as follow-up, or as one of the `outcome_columns`."""
    names = matrix.features.index.tolist()
    found = are_follow_up(names)
    found[find_names(names, outcome_columns)] = True
    if not found.any():
        return
    found &= ~request.sure_genes(names)
    # For classes, the option is promised the last word, though a range may take in too much.
    declared = request.data_columns and matrix.tabular and matrix.genes_in == "columns"
    if declared and not outcome_columns and found.any():
        matrix.notes.append(
            f"Kept {listed(matrix.features.index[found], 10)} among the genes, as "
            f"{option('data_columns')} says. Such follow-up would predict the outcome and flatter "
            f"the result: name it in {option('exclude_columns')}."
        )
        return
    why = f"named as follow-up or as the outcome, unless in {option('include_columns')}"
    in_sheet = found & matrix.features.index.isin(matrix.samples.columns)
    matrix.drop_genes(in_sheet, "variable", why)
    matrix.set_aside(found[~in_sheet], "variable", why)


def set_aside_copies(matrix: Matrix, request: Request, outcome: Floats, title: str) -> None:
    """Set aside what is `outcome` again: recoded, in other units, logged, rounded or cut in two."""
    known = ~np.isnan(outcome)
    distinct, codes = np.unique(outcome[known], return_inverse=True)
    rows, genes = matrix.sample_at[known], matrix.gene_at
    is_grouped = len(distinct) <= _FEW_VALUES and len(rows) >= 2 * len(distinct)
    copies = np.zeros(len(genes), bool)
    least = math.log(2 * len(genes) / _CHANCE)
    for j in np.union1d(*(_rising(matrix.values, rows, genes, c) for c in (codes, -codes))):
        cells = matrix.values[rows, genes[j]]
        present = ~np.isnan(cells)
        if is_grouped and len(np.unique(cells[present])) > len(distinct):
            continue
        unlikely = min(_log_orders(cells[present]), _log_orders(codes[present])) > least
        copies[j] = unlikely or (not is_grouped and np.allclose(cells, outcome[known], atol=0))
    if copies.any():
        copies &= ~request.sure_genes(matrix.features.index.tolist())
        why = f"in the very order of {title!r}, unless in {option('include_columns')}"
        matrix.set_aside(copies, "numeric variable", why)
    if is_grouped:  # what could be chance is judged by its name and place, as for a label
        set_aside_coded_labels(matrix, request, known, codes, f"value of {title!r}")


def _rising(values: Floats, rows: Ints, genes: Ints, codes: Ints) -> Ints:
    """Which of `genes` vary, and never fall from one of the `codes` to a higher one."""
    left = np.arange(len(genes))
    lowest, highest = np.full((2, len(genes)), np.nan)
    for code in np.unique(codes):
        cells = values[np.ix_(rows[codes == code], genes[left])]
        low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
        kept: Flags = ~(low < highest)
        left, lowest, highest = left[kept], np.fmin(lowest, low)[kept], np.fmax(highest, high)[kept]
    return left[lowest < highest]


def _log_orders(values: np.ndarray) -> float:
    """The log of the number of ways to arrange `values`, which is small for a mostly zero gene."""
    counts = np.unique(values, return_counts=True)[1].tolist()
    return math.lgamma(len(values) + 1) - sum(math.lgamma(count + 1) for count in counts)

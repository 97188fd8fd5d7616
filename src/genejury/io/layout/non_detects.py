"""qPCR's words for a well that never amplified: missing values, and a sign of Ct values."""

from collections import Counter

import numpy as np

from genejury.arrays import Ints
from genejury.errors import counted, listed
from genejury.io.matrix import Matrix
from genejury.io.tables.cells import Spelling
from genejury.io.tables.grid import Grid
from genejury.io.vocabulary import NON_DETECT

_USUAL_CT = 5, 45


def clear_non_detects(grid: Grid, rows: Ints, columns: Ints, spelling: Spelling) -> Counter[str]:
    """Make the non-detects among the data cells missing, and count them by their spelling."""
    found = Counter[str]()
    if any(map(NON_DETECT.fullmatch, spelling.missing)):  # they are no longer marked as words
        suspects = np.isnan(grid.values[np.ix_(rows, columns)])
    else:
        columns = columns[grid.has_words[columns]]
        suspects = grid.words[np.ix_(rows, columns)]
    for k in np.flatnonzero(suspects.any(axis=1)):
        cells = grid.row(rows[k])
        for j in columns[suspects[k]]:
            if NON_DETECT.fullmatch(cells[j]):
                grid.words[rows[k], j] = False
                found[cells[j]] += 1
        if grid.words[rows[k], columns].any() and not found:  # the file will be refused
            break
    return found


def mark_as_ct(matrix: Matrix, found: Counter[str], *, declared: bool = False) -> None:
    """Say what was found. Fold changes or copy numbers may hold the same words, and are no Ct."""
    if found:
        count = counted(found.total(), "qPCR non-detect")
        matrix.notes.append(f"Read {count} as missing: {listed(found)}.")
        values = matrix.values[np.ix_(matrix.sample_at, matrix.gene_at)]
        values = values[~np.isnan(values)]
        declared = declared or (
            len(values) > 0 and _USUAL_CT[0] <= np.median(values) <= _USUAL_CT[1]
        )
    if declared:
        matrix.kind = "ct"
        matrix.notes.append("The values are taken for Ct, so a lower value is more expression.")

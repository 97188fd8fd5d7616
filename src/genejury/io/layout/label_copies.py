"""Find the label again among the genes, coded as numbers under any name."""

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.io.layout.doubtful import sampled

_SURE_COPY = 12  # with fewer samples, one of many genes can follow the classes by chance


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
    if copies.any() and (
        len(rows) < _SURE_COPY or _is_discrete(sampled(values, rows, genes[~copies]))
    ):
        run = np.logical_and.accumulate
        copies = run(copies) | run(copies[::-1])[::-1]
    return copies


def _is_discrete(cells: Floats) -> bool:
    """Whether the cells take only a few values, as genotypes do."""
    return len(np.unique(cells[~np.isnan(cells)])) <= 5

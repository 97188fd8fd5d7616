"""The copies and flagged samples in real data sets, and how well planted replicates are found.

    python benchmarks/copies.py [matrix files, by default all in ../shared/data]

Exits with 1 if a data set has a set of more than 3 copies, or a tenth of its samples in sets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import genejury as gj
from genejury.checks import as_values
from genejury.design.duplicates import find_duplicates
from genejury.preprocess.learn import Preparer
from genejury.preprocess.outliers import flag_samples

SIDE_FILES = (".cls", ".names", "colData.tsv", "subtypes.csv", ".md")
NOISES = (0.1, 0.25, 0.4)


def evidence(cohort, values, sets):
    """Each set seen on all genes, where the search used a few hundred."""
    prepared = Preparer(cohort.kind).learn(values, np.arange(len(values))).apply(values)
    alike = np.corrcoef(prepared)
    np.fill_diagonal(alike, -1)
    for rows in sets:
        yield (
            f"{' = '.join(cohort.X.index[rows])}: r = {alike[rows[0], rows[1]]:.2f}, "
            f"{np.delete(alike[rows], rows, axis=1).max():.2f} with the next sample, "
            f"{np.median(alike.max(axis=1)):.2f} for typical nearest neighbours"
        )


def share_recovered(logs, noise):
    """Of samples measured three times, with `noise` standard deviations of each gene."""
    rng = np.random.default_rng(0)
    spread = pd.DataFrame(logs).std().to_numpy()
    thrice = logs.repeat(3, axis=0)
    sets = find_duplicates(thrice + noise * spread * rng.normal(size=thrice.shape), "logs")
    return sum((np.bincount(rows // 3) == 3).sum() for rows in sets) / len(logs)


def main(paths):
    table, lines = {}, []
    for path in paths:
        if path.name.endswith(SIDE_FILES):
            continue
        try:
            cohort = gj.read(path)
        except gj.InputError as error:
            lines.append(f"{path.name}: not read. {error}")
            continue
        values = as_values(cohort.X)
        sets, flags = find_duplicates(values, cohort.kind), flag_samples(values, cohort.kind)
        logs = Preparer(cohort.kind).learn(values, np.arange(len(values))).transformed(values)
        table[path.name] = {
            "samples": len(values),
            "in sets": sum(map(len, sets)),
            "largest set": max(map(len, sets), default=0),
            "flagged": flags["row"].nunique(),
            **{f"found at {noise}": share_recovered(logs, noise) for noise in NOISES},
        }
        lines += [f"{path.name}: {line}" for line in evidence(cohort, values, sets) if sets]
        lines += [f"{path.name}: {cohort.X.index[row]} {why}" for row, why in flags.to_numpy()]
    if not table:
        return "No data set was read. Name some matrix files."
    results = pd.DataFrame.from_dict(table, orient="index")
    print(results.round(2).to_string(), results.iloc[:, :4].agg(["sum", "max"]), sep="\n\n")
    print("", *lines, sep="\n")
    collapsed = (results["largest set"] > 3) | (results["in sets"] > results["samples"] / 10)
    return int(collapsed.any())


if __name__ == "__main__":
    folder = Path(__file__).resolve().parents[2] / "shared/data"
    sys.exit(main([Path(name) for name in sys.argv[1:]] or sorted(folder.glob("*/*"))))

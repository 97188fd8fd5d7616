"""Time and peak memory of summing 500,000 made-up cells. Needs AnnData and 4 GB of disk."""

import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
from scipy import sparse

CELLS, GENES, DETECTED, DONORS = 500_000, 20_000, 500, 100
# A process of its own, whose VmHWM (Linux) is the peak of reading alone.
READ = """import re, sys, time, genejury
start = time.perf_counter()
cohort = genejury.read(sys.argv[1], label="status", pseudobulk="donor")
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e9
print(f"{cohort}: {time.perf_counter() - start:.0f} s, {peak:.2f} GB at the peak")
assert cohort.X.to_numpy().sum() == float(sys.argv[2])"""


def write_cells(path: Path) -> float:
    """Returns the sum of all counts."""
    rng, stretch = np.random.default_rng(0), GENES // DETECTED
    genes = rng.integers(stretch, size=(CELLS, DETECTED), dtype=np.int32)
    genes += np.arange(0, GENES, stretch, dtype=np.int32)
    counts = rng.integers(1, 5, genes.size, dtype=np.int8).astype(np.float32)
    X = sparse.csr_matrix((counts, genes.ravel(), np.arange(CELLS + 1) * DETECTED), (CELLS, GENES))
    donor = rng.integers(DONORS, size=CELLS)
    obs = {"donor": donor, "status": donor % 2, "pct_mito": rng.random(CELLS)}
    anndata.AnnData(X, obs, layers={"counts": X}).write(path)
    return float(counts.sum(dtype=np.float64))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        total = write_cells(path := Path(folder, "cells.h5ad"))
        subprocess.run([sys.executable, "-c", READ, path, str(total)], check=True)

"""Time and memory of reading a text matrix either way round, against bare table readers.

Usage: python benchmarks/reading.py [GENES] [READER...]
       python benchmarks/reading.py long [ROWS]    a long table, against polars' read and pivot
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

SAMPLES = 500
READERS = {
    "genejury": "from genejury.io.read import read",
    "polars": "from polars import read_csv as read",
    "pyarrow": "from pyarrow.csv import read_csv as read",
    "pandas": "from pandas import read_csv as read",
}
PIVOT = """
import polars
def read(path): polars.read_csv(path).pivot("sample", index="gene", values="value")
"""
# Each reader gets a process of its own. Linux reports its peak memory as VmHWM.
MEASURE = """
import re, sys, time
def peak(): return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start, cpu = peak(), time.perf_counter(), time.process_time()
read(sys.argv[1])
print(time.perf_counter() - start, time.process_time() - cpu, peak() - before)
"""


def write(path: Path, values: np.ndarray, rows: str, columns: str) -> None:
    table = pl.DataFrame(values, [f"{columns}{j}" for j in range(values.shape[1])], orient="row")
    names = pl.Series(rows, [f"{rows}{i}" for i in range(len(values))])
    table.insert_column(0, names).write_csv(path)


def measure(reader: str, path: Path) -> list[float]:
    command = [sys.executable, "-c", reader + MEASURE, str(path)]
    return [float(figure) for figure in subprocess.check_output(command).split()]


def main(genes: int, peers: list[str]) -> None:
    values = np.random.default_rng(0).normal(8, 2, (SAMPLES, genes)).round(4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.csv"
        for layout in (values.T, "gene", "sample"), (values, "sample", "gene"):
            write(path, *layout)
            wall, cpu, memory = measure(READERS["genejury"], path)
            print(f"{layout[1]}s in rows: {memory / values.nbytes:.1f}x the matrix's memory")
            for peer in peers:
                their_wall, their_cpu, _ = measure(READERS[peer], path)
                print(
                    f"  {wall / their_wall:.2f}x the time of {peer}, {cpu / their_cpu:.2f}x its CPU"
                )


def long_table(rows: int) -> None:
    """The best of three runs each. polars gets samples as columns, which is its faster way."""
    genes, rng = rows // SAMPLES, np.random.default_rng(0)
    sample, gene = np.divmod(np.arange(SAMPLES * genes), genes)
    table = pl.DataFrame({"sample": sample, "gene": gene, "class": sample % 2}).select(
        pl.format("sample{}", "sample").alias("sample"),
        pl.format("GENE{}", "gene").alias("gene"),
        pl.format("class{}", "class").alias("class"),
        value=rng.normal(8, 2, len(gene)).round(4),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.csv"
        for order in "by sample", "shuffled":
            table.sample(fraction=1, shuffle=order == "shuffled", seed=0).write_csv(path)
            runs = [[measure(r, path) for r in (READERS["genejury"], PIVOT)] for _ in range(3)]
            ours, theirs = np.min(runs, axis=0)
            print(f"{len(table):,} rows, {order}: {ours[0] / theirs[0]:.2f}x the time of polars")
            for name, (wall, cpu, memory) in ("genejury", ours), ("polars", theirs):
                print(f"  {name}: {wall:.2f} s, {cpu:.2f} s of CPU, {memory / 1e9:.2f} GB")


if __name__ == "__main__":
    if sys.argv[1:2] == ["long"]:
        long_table(int(sys.argv[2]) if sys.argv[2:] else 10_000_000)
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 60_000, sys.argv[2:] or list(READERS)[1:])

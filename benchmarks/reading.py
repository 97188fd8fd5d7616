"""Time and memory of reading a text matrix either way round, against bare table readers.

Usage: python benchmarks/reading.py [GENES] [READER...]
       python benchmarks/reading.py long [ROWS]    a long table, against polars' read and pivot
       python benchmarks/reading.py formats [NAME...]    each program's files, against pandas
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import polars as pl

SAMPLES = 500
SMALL, LARGE = (500, 20), (10_000, 200)  # genes x samples, for `formats`
INSPECT = sys.executable, "-m", "genejury", "inspect"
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


def formats(names: list[str]) -> None:
    """The command is set against a new Python's import of pandas plus the same plain read."""
    from format_files import FORMATS, MOST_GENES, made_up

    from genejury import read

    def seconds(work, times: int) -> float:
        return min(repeat(work, number=1, repeat=times))

    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    start_up = seconds(partial(run, [sys.executable, "-c", "import pandas"]), 3)
    print(f"Seconds, and the ratio to pandas. Small is {SMALL}, large {LARGE} genes x samples.")
    print(*(f"{name} has at most {most} genes.\n" for name, most in MOST_GENES.items()))
    print("| format | small: read | inspect | large: read | inspect |\n|---|---|---|---|---|")
    tables = {shape: made_up(*shape) for shape in (SMALL, LARGE)}
    for name in (name for name in FORMATS if not names or any(part in name for part in names)):
        cells = [name]
        for shape, table in tables.items():
            genes = min(shape[0], MOST_GENES.get(name, shape[0]))
            with tempfile.TemporaryDirectory() as folder:
                path, options, plain = FORMATS[name](table[:genes], Path(folder))
                assert read(path, **options).X.shape == (shape[1], genes), name
                times = 3 if shape == SMALL else 1
                ours = seconds(partial(read, path, **options), times)
                theirs = seconds(plain, times)
                flags = [
                    f"--{key}={value}"
                    for key, given in options.items()
                    for value in (given if isinstance(given, list) else [given])
                ]
                whole = seconds(partial(run, [*INSPECT, path, *flags]), 1)
            cells += [f"{ours:.3f} ({ours / theirs:.1f}x)"]
            cells += [f"{whole:.2f} ({whole / (start_up + theirs):.1f}x)"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["formats"]:
        formats(sys.argv[2:])
    elif sys.argv[1:2] == ["long"]:
        long_table(int(sys.argv[2]) if sys.argv[2:] else 10_000_000)
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 60_000, sys.argv[2:] or list(READERS)[1:])

"""Whole processes, as a user waits for them: start-up, reading and writing included."""

import compileall
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd

import genejury

from .peers import RSCRIPT
from .python_peers import pipeline
from .timing import best_run, run_command

GENEJURY = (sys.executable, "-m", "genejury")

_RANK = """import sys, pandas as pd
from sklearn.feature_selection import f_classif
X = pd.read_csv(sys.argv[1], index_col=0).T
y = pd.read_csv(sys.argv[2], index_col=0).loc[X.index, "label"]
pd.Series(f_classif(X, y)[0], X.columns).sort_values(ascending=False).to_csv(sys.argv[3])"""
_PREDICT = """import sys, joblib, pandas as pd
print(joblib.load(sys.argv[1]).predict_proba(pd.read_csv(sys.argv[2], index_col=0).T.to_numpy()))"""
_AGGREGATE = """files <- commandArgs(TRUE)
write.csv(RobustRankAggreg::aggregateRanks(lapply(files[-1], readLines)), files[1])"""
_REPORT = """import sys, time, genejury as gj
cohort = gj.read(sys.argv[1], samples=sys.argv[2], label="label")
start = time.perf_counter()
result = gj.discover(cohort)
middle = time.perf_counter()
result.save(sys.argv[3], force=True)
print(middle - start, time.perf_counter() - middle)"""
_CFS = """import sys, genejury as gj
cohort = gj.read(sys.argv[1], samples=sys.argv[2], label="label")
gj.CFSSelector().fit(cohort.X, cohort.y)"""


def _python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def _row(name, command, peer=None, peer_command=None):
    compileall.compile_dir(Path(genejury.__file__).parent, quiet=2)  # as pip does, for peers too
    seconds, memory, _ = best_run(lambda: run_command(command), fewest=2)
    row = {"command": name, "seconds": seconds, "peak GB": memory}
    if peer is None:
        return row
    if not shutil.which(peer_command[0]):
        return row | {"peer": f"{peer}: not installed"}
    theirs = best_run(lambda: run_command(peer_command), fewest=2)[0]
    return row | {"peer": peer, "peer s": theirs, "times faster": theirs / seconds}


def _write_files(data, folder):
    genes = data.frame.columns.rename("gene")
    samples = pd.Index([f"s{sample}" for sample in range(len(data.y))], name="sample")
    matrix = pd.DataFrame(data.X.T, genes, samples)
    matrix.to_csv(folder / "matrix.csv")
    matrix.iloc[:, :1].to_csv(folder / "one.csv")
    pd.DataFrame({"label": [f"c{c}" for c in data.y]}, samples).to_csv(folder / "samples.csv")
    joblib.dump(pipeline(data, "logistic").fit(data.X, data.y), folder / "model.joblib")
    for number, ranks in enumerate(data.lists):
        (folder / f"list{number}.txt").write_text("\n".join(genes[ranks.argsort()]) + "\n")


def start_up():
    """The first demo gets an empty cache of kernels, as after installing."""
    yield _row("genejury --help", [*GENEJURY, "--help"])
    yield _row("import genejury", _python("import genejury"))
    with TemporaryDirectory() as scratch:
        demo = [*GENEJURY, "demo", "-o", Path(scratch, "demo"), "--force"]
        for name in ("demo, the first time", "demo, again"):
            seconds, memory, _ = run_command(demo, NUMBA_CACHE_DIR=os.path.join(scratch, "cache"))
            yield {"command": name, "seconds": seconds, "peak GB": memory}


def commands(data):
    """Each command on `data` as a CSV file, beside a short script that does its core."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_files(data, folder)
        files = folder / "matrix.csv", folder / "samples.csv"
        one, out, table = folder / "one.csv", folder / "out", folder / "table.csv"
        inputs = [files[0], "--samples", files[1], "--label", "label", "--force"]
        lists = sorted(folder.glob("list*.txt"))
        rows = [
            ("discover", [*GENEJURY, "discover", *inputs, "-o", out]),
            (
                "predict, one sample",
                [*GENEJURY, "predict", out / "model.json", one],
                "scikit-learn script",
                _python(_PREDICT, folder / "model.joblib", one),
            ),
            (
                "rank --ranker anova",
                [*GENEJURY, "rank", *inputs, "--ranker", "anova", "-o", table],
                *(() if data.has_gaps else ("scikit-learn script", _python(_RANK, *files, table))),
            ),
            (
                "aggregate",
                [*GENEJURY, "aggregate", *lists, "-o", table, "--force"],
                "RobustRankAggreg script",
                [RSCRIPT, "-e", _AGGREGATE, table, *lists],
            ),
            ("compare --no-nested", [*GENEJURY, "compare", *inputs, "--no-nested"]),
            ("CFS, from a script", _python(_CFS, *files)),
        ]
        for name, *sides in rows:
            yield _row(name, *sides) | {"data": data.name}
        job, saving = map(float, run_command(_python(_REPORT, *files, out))[2].split()[-2:])
        name = f"discover's report and files ({saving / job:.0%} on top of the job)"
        yield {"command": name, "seconds": saving, "data": data.name}

"""Whole processes, as a user waits for them: start-up, reading and writing included."""

import compileall
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import genejury

from . import scripts
from .tables import more_than
from .timing import best_run, run_command

GENEJURY = (sys.executable, "-m", "genejury")

_INPUTS = ("matrix.csv", "--samples", "samples.csv", "--label", "label")
_READ = (
    'import genejury as gj\ncohort = gj.read("matrix.csv", samples="samples.csv", label="label")\n'
)
_REPORT = """import time
start = time.perf_counter()
result = gj.discover(cohort)
middle = time.perf_counter()
result.save("out", force=True)
print(middle - start, time.perf_counter() - middle)"""


class Command(NamedTuple):
    name: str
    ours: list
    peer: str = "none"
    theirs: list | None = None
    takes_missing: bool = True


def _rank(ranker, *peer):
    ours = [*GENEJURY, "rank", *_INPUTS, "--ranker", ranker, "--no-prepare"]
    ours += ["-o", "ours.csv", "--force"]
    return Command(f"rank {ranker}", ours, *peer)


def _aggregate(method, r_name=None):
    ours = [*GENEJURY, "aggregate", *scripts.LISTS, "--method", method, "-o", "ours.csv", "--force"]
    peer = ("RobustRankAggreg", scripts.aggregating(r_name)) if r_name else ()
    return Command(f"aggregate {method}", ours, *peer)


def _select(name, selector, *peer):
    """Selectors have no command of their own."""
    script = scripts.python(f"{_READ}gj.{selector}().fit(cohort.X, cohort.y)")
    return Command(f"select {name}, from a script", script, *peer)


def _evaluate(ranker, classifier, ensemble, *peer, repeats=4):
    """`compare` of one model."""
    cell = "--rankers", ranker, "--sizes", 25, "--classifiers", classifier, "--ensembles", ensemble
    ours = [*GENEJURY, "compare", *_INPUTS, *cell, "--no-prepare", "--repeats", repeats]
    return Command(
        f"evaluate {ranker} + {classifier}, {ensemble}".removesuffix(", none"), ours, *peer
    )


def _weka(*names):
    return "WEKA", scripts.weka_selecting(*names)


COMMANDS = [
    _rank("info_gain", *_weka("InfoGainAttributeEval")),
    _rank("gain_ratio", *_weka("GainRatioAttributeEval")),
    _rank("symmetric_uncertainty", *_weka("SymmetricalUncertAttributeEval")),
    _rank("chi2", *_weka("ChiSquaredAttributeEval")),
    _rank("roc", "SciPy", scripts.scoring("roc"), False),
    _rank("signal_to_noise", "pandas", scripts.scoring("signal_to_noise")),
    _rank("anova", "scikit-learn", scripts.scoring("anova"), False),
    _rank("moderated_t", "SciPy, plain t", scripts.scoring("moderated_t"), False),
    _rank("relieff", "fast-select", scripts.scoring("relieff"), False),
    _rank("mrmr", "praznik", scripts.mrmr(), False),
    *(_aggregate(method, method) for method in ("min", "median", "mean")),
    _aggregate("geomean", "geom.mean"),
    _aggregate("stuart", "stuart"),
    _aggregate("rra", "RRA"),
    _aggregate("svm_rank"),
    _rank("chi2,info_gain,mrmr,relieff")._replace(name="select ensemble"),
    _select("cfs", "CFSSelector", *_weka("CfsSubsetEval", "BestFirst")),
    _select("consistency", "ConsistencySelector", *_weka("ConsistencySubsetEval", "BestFirst")),
    _select("interact", "InteractSelector"),
    *(
        _evaluate("anova", name, "none", "scikit-learn", scripts.cross_validating(name))
        for name in ("knn", "logistic", "svm")
    ),
    _evaluate("anova", "knn", "bagging", "scikit-learn", scripts.cross_validating("knn", True)),
    _evaluate("info_gain", "knn", "bagging", "WEKA", scripts.weka_ensemble("Bagging"), repeats=1),
    _evaluate(
        "info_gain", "knn", "boosting", "WEKA", scripts.weka_ensemble("AdaBoostM1", "-Q"), repeats=1
    ),
    Command("compare, the default grid", [*GENEJURY, "compare", *_INPUTS, "--no-nested"]),
    Command("discover", [*GENEJURY, "discover", *_INPUTS, "-o", "out", "--force"]),
    Command(
        "predict one sample",
        [*GENEJURY, "predict", "model.json", "one.csv"],
        "scikit-learn",
        scripts.predicting(),
    ),
]


def _as_installed():
    """pip compiles a package's bytecode, but not that of an editable install."""
    compileall.compile_dir(Path(genejury.__file__).parent, quiet=2)


def _quickest(command, folder=None, cap=None):
    return best_run(lambda: run_command(command, folder, cap), enough=3, most=3)


def start_up():
    """The first demo gets an empty cache of kernels, as after installing."""
    _as_installed()
    for name, command in {
        "genejury --help": [*GENEJURY, "--help"],
        "import genejury": scripts.python("import genejury"),
    }.items():
        seconds, memory, _ = _quickest(command)
        yield {"command": name, "seconds": seconds, "peak GB": memory}
    with TemporaryDirectory() as scratch:
        demo = [*GENEJURY, "demo", "-o", Path(scratch, "demo"), "--force"]
        for name in ("demo, the first time", "demo, again"):
            seconds, memory, _ = run_command(demo, NUMBA_CACHE_DIR=os.path.join(scratch, "cache"))
            yield {"command": name, "seconds": seconds, "peak GB": memory}


def compare(commands, data, cap):
    """Each command on `data` as a CSV file, beside its peer."""
    _as_installed()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scripts.write_files(data, folder)
        model = genejury.SignatureClassifier(random_state=0).fit(data.frame, data.y)
        genejury.save_model(model, folder / "model.json", data.frame)
        for command in commands:
            seconds, memory, _ = _quickest(command.ours, folder)
            row = {
                "work": command.name,
                "data": data.name,
                "genejury s": seconds,
                "peak GB": memory,
            }
            yield row | _beside_peer(command, seconds, data, folder, cap)
            if command.name == "discover":
                printed = run_command(scripts.python(_READ + _REPORT), folder)[2]
                job, saving = map(float, printed.split()[-2:])
                share = {"genejury s": saving, "peer": f"{saving / job:.0%} on top of the job"}
                yield {"work": "discover's report and files", "data": data.name} | share


def _beside_peer(command, seconds, data, folder, cap):
    if command.theirs is None or (data.has_missing and not command.takes_missing):
        return {"peer": "none"}
    try:
        theirs = _quickest(command.theirs, folder, cap)[0]
    except TimeoutError:
        ratio = more_than(cap / seconds)
        return {"peer": command.peer, "peer s": more_than(cap), "times faster": ratio}
    except RuntimeError:
        return {"peer": f"{command.peer}: not installed, or failed"}
    verdict = "met" if theirs >= 2 * seconds else "missed"
    ratio = {"times faster": theirs / seconds, "target": f"2, {verdict}"}
    return {"peer": command.peer, "peer s": theirs} | ratio

"""A job that is stopped during its shuffles goes on from them, to the same result."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from cohorts import planted, with_outcome
from typer.testing import CliRunner

import genejury as gj
from genejury.cli import console
from genejury.cli.app import app
from genejury.evaluation import permutation
from genejury.io.output.checkpoint import Checkpoint

OPTIONS = {"folds": 2, "repeats": 2, "permutations": 19, "max_genes": 2, "n_jobs": 1}
FLAGS = "--label label --folds 2 --repeats 2 --permutations 19 --jobs 1"
SCORE = permutation._Job.score
# The command, which sends itself a signal as soon as it has kept some work.
DYING = """
import os, sys
from genejury.__main__ import main
from genejury.io.output.checkpoint import Checkpoint
add, fatal = Checkpoint.add, int(sys.argv.pop())
Checkpoint.add = lambda *arguments: (add(*arguments), os.kill(os.getpid(), fatal))
main()
"""


def watch_folds(monkeypatch, interrupted=None):
    """Lists the folds that are shuffled. Ctrl-C comes in the one that is `interrupted`."""
    seen = []

    def watched(job, labels, training, split):
        if len(labels) > 1:
            seen.append(split)
            if len(seen) == interrupted:
                raise KeyboardInterrupt
        return SCORE(job, labels, training, split)

    monkeypatch.setattr(permutation._Job, "score", watched)
    return seen


def command_line(folder):
    cohort = planted(genes=20)
    cohort.X.assign(label=cohort.y).to_csv(folder / "data.csv")
    return ["discover", str(folder / "data.csv"), *FLAGS.split(), "-o", str(folder / "out")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_command_goes_on_from_its_hidden_file(tmp_path, monkeypatch):
    line, folds = command_line(tmp_path), watch_folds(monkeypatch)
    killed = subprocess.run([sys.executable, "-c", DYING, *line, "9"], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob(".*"))) == 1
    assert CliRunner().invoke(app, line).exit_code == 0
    assert len(folds) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "out"]


def test_ctrl_c_says_what_is_kept_and_gives_no_p_value(tmp_path, monkeypatch):
    watch_folds(monkeypatch, interrupted=2)
    ended = CliRunner().invoke(app, command_line(tmp_path))
    (kept,) = tmp_path.glob(".*")
    assert ended.exit_code == 130
    assert f"{kept.name}'. Run the same command again" in ended.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "n_run"), [("none", 1), ("one value", 4), ("an option", 4), ("version", 4)]
)
def test_only_the_same_job_takes_up_the_work(tmp_path, monkeypatch, change, n_run):
    cohort, file = with_outcome("survival", genes=20), tmp_path / "kept"
    watch_folds(monkeypatch, interrupted=4)
    with pytest.raises(KeyboardInterrupt):
        gj.discover(cohort, checkpoint=file, **OPTIONS)
    options = OPTIONS | ({"max_genes": 3} if change == "an option" else {})
    if change == "one value":
        cohort.X.iloc[0, -1] += 0.01
    if change == "version":
        monkeypatch.setattr(permutation, "__version__", "0")
    folds = watch_folds(monkeypatch)
    resumed = gj.discover(cohort, checkpoint=file, **options).permutation
    assert (len(folds), file.exists()) == (n_run, False)
    np.testing.assert_equal(vars(resumed), vars(gj.discover(cohort, **options).permutation))


def test_a_file_cut_anywhere_gives_whole_entries_or_none(tmp_path):
    file, numbers = tmp_path / "kept", np.array([0.1, np.nan])
    Checkpoint(file).add("first", numbers)
    whole = file.read_bytes()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        Checkpoint(file).add("second", numbers)
        assert Checkpoint(file).get("first") is None
        np.testing.assert_array_equal(Checkpoint(file).get("second"), numbers)


def test_a_users_file_is_never_taken_for_a_checkpoint(tmp_path):
    (file := tmp_path / "data.csv").write_text("gene,s1\n")
    with pytest.raises(gj.InputError, match="did not write"):
        gj.discover(planted(), checkpoint=file)
    assert file.read_text() == "gene,s1\n"


@pytest.mark.parametrize(("length", "said"), [(50, ""), (1000, "Fitting: about 16 min left.\n")])
def test_a_log_is_told_the_time_left_of_a_long_job_alone(monkeypatch, capsys, length, said):
    share = 0
    for module in "console", "clock":
        monkeypatch.setattr(f"genejury.cli.{module}.monotonic", lambda: share * length)
    with console.progress_bar() as show:
        for share in 0, 0.04, 0.05:
            show("Fitting", share)
    assert capsys.readouterr().err == said

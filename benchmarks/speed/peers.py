"""Peers run in processes of their own, so that a slow one can be stopped.

Python, Java and R speak one protocol, a line for a line. "load FOLDER" is answered by "0".
"JOB UNITS" is answered by the seconds that the job took inside that process, then its result.
Units are folds or resamples. Any other answer says why the job was not done.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .timing import best_run

HERE = Path(__file__).parent
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
CORES = len(os.sched_getaffinity(0))
_REPLYING = 0.3  # writing a long answer out is not part of a job
_PATIENCE = 120  # for starting, loading and warming up, none of which is timed


@dataclass(frozen=True)
class Peer:
    name: str
    language: str
    job: str
    takes_missing: bool = True


@dataclass
class PeerRun:
    """`seconds` is for all units. With no `answer` the peer was stopped, and needs more."""

    seconds: float
    answer: np.ndarray | None
    units: int


class UnavailableError(Exception):
    """A peer is not installed, or cannot do this job."""


class Server:
    """One language's process, started on demand and again after it has been stopped."""

    def __init__(self, language, warm_up: Path):
        self.language, self.warm_up = language, warm_up
        self.process, self.loaded, self.warm = None, None, set()

    def _command(self):
        if self.language == "python":
            return [sys.executable, "-m", f"{__package__}.python_peers"]
        if self.language == "r" and shutil.which(RSCRIPT):
            return [RSCRIPT, HERE / "peers.R"]
        if self.language == "java" and shutil.which("java") and Path(WEKA_JAR).exists():
            return ["java", "-Xmx8g", "-cp", WEKA_JAR, HERE / "WekaPeers.java"]
        raise UnavailableError("not installed")

    def stop(self):
        if self.process is not None:
            os.killpg(self.process.pid, signal.SIGKILL)  # its own workers too
            self.process.communicate()
        self.process, self.loaded, self.warm = None, None, set()

    def _ask(self, request, patience=_PATIENCE):
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self.process = subprocess.Popen(self._command(), start_new_session=True, **pipes)
        print(request, file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], patience)[0]:
            self.stop()
            raise TimeoutError
        line = self.process.stdout.readline()
        if not line[:1].isdigit():
            self.stop()
            raise UnavailableError(line.strip()[:60] or "its process ended")
        seconds, *answer = map(float, line.split())
        return seconds, np.array(answer)

    def _load(self, folder):
        if self.loaded != folder:
            self._ask(f"load {folder}")
            self.loaded = folder

    def run(self, job, folder: Path, units, cap) -> PeerRun:
        """Time `job` once it is warm, on as many of its `units` as fit in `cap` seconds."""
        step = min(units, CORES if self.language == "python" else 1)
        if job not in self.warm:
            self._load(self.warm_up)
            best_run(lambda: self._ask(f"{job} {step}"))
            self.warm.add(job)
        self._load(folder)
        done = step
        try:
            seconds, answer = best_run(lambda: self._ask(f"{job} {step}", cap + _REPLYING))
        except TimeoutError:
            return PeerRun(cap * units / step, None, step)
        fitting = min(units, int(cap / seconds) * step)
        if fitting > step and (fitting == units or fitting > 2 * step):
            done = fitting
            seconds, answer = best_run(lambda: self._ask(f"{job} {done}", cap + _PATIENCE))
        return PeerRun(seconds * units / done, answer, done)

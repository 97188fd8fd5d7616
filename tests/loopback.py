"""A real Dask scheduler and workers on 127.0.0.1, and work that those workers can import."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from genejury.errors import InputError
from genejury.parallel.threads import map_threads

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Loopback:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start_scheduler(self):
        record = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(record))
        wait_until(lambda: record.exists() and record.read_text().rstrip().endswith("}"))
        self.address = json.loads(record.read_text())["address"]

    def start_worker(self, threads=1, first_on_path=None):
        options = ["--no-nanny", "--nthreads", str(threads), "--local-directory", str(self.folder)]
        return self._start("worker", self.address, *options, first_on_path=first_on_path)

    def kill(self, pid):
        (process,) = [process for process in self.processes if process.pid == pid]
        process.kill()
        process.wait()

    def _start(self, role, *options, first_on_path=None):
        path = [str(folder) for folder in (first_on_path, Path(__file__).parent) if folder]
        path += filter(None, [os.environ.get("PYTHONPATH")])
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
        environment.pop("OMP_NUM_THREADS", None)
        with (self.folder / f"{role}{len(self.processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", role, *options, *LOOPBACK]
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.processes.append(process)
        return process


@contextmanager
def loopback_cluster(folder, workers):
    """A running cluster, with a client of the test's own as `.client`."""
    from distributed import Client

    cluster = Loopback(folder)
    try:
        cluster.start_scheduler()
        for _ in range(workers):
            cluster.start_worker()
        with Client(cluster.address, set_as_default=False, timeout=5) as cluster.client:
            wait_until(lambda: len(cluster.client.nthreads()) == workers)
            yield cluster
    finally:
        for process in cluster.processes:
            cluster.kill(process.pid)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not get there in time"
        time.sleep(0.05)


class Traced:
    """A matrix that leaves a line in a file whenever a process unpacks it."""

    def __init__(self, trace):
        self.trace, self.values = trace, np.random.default_rng(0).normal(size=(50, 400))

    def __setstate__(self, state):
        self.__dict__.update(state)
        with self.trace.open("a") as trace:
            print(os.getpid(), file=trace)

    def holders(self):
        return [int(pid) for pid in self.trace.read_text().split()]


def resampled_mean(shared, seed):
    time.sleep(0.03 * (seed % 3))  # so that results arrive out of order
    rows = np.random.default_rng(seed).integers(50, size=50)
    return shared.values[rows].mean(axis=0).tolist()


def leave_mark(folder, item):
    (folder / str(item)).touch()
    time.sleep(0.1)
    return item


def refuse_three(_, item):
    if item == 3:
        raise InputError("Three is too many.")
    return item


def count_threads(*_):
    return len(set(map_threads(lambda _: time.sleep(0.01) or threading.get_ident(), range(8))))

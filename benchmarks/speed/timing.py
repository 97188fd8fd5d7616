"""Time a piece of work, here or in a process of its own."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

ENOUGH_SECONDS = 0.6


def timed(work, clock=time.perf_counter):
    start = clock()
    answer = work()
    return clock() - start, answer


def best_run(run, enough=ENOUGH_SECONDS, most=7):
    """The quickest (seconds, ...) of `run`, which is repeated while that costs little."""
    runs = [run()]
    while len(runs) < most and sum(one[0] for one in runs) < enough:
        runs.append(run())
    return min(runs, key=lambda one: one[0])


def run_command(command, folder=None, cap=None, **environment):
    """A whole process's wall seconds, its peak memory in GB, and what it printed."""
    # A child's peak starts from its parent's, so a small process stands between.
    starter = [sys.executable, "-S", __file__, *map(str, command)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    place = {"cwd": folder, "env": os.environ | environment, "start_new_session": True}
    with subprocess.Popen(starter, **pipes, **place) as process:
        try:
            printed, errors = process.communicate(timeout=cap)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # its own workers too
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    seconds, memory = map(float, errors.split()[-2:])
    return seconds, memory, printed


if __name__ == "__main__":
    seconds, status = timed(lambda: subprocess.call(sys.argv[1:]))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print("", seconds, peak, file=sys.stderr)
    sys.exit(status)

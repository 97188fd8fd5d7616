"""Time a piece of work, here or in a process of its own."""

import os
import resource
import subprocess
import sys
import time

ENOUGH_SECONDS = 0.6


def timed(work, clock=time.perf_counter):
    start = clock()
    answer = work()
    return clock() - start, answer


def best_run(run, fewest=1, most=7):
    """The quickest (seconds, ...) of `run`, which is repeated while that costs little."""
    runs = [run() for _ in range(fewest)]
    while len(runs) < most and sum(one[0] for one in runs) < ENOUGH_SECONDS:
        runs.append(run())
    return min(runs, key=lambda one: one[0])


def run_command(command, **environment):
    """A whole process's wall seconds, its peak memory in GB, and what it printed."""
    # A child's peak starts from its parent's, so a small process stands between.
    starter = [sys.executable, "-S", __file__, *map(str, command)]
    done = subprocess.run(starter, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, memory = map(float, done.stderr.split()[-2:])
    return seconds, memory, done.stdout


if __name__ == "__main__":
    seconds, status = timed(lambda: subprocess.call(sys.argv[1:]))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print("", seconds, peak, file=sys.stderr)
    sys.exit(status)

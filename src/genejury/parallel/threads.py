"""Run fixed blocks of work on threads, within the caller's limit on cores."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from genejury.errors import InputError
from genejury.parallel.blocks import even_blocks

Item = TypeVar("Item")
Shape = TypeVar("Shape")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@cache
def _machine_cores() -> int:
    from joblib import cpu_count  # knows container quotas and CPU affinity

    return int(cpu_count())


def usable_cores() -> int:
    """The cores that the machine, a scheduler and an enclosing joblib worker allow."""
    limits = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"))
    return min([_machine_cores(), *(int(n) for n in limits if n.isdecimal() and int(n) > 0)])


def allowed_threads() -> int:
    """The enclosing limit, or else all usable cores."""
    return _limit.get() or usable_cores()


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside: its setting is process-wide."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._restore = ExitStack()
        self._n_modules = 0
        self._blas: ThreadpoolController = None
        self._nothing: ThreadpoolController = None
        self.per_thread: ThreadpoolController = None

    def renew_lock(self) -> None:
        self._lock = threading.Lock()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            # Only an import adds a library. Looking is slow, and unsafe while our threads import.
            if self._callers == 0 and self._n_modules != len(sys.modules):
                self._find_libraries()
        with self._turn():
            if self._callers == 0:
                self._restore.callback(self._blas.limit(limits=1).restore_original_limits)
            self._callers += 1
        try:
            yield
        finally:
            with self._turn():
                self._callers -= 1
                if self._callers == 0:
                    self._restore.close()

    def _find_libraries(self) -> None:
        libraries, self._n_modules = ThreadpoolController(), len(sys.modules)
        self._blas, self._nothing = libraries.select(user_api="blas"), libraries.select()
        self.per_thread = libraries.select(user_api="openmp", internal_api="mkl")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # Once a thread has set OpenBLAS, threadpoolctl ignores all others until that thread
        # leaves a limit's `with`. An empty one lets the last caller undo what the first did.
        with self._lock, self._nothing.limit():
            yield


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.renew_lock)


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Bound the threads of all work inside; an enclosing limit is never raised.

    None keeps the enclosing limit, or takes every usable core. Negative values count back
    from all cores, as in joblib.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"The number of jobs must be a whole number other than 0, not {n_jobs!r}. "
            "Give the number of threads to use, or -1 for all cores."
        )
    outer = _limit.get()
    if n_jobs is None:
        threads = allowed_threads()
    else:
        threads = n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)
    if outer is not None and threads >= outer:
        yield
        return
    with _serial_blas.hold(), _allow(int(threads)):
        yield


@contextmanager
def _allow(threads: int) -> Iterator[None]:
    """Set this thread's allowance: ours, and that of libraries that keep one for each thread."""
    token = _limit.set(threads)
    try:
        with _serial_blas.per_thread.limit(limits={"openmp": threads, "blas": 1}):
            yield
    finally:
        _limit.reset(token)


def map_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[work(item) for item in items]`, on threads. Calls nested inside share those threads."""
    todo = list(items)
    allowed = allowed_threads() if len(todo) > 1 else 1
    threads = min(allowed, len(todo))
    if threads <= 1:
        return [work(item) for item in todo]

    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}
    queue = iter(range(len(todo)))

    def drain() -> None:
        index = -1
        try:
            with _allow(allowed // threads):
                while not failures and (index := next(queue, -1)) >= 0:
                    results[index] = work(todo[index])
        except BaseException as failure:  # Ctrl-C too: the other threads must stop
            failures[index] = failure

    # Threads that live for one call cost microseconds, and leave nothing for a fork to break.
    helpers = [threading.Thread(target=drain, daemon=True) for _ in range(threads - 1)]
    with _serial_blas.hold() if _limit.get() is None else nullcontext():
        for helper in helpers:
            helper.start()
        drain()
        for helper in helpers:
            helper.join()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(todo))]


def map_stacks(
    work: Callable[[list[int]], Iterable[Result]],
    shapes: Sequence[Shape],
    most: Callable[[Shape], int],
    *,
    in_parallel: bool,
) -> list[Result]:
    """A result for each of `shapes`. `work` takes the places of up to `most` that are equal."""
    alike = defaultdict(list)
    for index, shape in enumerate(shapes):
        alike[shape].append(index)
    stacks = [
        indices[some]
        for shape, indices in alike.items()
        for some in even_blocks(len(indices), most(shape))
    ]
    results: dict[int, Result] = {}
    parts = map_threads(work, stacks) if in_parallel else map(work, stacks)
    for stack, part in zip(stacks, parts, strict=True):
        results.update(zip(stack, part, strict=True))
    return [results[index] for index in range(len(shapes))]

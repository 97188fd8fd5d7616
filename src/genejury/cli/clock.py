"""The time that a job has left."""

import threading
from time import monotonic
from typing import Any

from numba.core.event import Listener

COMPILING = "numba:compiler_lock"
"""The event for which Numba compiles a kernel, or loads a compiled one."""

_LONGEST_LOADING = 2  # seconds


class Clock(Listener):
    """The time left, if the rest goes at the pace since the share was last 0.

    It stands still while a kernel is compiled, which takes most of a short first run.
    """

    def __init__(self) -> None:
        self._lock, self._n_compiling = threading.Lock(), 0
        self._stopped_at = self._stopped_for = 0.0
        self._start = self._end = self._now()

    def on_start(self, event: Any) -> None:
        with self._lock:
            if not self._n_compiling:
                self._stopped_at = monotonic()
            self._n_compiling += 1

    def on_end(self, event: Any) -> None:
        with self._lock:
            self._n_compiling -= 1
            if not self._n_compiling:
                self._stopped_for += monotonic() - self._stopped_at

    def _now(self) -> float:
        with self._lock:
            return (self._stopped_at if self._n_compiling else monotonic()) - self._stopped_for

    def note(self, done: float) -> None:
        now = self._now()
        if done > 0:
            self._end = self._start + (now - self._start) / done
        else:
            self._start = self._end = now

    @property
    def seconds(self) -> float:
        return self._end - self._now()

    def __str__(self) -> str:
        if self._n_compiling and monotonic() - self._stopped_at > _LONGEST_LOADING:
            return "compiling, which later runs skip"
        if (seconds := self.seconds) < 1:
            return ""
        unit, name = (3600, "h") if seconds > 10_800 else (60, "min") if seconds > 90 else (1, "s")
        return f"about {seconds / unit:.0f} {name} left"

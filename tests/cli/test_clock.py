import numba
from numba.core.event import install_listener

from genejury.cli import clock


def test_time_spent_compiling_does_not_count_toward_the_pace(monkeypatch):
    now = 0
    monkeypatch.setattr(clock, "monotonic", lambda: now)
    own = clock.Clock()
    with install_listener(clock.COMPILING, own), numba.core.compiler_lock.global_compiler_lock:
        with numba.core.compiler_lock.global_compiler_lock:  # a kernel that it calls
            now = 20
        now = 30
        assert str(own).startswith("compiling")
    now = 32
    own.note(0.2)
    assert str(own) == "about 8 s left"

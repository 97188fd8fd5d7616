"""Refuse input that cannot fit in memory, before any of it is taken."""

import os
from collections.abc import Iterator
from pathlib import Path

from genejury.errors import InputError

SETTING = "GENEJURY_MEMORY_GB"
_ALWAYS_FITS = 2**25  # less than Python itself took, and not worth asking the system
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the folder, the file with the limit, and the count of memory in use.
_CONTROLLERS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def _usable_memory() -> float:
    """The bytes that reading may take: the user's setting, or all that is free."""
    if setting := os.environ.get(SETTING):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise InputError(f"{SETTING} must be a number of gigabytes, not {setting!r}.") from None
    import psutil

    return min([psutil.virtual_memory().available, *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """What is left under each limit that a container or a job scheduler has set, at any level."""
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, own = line.split(":", 2)
        for controller in _CONTROLLERS.keys() & controllers.split(","):
            folder, limit_file, in_use = _CONTROLLERS[controller]
            inner = Path(own.lstrip("/"))
            for group in (_GROUPS / folder / level for level in (inner, *inner.parents)):
                if (limit := _text(group / limit_file).strip()).isdecimal():
                    counts = dict(map(str.split, _text(group / "memory.stat").splitlines()))
                    yield max(0, int(limit) - int(counts.get(in_use, 0)))


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""


def check_memory(what: str, needed: float, remedy: str = "") -> None:
    """Refuse `what` if it needs more bytes than there are."""
    if needed < _ALWAYS_FITS and SETTING not in os.environ:
        return
    usable = _usable_memory()
    if needed > usable:
        raise InputError(
            f"{what} needs at least {needed / 1e9:,.4g} GB of memory to read, and "
            f"{usable / 1e9:,.4g} GB can be used. {remedy}Use a larger machine or a file with "
            f"fewer genes or samples, or set {SETTING} to the gigabytes that may be used."
        )


def check_matrix(name: str, rows: int, columns: int, itemsize: int = 8, remedy: str = "") -> None:
    """A matrix is held twice while it is turned and cut to the samples and genes in use."""
    what = f"{name}, a table of {rows:,} x {columns:,},"
    check_memory(what, 2.0 * rows * columns * itemsize, remedy)

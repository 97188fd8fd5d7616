"""Refuse input that cannot fit in memory, before any of it is taken."""

import os
from pathlib import Path

from genejury.errors import InputError

SETTING = "GENEJURY_MEMORY_GB"
_ALWAYS_FITS = 2**25  # less than Python itself took, and not worth asking the system
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def _usable_memory() -> float:
    """The bytes that reading may take: the user's setting, or all that is free."""
    if setting := os.environ.get(SETTING):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise InputError(f"{SETTING} must be a number of gigabytes, not {setting!r}.") from None
    import psutil

    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    free = psutil.virtual_memory().available
    return min(free, int(limit)) if limit.isdecimal() else free


def check_memory(what: str, needed: float) -> None:
    """Refuse `what` if it needs more bytes than there are."""
    if needed < _ALWAYS_FITS and SETTING not in os.environ:
        return
    usable = _usable_memory()
    if needed > usable:
        raise InputError(
            f"{what} needs at least {needed / 1e9:,.4g} GB of memory to read, and "
            f"{usable / 1e9:,.4g} GB can be used. Use a larger machine or a file with fewer genes "
            f"or samples, or set {SETTING} to the gigabytes that may be used."
        )


def check_matrix(name: str, rows: int, columns: int, itemsize: int = 8) -> None:
    """A matrix is held twice while it is turned and cut to the samples and genes in use."""
    check_memory(f"{name}, a table of {rows:,} x {columns:,},", 2.0 * rows * columns * itemsize)

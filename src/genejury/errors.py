"""The one error that bad input raises, and the checks and wording that its messages share."""

import difflib
import math
import os
import shlex
import subprocess
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy.

    Examples
    --------
    >>> isinstance(InputError("The file is empty."), ValueError)
    True
    """


class Interface:
    """Whether the user typed a command or called from Python. Only the command sets this."""

    is_command = False


_FLAGS = {"random_state": "seed", "n_jobs": "jobs", "cluster": "scheduler", "groups": "group"}


def option(keyword: str, value: object = None) -> str:
    """An option as the user would type it: ``--max-genes 5``, or ``max_genes=5`` in Python."""
    if not Interface.is_command:
        return f"{keyword}={'' if value is None else repr(value)}"
    flag = _FLAGS.get(keyword, keyword).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    return f"--{flag} {as_typed(str(value))}"


def as_typed(*words: str) -> str:
    """Words quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def option_of(function: str, keyword: str, value: object = None) -> str:
    """An option that, in Python, belongs to another function than the one that was called."""
    spelt = option(keyword, value)
    return spelt if Interface.is_command else f"{function}({spelt}{'...' * (value is None)})"


def listed(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names: ``'a', 'b' and 3 more``."""
    names = list(names)
    # repr spells out control codes, but would double the backslashes of a Windows path.
    shown = ", ".join(repr(str(name)).replace("\\\\", "\\") for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def in_words(names: list[str], conjunction: str = "and") -> str:
    """``a, b and c``."""
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """``1 column``, ``1,200 columns``. Give `plural` where it is more than an added s."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def check_type(value: object, kind: Any, wanted: str) -> None:
    """Refuse a `value` that is no instance of `kind`; `wanted` says what to give."""
    if not isinstance(value, kind):
        name = type(value).__name__
        given = "None" if value is None else f"{'an' if name[0] in 'aeioAEIO' else 'a'} {name}"
        raise InputError(f"Give {wanted} here, not {given}.")


def as_path(path: Any) -> Path:
    check_type(path, str | os.PathLike, "a path")
    if path == "" or "\0" in str(path):  # Path("") would be the current folder
        raise InputError(f"{path!r} is no path. Give the name of a file or folder.")
    return Path(os.path.expanduser(path))


def check_choice(what: str, value: object, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    close = difflib.get_close_matches(str(value).lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def check_switch(keyword: str, value: Any) -> bool:
    """Return `value` as a bool. Text such as "no" would otherwise count as true."""
    if hasattr(value, "__len__") or value not in (True, False):
        raise InputError(f"{option(keyword)} takes True or False, not {value!r}.")
    return bool(value)


def check_integer(what: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` if it is a whole number in the range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{what} must be a whole number {span}, not {value!r}.")


def check_number(
    what: str, value: object, low: float, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return `value` if it is a finite number in the range; `strict` leaves out the ends."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and (low < number < high if strict else low <= number <= high):
            return number
    span = f"above {low:g}" if strict else f"of at least {low:g}"
    if high < math.inf:
        span += f" and below {high:g}" if strict else f" and at most {high:g}"
    raise InputError(f"{what} must be a number {span}, not {value!r}.")

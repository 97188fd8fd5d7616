"""The terminal. A user's text is shown as text, and piped output has no colour or progress bar."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from genejury.cli.clock import Clock

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 200
_SECONDS_BETWEEN_LINES = 60
_SECONDS_TO_SETTLE = 30  # the pace of a job's first steps says little


def printable(text: object) -> str:
    """`text` with control codes spelt out."""
    return _CONTROL.sub(lambda code: ascii(code.group())[1:-1], str(text))


def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def say(text: object = "", style: str | None = None, stderr: bool = False) -> None:
    console = _console(stderr)
    console.print(printable(text), style=style, soft_wrap=not console.is_terminal)


def print_csv(text: str) -> None:
    """In UTF-8 and with its own line ends, whatever the platform's."""
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    typer.echo(text.encode(), nl=False)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "" if value is None else printable(value)


def show_table(table: "pd.DataFrame") -> None:
    """Print a small table, without its index."""
    from rich import box
    from rich.table import Table

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, dtype in table.dtypes.items():
        justify: Any = "right" if dtype.kind in "iuf" else "left"
        drawn.add_column(printable(name), justify=justify, overflow="fold")
    for row in table.itertuples(index=False):
        drawn.add_row(*map(_cell, row))
    _console().print(drawn)


@contextmanager
def progress_bar(waiting_for: str = "Starting") -> Iterator[Callable[[str, float], None]]:
    """Gives a function of the current step's name and the share of the whole job that is done."""
    from numba.core.event import install_listener

    from genejury.cli.clock import COMPILING, Clock

    console, clock = _console(stderr=True), Clock()
    shown = _bar(console, clock, waiting_for) if console.is_terminal else nullcontext(_lines(clock))
    with install_listener(COMPILING, clock), shown as show:
        yield show


@contextmanager
def _bar(console: "Console", clock: "Clock", first: str) -> Iterator[Callable[[str, float], None]]:
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    def show(name: str, done: float) -> None:
        clock.note(done)
        bar.update(task, description=printable(name), completed=done)

    step = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), step, BarColumn(), TextColumn("{task.fields[clock]}", markup=False)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(first, total=1, clock=clock)
        yield show


def _lines(clock: "Clock") -> Callable[[str, float], None]:
    """For a log file: a line now and then while the end is far off, and none for a short job."""
    due = monotonic() + _SECONDS_TO_SETTLE

    def show(name: str, done: float) -> None:
        nonlocal due
        clock.note(done)
        if monotonic() > due and clock.seconds > _SECONDS_BETWEEN_LINES:
            due = monotonic() + _SECONDS_BETWEEN_LINES
            say(f"{name}: {clock}.", stderr=True)

    return show


@contextmanager
def offering_to_resume(checkpoint: Path) -> Iterator[None]:
    """Tell a user who presses Ctrl-C what is kept."""
    try:
        yield
    except KeyboardInterrupt:
        if os.path.isfile(checkpoint):
            say(
                f"The finished shuffles are kept in '{checkpoint}'. Run the same command again "
                "to go on from them.",
                stderr=True,
            )
        raise

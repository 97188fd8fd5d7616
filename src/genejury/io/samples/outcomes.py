"""A survival or continuous outcome, from the columns of the samples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from genejury.arrays import Flags
from genejury.checks import SURVIVAL_RECORD
from genejury.errors import InputError, check_type, counted, listed, option
from genejury.io.names import loose_label
from genejury.io.samples.columns import sample_column
from genejury.io.samples.design import Role, merged, role_values, spellings
from genejury.io.samples.events import EventValues, event_values
from genejury.io.samples.labels import ClassChoice, split_list
from genejury.io.tables.cells import NO_TEXT, Spelling, decimal_mark, is_number, to_numbers
from genejury.io.vocabulary import ENDPOINTS, TIME_UNITS, are_one_endpoint, follow_up_words

Order: TypeAlias = str | Iterable[str | int]

_UNKNOWN = ("unknown", "missing")
_FEWEST_TO_BIAS = 3


@dataclass(frozen=True)
class OutcomeOptions:
    """The arguments of `read` that say what is to be predicted. They must name one outcome."""

    label: str | None = None
    label_pattern: str | None = None
    classes: ClassChoice | None = None
    time: str | None = None
    event: str | None = None
    event_value: EventValues | None = None
    outcome: str | None = None
    order: Order | None = None

    def __post_init__(self) -> None:
        of_classes = self._given("label", "label_pattern", "classes")
        of_survival = self._given("time", "event", "event_value")
        kinds = [given[0] for given in (of_classes, of_survival, self._given("outcome")) if given]
        time, event, order = option("time"), option("event"), option("order")
        if len(kinds) > 1:
            raise InputError(
                f"{kinds[0]} and {kinds[1]} are for different kinds of outcome. Give only one: "
                f"{option('label')} for classes, {time} with {event} for survival, or "
                f"{option('outcome')} for a measurement."
            )
        if of_survival and (self.time is None or self.event is None):
            raise InputError(
                f"Survival needs both {time}, the column with the time to the event or to the last "
                f"follow-up, and {event}, the column that says which of the two it is. If no time "
                f"is censored, give the time as {option('outcome')}."
            )
        if self.order is not None and (of_survival or self.classes is not None or not kinds):
            raise InputError(
                f"{order} lists the grades of the column in {option('outcome')}, lowest first. It "
                f"needs that option, and does not go with {time} or {option('classes')}."
            )
        check_type(self.classes, Iterable | None, f"text, a list or a dict for {option('classes')}")
        if isinstance(self.order, Set | Mapping) or not isinstance(self.order, Iterable | None):
            raise InputError(
                f"{order} needs the grades as text or a list, lowest first, not a "
                f"{type(self.order).__name__}: {option('order', 'I,II,III')}."
            )

    def _given(self, *keywords: str) -> list[str]:
        return [option(keyword) for keyword in keywords if getattr(self, keyword) is not None]

    @property
    def kind(self) -> str:
        if self.time is not None:
            return "survival"
        return "classes" if self.outcome is None and self.order is None else "continuous"

    @property
    def roles(self) -> list[Role]:
        """Where the outcome is: the time and the event, or else one column or pattern."""
        if self.time is not None:
            return [Role.of("time", self.time), Role.of("event", self.event)]
        if self.outcome is not None:
            return [Role.of("outcome", self.outcome)]
        return [Role.of("label", self.label, self.label_pattern)]


def take_continuous(
    samples: pd.DataFrame,
    asked: OutcomeOptions,
    spelling: Spelling,
    notes: list[str],
    *,
    new_samples: bool,
) -> pd.Series:
    """Each sample's number, or NaN."""
    [role] = asked.roles
    if asked.order is None:
        remedy = f"For grades, add {option('order')}; for classes, use {option('label')}."
        y = _numbers(_cells(samples, role), role.name, spelling, remedy)
    else:
        y = _grades(_words(samples, role, spelling, notes), asked.order, notes)
    _check_any(y.notna().to_numpy(), f"The outcome {y.name!r}")
    if y.nunique() == 1 and not new_samples:
        raise InputError(
            f"The outcome {y.name!r} is the same for every sample, so there is nothing to "
            "predict. Choose another column."
        )
    if y.nunique() == 2 and not new_samples:
        notes.append(
            f"The outcome {y.name!r} has only two values. {option('label')} would treat them as "
            "classes, and give an AUC."
        )
    return y


def take_survival(
    samples: pd.DataFrame,
    asked: OutcomeOptions,
    spelling: Spelling,
    notes: list[str],
    *,
    new_samples: bool,
) -> tuple[np.ndarray, tuple[str, str]]:
    """Each sample's event and time, and their columns. The time is NaN if either is missing."""
    of_time, of_event = asked.roles
    cells, status = _cells(samples, of_time), _words(samples, of_event, spelling, notes)
    _check_columns(cells, status)
    _check_endpoints(str(cells.name), str(status.name), samples.columns)
    remedy = "Times must be plain numbers in one unit, not dates; censoring goes in the event."
    time = _numbers(cells, "time", spelling, remedy)
    if (negative := time < 0).any():
        raise InputError(
            f"The time {time.name!r} is negative for {listed(time.index[negative])} "
            f"({time[negative].iloc[0]:g}). Correct it, leave such samples out with "
            f"{option('exclude_samples')}, or name a code for no value in {option('missing')}."
        )
    timed, stated = time.notna().to_numpy(), (status != "").to_numpy()
    known = timed & stated
    _check_any(known, f"The time {time.name!r} or the event {status.name!r}")
    events = event_values(status, asked.event_value, new_samples=new_samples)
    y = np.empty(len(time), SURVIVAL_RECORD)
    y["event"], y["time"] = status.isin(events) & known, time.where(known)
    _check_missing_times(time[stated], status[stated].isin(events))
    censored = sorted(set(status[known]) - set(events))
    if not censored and asked.event_value is None and (timed & ~stated).any():
        raise InputError(
            f"The event {status.name!r} is either {listed(events)} or blank, and a blank could "
            f"mean censored or unknown. Fill in the censored samples, or give "
            f"{option('event_value', events[0])} to leave the blanks out."
        )
    n_events = int(y["event"].sum())
    if not new_samples:
        _check_informative(time[known], status[known], n_events)
    notes.append(
        f"In {status.name!r}, {listed(events) or 'no value'} is the "
        f"event: {counted(n_events, 'event')} in {counted(int(known.sum()), 'sample')}. "
        + (f"Censored: {listed(censored, 10)}." if censored else "None is censored.")
    )
    return y, (str(time.name), str(status.name))


def _cells(samples: pd.DataFrame, role: Role) -> pd.Series:
    return sample_column(samples, str(role.column), option(role.name), or_index=False)


def _words(samples: pd.DataFrame, role: Role, spelling: Spelling, notes: list[str]) -> pd.Series:
    """A column of codes, in one spelling for each; "" where the value is missing."""
    missing = {*NO_TEXT, *_UNKNOWN, *map(str.casefold, spelling.missing)}
    words = role_values(samples, role, notes, missing)
    assert words is not None
    words = words.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    return merged(words, spellings(words), notes)


def _numbers(cells: pd.Series, role: str, spelling: Spelling, remedy: str) -> pd.Series:
    """A sheet need not have the matrix's decimal mark, so the column's own numbers go first."""
    try:
        decimal = decimal_mark([["", cell] for cell in cells], "\t", "")
    except InputError:
        decimal = spelling.decimal
        if decimal is None:
            example = cells[cells.str.contains(r"\d[.,]\d")]
            raise InputError(
                f"In the {role} {cells.name!r}, {example.iloc[0]!r} (sample {example.index[0]!r}) "
                "could have a decimal mark or a thousands separator. Say which mark is the decimal "
                f"one with {option('decimal', 'point')} or {option('decimal', 'comma')}."
            ) from None
    spelling = replace(spelling, decimal=decimal)
    values, words = to_numbers(pa.array(cells.tolist(), pa.string()), spelling)
    missing = cells.str.casefold().isin([*_UNKNOWN, *map(str.casefold, spelling.missing)])
    if len(bad := cells[(words | np.isinf(values)) & ~missing]):
        others = f", as do {counted(len(bad) - 1, 'other')}" if len(bad) > 2 else ""
        raise InputError(
            f"In the {role} {cells.name!r}, sample {bad.index[0]!r} has something other than a "
            f"finite number{others}: {listed(bad.unique(), 4)}. {remedy} If it stands for no "
            f"value, name it in {option('missing')}."
        )
    return pd.Series(values, cells.index, name=cells.name).mask(missing)


def _grades(words: pd.Series, order: Order, notes: list[str]) -> pd.Series:
    """1 for the first grade in `order`, 2 for the next, and so on. IIA+IIB makes two into one."""
    present = set(map(loose_label, words.unique())) - {""}

    def split(text: str, mark: str) -> list[str]:
        return split_list(text, mark, lambda part: loose_label(part) in present)

    grades = split(order, ",") if isinstance(order, str) else list(map(str, order))
    pairs = [
        (loose_label(member), number)
        for number, grade in enumerate(grades, 1)
        for member in ([grade] if not grade.strip("+ ") else split(grade, "+"))
    ]
    if len(grades) < 2 or max(Counter(key for key, _ in pairs).values()) > 1:
        raise InputError(
            f"{option('order')} needs two or more grades, each named once, lowest first: "
            f"{option('order', 'I,II,III')}."
        )
    y = words.map(loose_label).map(dict(pairs)).astype(float)
    if len(unlisted := words[y.isna() & (words != "")]):
        raise InputError(
            f"{option('order')} does not list {listed(unlisted.unique(), 10)} of {words.name!r} "
            f"(sample {unlisted.index[0]!r}). Add each in its place, with + between values of one "
            f"grade, or name it in {option('missing')} to leave its samples out."
        )
    steps = ", ".join(f"{grade.strip()} = {number}" for number, grade in enumerate(grades, 1))
    notes.append(f"Took the grades of {words.name!r} as evenly spaced numbers: {steps}.")
    return y


def _check_any(known: Flags, what: str) -> None:
    if not known.any():
        raise InputError(f"{what} is missing for every sample. Choose another column.")


def _check_columns(time: pd.Series, status: pd.Series) -> None:
    """Refuse one column in both roles, and two in each other's."""
    if time.name == status.name:
        raise InputError(
            f"{option('time')} and {option('event')} both name {time.name!r}. Give the column of "
            "times to the first, and the column that says who had the event to the second."
        )
    codes = set(status) - {""}
    times = set(time.str.casefold()) - NO_TEXT
    if 0 < len(times) <= 3 and len(codes) > max(2, len(times)) and all(map(is_number, codes)):
        raise InputError(
            f"The time {time.name!r} has only {counted(len(times), 'value')}, and the event "
            f"{status.name!r} has {len(codes):,}, so they seem to be swapped. Give "
            f"{option('time', status.name)} and {option('event', time.name)}."
        )


def _check_endpoints(time: str, event: str, columns: Iterable[str]) -> None:
    """Refuse OS_MONTHS with DFS_STATUS beside DFS_MONTHS. Without that, one time may serve both."""
    if are_one_endpoint(time, event):
        return
    for own in columns:
        words = set(follow_up_words(own))
        if (
            own != event
            and words & ENDPOINTS
            and words & TIME_UNITS
            and are_one_endpoint(own, event)
        ):
            raise InputError(
                f"The time {time!r} and the event {event!r} are of different endpoints. Give "
                f"{option('time', own)} with that event, or the event that goes with {time!r}."
            )


def _check_missing_times(time: pd.Series, event: pd.Series) -> None:
    """TCGA's days_to_death is blank for the living, and to leave them out would bias all else."""
    lacking = time.isna().groupby(event.to_numpy()).agg(["mean", "sum", "size"])
    worst = lacking["mean"].idxmax()
    count, total = lacking.loc[worst, ["sum", "size"]].astype(int)
    if np.ptp(lacking["mean"].to_numpy()) > 0.5 and count >= _FEWEST_TO_BIAS:
        whose = "samples with an event" if worst else "censored samples"
        raise InputError(
            f"The time {time.name!r} is missing for {count:,} of the {total:,} {whose}, but for "
            "far fewer of the others, so leaving them out would bias the result. Make one column "
            "with the time of the event or, for a censored sample, of its last follow-up."
        )


def _check_informative(time: pd.Series, status: pd.Series, n_events: int) -> None:
    if not n_events:
        raise InputError(
            f"There are no events: {status.name!r} is {listed(status.unique())} for every sample "
            f"with a time. Choose another column, or name the event with {option('event_value')}."
        )
    if time.nunique() == 1 or time.isin([0, 1]).all():
        raise InputError(
            f"The time {time.name!r} is {' or '.join(f'{t:g}' for t in sorted(time.unique()))} for "
            f"every sample. Give the column of follow-up times or, to predict only whether the "
            f"event happened, {option('label', status.name)}."
        )

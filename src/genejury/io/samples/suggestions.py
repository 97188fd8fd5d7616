"""Which columns of the samples could be a survival or continuous outcome."""

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed, option, option_of
from genejury.io.cohort import Cohort
from genejury.io.samples.columns import label_advice
from genejury.io.samples.events import is_flag, meaning_of_word
from genejury.io.tables.cells import as_text, is_row_number
from genejury.io.vocabulary import (
    TIME_UNITS,
    are_one_endpoint,
    follow_up_words,
    is_follow_up,
    names_ids,
)

_FEWEST_VALUES = 5


def labels_of(cohort: Cohort) -> pd.Series | np.ndarray:
    """The cohort's outcome, or an error that lists the columns which could give one."""
    if cohort.y is not None:
        return cohort.y
    advice = [label_advice(cohort.samples)]
    for time, event in survival_columns(cohort.samples)[:1]:
        both = option_of("read", "time", time), option_of("read", "event", event)
        advice.append(f"For survival, give {both[0]} with {both[1]}.")
    if measured := measured_columns(cohort.samples):
        outcome = option_of("read", "outcome")
        advice.append(f"For a measurement, give {outcome} one of {listed(measured, 8)}.")
    raise InputError(f"No classes were given, and no other outcome. {' '.join(advice)}")


def measured_columns(samples: pd.DataFrame) -> list[str]:
    """The columns of numbers that are no codes, ids or censored times."""
    times = {time for time, _ in survival_columns(samples)}
    return [name for name in _numeric(samples) if name not in times]


def survival_columns(samples: pd.DataFrame) -> list[tuple[str, str]]:
    """Each column that looks like an event, after the column most likely to be its time."""
    times = [name for name in _numeric(samples) if _is_time(name) and samples[name].median() >= 0]
    pairs = []
    for event in (str(name) for name, column in samples.items() if times and _is_event(column)):
        words = set(follow_up_words(event))
        fits = {
            time: (len(words.intersection(follow_up_words(time))), samples[time].count())
            for time in times
            if are_one_endpoint(time, event)
        }
        if fits:
            pairs.append((max(fits, key=fits.__getitem__), event))
    return pairs


def survival_notes(samples: pd.DataFrame, column: str) -> list[str]:
    """A pointer to survival analysis, if the label or outcome `column` is one half of a pair."""
    return [
        f"{event!r} looks like an event, with its time in {time!r}. Alone, {column!r} ignores "
        f"that follow-up ends early for some samples. To use both, give {option('time', time)} "
        f"and {option('event', event)} instead."
        for time, event in survival_columns(samples)
        if column in (time, event)
    ][:1]


def _numeric(samples: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in samples.select_dtypes("number").items()
        if column.nunique() >= _FEWEST_VALUES
        and not (names_ids(str(name)) or is_row_number(column.to_numpy()))
    ]


def _is_time(name: str) -> bool:
    return is_follow_up(name) or set(follow_up_words(name) or [name]) <= TIME_UNITS


def _is_event(column: pd.Series) -> bool:
    values = {as_text(value).casefold() for value in column.dropna().unique()}
    if len(values) != 2:
        return False
    is_coded = values == {"1", "2"} or all(map(is_flag, values))
    meanings = set(map(meaning_of_word, values))
    is_worded = meanings == {True, False}
    return (is_coded or is_worded) if is_follow_up(str(column.name)) else is_worded

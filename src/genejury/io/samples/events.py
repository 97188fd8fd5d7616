"""Which values of a status column mean that the event happened."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import pandas as pd

from genejury.errors import InputError, listed, option
from genejury.io.names import loose_label
from genejury.io.samples.labels import split_list
from genejury.io.vocabulary import squeezed, tokens

EventValues: TypeAlias = str | int | Iterable[str | int]

_FLAGS = dict.fromkeys(("1", "true", "t", "yes", "y"), True)
_FLAGS |= dict.fromkeys(("0", "false", "f", "no", "n"), False)
_HAPPENED = (
    "dead|death|died|deceased|expired|event|relapsed?|recurred|recurrence|progressed|progression|"
    "recurredprogressed|metastasis|failed|failure"
)
_is_event = re.compile(_HAPPENED).fullmatch
_is_censored = re.compile(
    rf"alive|living|survived|survivor|censor(ed)?|(no|not|non)({_HAPPENED})|"
    rf"(disease|{_HAPPENED})free"
).fullmatch
# Under such a title, 1 or "yes" may well mean that nothing happened.
_REVERSED_TITLE = re.compile(
    r"cens|cnsr|alive|living|surviv(ed|or|ing)|remission|\b(no|not|non|without)\b|"
    r"free( status| flag)?$|survival$"
)


def meaning_of_word(value: str) -> bool | None:
    """True for "dead" or "1:Recurred", False for "alive" or "0:DiseaseFree", or else None."""
    code, word = _parts(value)
    said = True if _is_event(squeezed(word)) else False if _is_censored(squeezed(word)) else None
    if not code:
        return said
    return _FLAGS.get(code) if said in (None, _FLAGS.get(code)) else None


def is_flag(value: str) -> bool:
    return value.casefold() in _FLAGS


def event_values(status: pd.Series, given: EventValues | None, *, new_samples: bool) -> list[str]:
    """Those of the values of `status` that are events: the `given` ones, or else the plain ones."""
    values = sorted(set(status) - {""})
    if given is not None:
        return _named(values, given, str(status.name), new_samples)
    meanings = [_FLAGS.get(value.casefold(), meaning_of_word(value)) for value in values]
    if len(values) > 2:
        reason = "it has more than two values"
    elif None in meanings or len(set(meanings)) < len(values):
        reason = "its values do not say"
    elif any(map(is_flag, values)) and _REVERSED_TITLE.search(" ".join(tokens(str(status.name)))):
        reason = "under that title it could be either value"
    else:
        return [value for value, happened in zip(values, meanings, strict=True) if happened]
    counts = ", ".join(f"{value!r} ({(status == value).sum():,})" for value in values[:10])
    raise InputError(
        f"It is not clear what marks an event in {status.name!r}, as {reason}: {counts}"
        f"{' and more' * (len(values) > 10)}. Name the event's value with {option('event_value')} "
        "(several with commas). All other values then count as censored."
    )


def _parts(value: str) -> tuple[str, str]:
    """cBioPortal writes a code and its meaning, as in 1:DECEASED."""
    match = re.fullmatch(r"(\d+) ?: ?(\D.*)", value)
    return (match[1], match[2]) if match else ("", value)


def _named(values: list[str], given: EventValues, title: str, new_samples: bool) -> list[str]:
    def called(name: str) -> list[str]:
        key = loose_label(name)
        return [v for v in values if key and key in map(loose_label, (v, *_parts(v)))]

    if isinstance(given, str):
        names = split_list(given, ",", lambda text: bool(called(text)))
    else:
        names = list(map(str, given if isinstance(given, Iterable) else [given]))
    names = names or [""]
    events = [value for value in values if any(value in called(name) for name in names)]
    absent = [name.strip() for name in names if not called(name)]
    # New samples may lack a kind of event, or have none. Two other values are another coding.
    if absent and not (new_samples and (events or len(values) == 1)):
        raise InputError(
            f"For {option('event_value')}, no sample has {absent[0]!r} in {title!r}. Its values "
            f"are {listed(values, 10)}."
        )
    return events

"""Which class is the case, which class a sample is called, and whose label a new one is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.errors import InputError, listed
from genejury.io.names import loose_label

# From the clearest control to the clearest case. Any other name stands between the last two.
_CONTROL, _LESSER, _UNKNOWN, _CASE = range(4)
_WORDS = {
    _CONTROL: "controls? ctrl? ctl cntl con hc nc cn hd normals? healthy wild.?type wt "
    "vehicle dmso placebo sham mock baseline naive adjacent false no neg(ative)? absent",
    _LESSER: "benign primary remission remitted alive living surviv(ed|ors?|ing) censored stable "
    "mild moderate low(er)? early pre before good indolent locali[sz]ed latent quiescent "
    "recovered convalescent",
    _CASE: "cases? patients? diseased? true yes pos(itive)? present tumou?rs? cancers? carcinomas? "
    "malignant metasta\\w+ relapsed? recurren\\w+ progress\\w+ dead died death deceased severe "
    "high(er)? late post after poor mut(ant|ated)? ko knockout treated infected affected",
}
_LEVELS = {
    level: re.compile(rf"(?<![a-z])({'|'.join(words.split())})(?![a-z])")
    for level, words in _WORDS.items()
}
_NEGATION = re.compile(r"(?<![a-z])(non|not|no|never|without)[\W_]+|^non(?=[a-z]{4})|[\W_]free$")
_PREFIXES = ("un", "in", "a", "ab", "n")  # these negate only the other class's very name


def find_positive(classes: Sequence[Any], wanted: Any = None) -> tuple[int, bool]:
    """The place of the case class, and whether only the order of two names suggests it."""
    if wanted is not None:
        if (place := int(find_labels([wanted], classes)[0])) < 0:
            raise InputError(
                f"The positive class (--positive) is '{wanted}', which is no class. Choose from: "
                f"{listed(classes)}."
            )
        return place, False
    first, second = (_words(name) for name in classes)
    lead = _severity(second, first) - _severity(first, second)
    return int(lead >= 0), lead == 0


def is_class_word(name: Any) -> bool:
    """Whether a name holds a word such as "control", "tumour" or "yes"."""
    return any(words.search(_words(name)) for words in _LEVELS.values())


def _words(name: Any) -> str:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name).strip()).casefold()
    text = {"0": "no", "1": "yes", "y": "yes"}.get(loose_label(text), text)
    return re.sub("[-\N{MINUS SIGN}\N{EN DASH}]$", " negative", re.sub(r"\+$", " positive", text))


def _severity(name: str, other: str) -> float:
    """A negation turns a control into a case (non-survivor), and all else into a lesser class."""
    plain = _NEGATION.sub("", name)
    if name.removesuffix(other).strip("-_ ") in _PREFIXES and name.endswith(other):
        plain = other
    level = next((level for level, words in _LEVELS.items() if words.search(plain)), _UNKNOWN)
    if plain == name:
        return level
    return _CASE if level < _UNKNOWN else (_CONTROL + _LESSER) / 2


def call_classes(
    proba: Floats, case: int | None, cutoff: float | None, shares: Floats | None
) -> Ints:
    """`case` from `cutoff` up; else the class that is most probable, over its share if given."""
    merit = proba if shares is None else proba / shares
    if case is None or cutoff is None:
        return merit.argmax(axis=1)
    others = np.where(np.arange(proba.shape[1]) == case, -1, merit).argmax(axis=1)
    return np.where(proba[:, case] >= cutoff, case, others)


def find_labels(given: Iterable[Any], known: Iterable[Any]) -> Ints:
    """Each label's place among the `known` ones, or -1.

    Letter case, spaces and 1.0 for 1 do not matter, unless they tell known labels apart.
    """
    exact = {str(label): place for place, label in enumerate(known)}
    spellings = Counter(map(loose_label, exact))
    loose = {
        loose_label(text): place
        for text, place in exact.items()
        if spellings[loose_label(text)] == 1
    }
    places = [
        -1 if pd.isna(label) else exact.get(str(label), loose.get(loose_label(str(label)), -1))
        for label in given
    ]
    return np.array(places, dtype=np.intp)

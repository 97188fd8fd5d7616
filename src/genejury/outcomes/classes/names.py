"""What the names of classes say: which is the case, and which known class a new label means."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Ints
from genejury.errors import InputError, listed, option
from genejury.io.names import loose_label

# From the clearest control to the clearest case. Any other name stands between the last two.
_CONTROL, _LESSER, _UNKNOWN, _CASE = range(4)
_WORDS = {
    _CONTROL: "controls? ctrl? ctl cntl con hc nc cn hd normals? healthy wild.?type wt "
    "normotensive unimpaired vehicle dmso placebo sham mock baseline "
    "naive adjacent",
    _LESSER: "false no neg(ative)? absent "
    "benign primary remission remitted alive living surviv(ed|ors?|ing) censored stable "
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
_DENIAL = re.compile(r"(^|\W)(non|not|without)[\W_]+\w+( tissue)?$|[\W_]free$")
_PREFIXES = ("un", "in", "a", "ab", "n")  # these negate only the other class's very name


def find_positive(classes: Sequence[Any], wanted: Any = None) -> tuple[int, bool]:
    """The place of the case class, and whether only the order of two names suggests it."""
    if wanted is not None:
        if (place := int(find_labels([wanted], classes)[0])) < 0:
            raise InputError(
                f"The positive class ({option('positive')}) is '{wanted}', which is no class. "
                f"Choose from: {listed(classes)}."
            )
        return place, False
    first, second = (_words(name) for name in classes)
    for place, (name, other) in enumerate([(first, second), (second, first)]):
        if _negates(name, other):  # a non-survivor is a case, and a non-responder is not
            return (place if _level(other, whole=True) < _UNKNOWN else 1 - place), False
    levels = [_level(name) for name in (first, second)]
    case = int(levels[1] >= levels[0])
    control = (first, second)[1 - case]
    # Inside a longer name, a word such as "mild" or "primary" may well describe a disease.
    is_clear = (
        _CASE in levels
        or _CONTROL in levels
        or _level(control, whole=True) == _LESSER
        or bool(_DENIAL.search(control))
    )
    return case, levels[0] == levels[1] or not is_clear


def is_class_word(name: Any) -> bool:
    """Whether a name holds a word such as "control", "tumour" or "yes"."""
    return any(words.search(_words(name)) for words in _LEVELS.values())


def _words(name: Any) -> str:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name).strip()).casefold()
    text = {"0": "no", "1": "yes", "y": "yes"}.get(loose_label(text), text)
    return re.sub("[-\N{MINUS SIGN}\N{EN DASH}]$", " negative", re.sub(r"\+$", " positive", text))


def _negates(name: str, other: str) -> bool:
    """Whether `name` is "not" the other class, or not a part of its name."""
    plain = _NEGATION.sub("", name)
    if plain != name and plain:
        return plain in other and not _NEGATION.search(other)
    return name.endswith(other) and name.removesuffix(other).strip("-_ ") in _PREFIXES


def _level(name: str, *, whole: bool = False) -> int:
    """The first level with a word in `name`; with `whole`, only a word that is all of it."""
    name = re.sub(r"^\d+\W+", "", name)  # cBioPortal writes 0:LIVING
    finds = (
        (level, words.fullmatch if whole else words.search) for level, words in _LEVELS.items()
    )
    level = next((level for level, find in finds if find(name)), _UNKNOWN)
    # "Tumour-free" denies its case's word, and "non-small cell lung cancer" does not.
    return _LESSER if level == _CASE and _DENIAL.search(name) else level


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

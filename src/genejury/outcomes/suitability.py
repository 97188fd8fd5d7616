"""The one check that a method suits the kind of outcome, and what to use if it does not."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from genejury.errors import InputError, in_words

CLASSES, CONTINUOUS, SURVIVAL = ("classes",), ("continuous",), ("survival",)
ANY_KIND = CLASSES + CONTINUOUS + SURVIVAL


class KindWords(NamedTuple):
    """How messages speak of a kind of outcome, and what they advise for it."""

    name: str
    model: str
    signature: str
    read_options: tuple[str, ...]


KIND_WORDS = {
    "classes": KindWords("classes", "a classifier", "SignatureClassifier", ("label",)),
    "continuous": KindWords(
        "a continuous outcome", "a regressor", "SignatureRegressor", ("outcome",)
    ),
    "survival": KindWords("survival", "a survival model", "SignatureSurvival", ("time", "event")),
}


def check_suits(
    method: str,
    kinds: Collection[str],
    kind: str | None,
    others: Mapping[str, Collection[str]] | None = None,
) -> None:
    """Refuse `method`, which is for `kinds`, if the outcome is of another `kind`.

    The message offers those of `others` that do suit it, or else the package's own estimators.
    """
    if kind is None or kind in kinds:
        return
    instead = [name for name, its_kinds in (others or {}).items() if kind in its_kinds]
    instead = instead or [KIND_WORDS[kind].signature, "EnsembleSelector"]
    hint = " If the numbers stand for classes, give them as text."
    raise InputError(
        f"{method} is for {in_words([KIND_WORDS[own].name for own in kinds], 'or')}, not for "
        f"{KIND_WORDS[kind].name}. Use {in_words(instead, 'or')} instead."
        + hint
        * (kind in CONTINUOUS and "classes" in kinds)
    )

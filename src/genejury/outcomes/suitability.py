"""The one check that a method suits the kind of outcome, and what to use if it does not."""

from collections.abc import Collection, Mapping

from genejury.errors import InputError

CLASSES, CONTINUOUS, SURVIVAL = ("classes",), ("continuous",), ("survival",)
ANY_KIND = CLASSES + CONTINUOUS + SURVIVAL

IN_WORDS = {"classes": "classes", "continuous": "a continuous outcome", "survival": "survival"}
_SIGNATURES = {
    "classes": "SignatureClassifier",
    "continuous": "SignatureRegressor",
    "survival": "SignatureSurvival",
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
    *first, last = instead or [_SIGNATURES[kind], "EnsembleSelector"]
    may_be_codes = kind in CONTINUOUS and "classes" in kinds
    raise InputError(
        f"{method} is for {' or '.join(IN_WORDS[own] for own in kinds)}, not for "
        f"{IN_WORDS[kind]}. Use {', '.join(first)}{' or ' * bool(first)}{last} instead."
        + " If the numbers stand for classes, give them as text."
        * may_be_codes
    )

"""The options of `discover`. The command and the docstring are both made from this one list."""

import textwrap
from collections.abc import Mapping

# ruff: noqa: RUF009  (the calls in Settings return dataclass fields)
from dataclasses import dataclass, field, fields
from typing import Any

from genejury.errors import InputError, check_integer, check_number, check_switch, option
from genejury.options import MOST_REPEATS, SIZE_WORDS
from genejury.rankers.names import RANKERS

METHODS = ("signature", "select", "select-bagging", "select-boosting", "ensemble")
MOST_PERMUTATIONS = 100_000

# By the word that stands for a value in the command's help: its type there, and in Python.
VALUE_TYPES: dict[str | None, tuple[type, str]] = {
    None: (bool, "bool"),
    "N": (int, "int"),
    "SHARE": (float, "float"),
    "NAME": (str, "str"),
    "METHOD": (str, "str or object"),
    "CLASS": (str, "label"),
    "NAMES": (str, "list, str or path"),
    "COLUMN": (str, "str or array-like"),
    "COLUMNS": (str, "list of str, or DataFrame"),
    "LIST": (list[str], "list, path, Series or dict of them"),
    "SETS": (str, "path, or dict of lists"),
    "N|auto|all": (str, "int or str"),
    "FILE": (str, "path, DataFrame or dict"),
    "TIMES": (str, "float or list of float"),
    "MATRIX": (str, "Cohort"),
}


def _section(title: str) -> Any:
    def setting(default: Any, metavar: str | None, text: str) -> Any:
        return field(default=default, metadata={"section": title, "metavar": metavar, "help": text})

    return setting


_model, _verdict, _further = map(_section, ("Signature", "Verdict", "Further questions"))


@dataclass(frozen=True)
class Settings:
    max_genes: int | str | None = _model(
        None,
        "N|auto|all",
        "The most genes in the signature, or in each member of a bagged or boosted model. By "
        "default 25, or 5 for each class if that is more. With auto, the fewest genes that do "
        "about as well; with all, the best prediction and no short list.",
    )
    method: Any = _model("signature", "METHOD", f"One of {', '.join(METHODS)}.")
    ranker: Any = _model(None, "METHOD", f"For the papers' methods: {', '.join(RANKERS)}.")
    estimator: Any = _model(
        None, "METHOD", "For the papers' methods: knn, logistic or svm for classes; ridge; or cox."
    )
    aggregator: str | None = _model(None, "NAME", "For the ensemble method; geomean by default.")
    panel: bool = _model(False, None, "Make a model that reads only its own listed genes.")
    portable: bool | None = _model(
        None,
        None,
        "Make a model that scores one sample from any platform. The default for several cohorts.",
    )
    feature_name: str | None = _model(
        None, "NAME", "What the report calls a column, such as protein, metabolite, taxon or CpG."
    )
    features: Any = _model(None, "NAMES", "Use only these genes: names with commas, or a file.")
    exclude_features: Any = _model(None, "NAMES", "Leave these genes out.")
    force_genes: Any = _model(None, "NAMES", "Keep these genes in the signature.")
    normalise: str = _model("auto", "NAME", "One of auto, quotient, total, median, none.")
    impute: str = _model("auto", "NAME", "One of auto, mean, low (missing means below detection).")
    kind: str | None = _model(None, "NAME", "The values are counts, intensities, logs or ct.")
    equalise: bool = _model(
        True, None, "Make samples alike in depth and detection, if those predict the outcome."
    )
    positive: Any = _verdict(None, "CLASS", "The case class.")
    sensitivity: float | None = _verdict(None, "SHARE", "Set the cut-off for this sensitivity.")
    specificity: float | None = _verdict(None, "SHARE", "Set the cut-off for this specificity.")
    prevalence: float | None = _verdict(None, "SHARE", "The prevalence for predictive values.")
    horizon: Any = _verdict(
        None, "TIMES", "Times to predict survival to. By default, quartiles of the event times."
    )
    folds: int = _verdict(5, "N", "Folds of cross-validation.")
    repeats: int = _verdict(4, "N", "Repeats of cross-validation.")
    permutations: int = _verdict(
        199, "N", "Permutations of the outcome, and more if the result is close; 0 for no test."
    )
    covariates: Any = _further(None, "COLUMNS", "Test whether the genes add to these: age,stage.")
    signature: Any = _further(
        None,
        "LIST",
        "A published gene list to run on the same folds; several may be given. One with a column "
        "of coefficients is also scored as published.",
    )
    gene_sets: Any = _further(
        None, "SETS", "A GMT file of pathways, to test the ranking of the genes against."
    )
    split: Any = _further(None, "COLUMN", "The sample column that says train or test.")
    test_set: Any = _further(
        None, "MATRIX", "A second cohort to test on, once. Only genes that it has are trained on."
    )
    gene_map: Any = _further(None, "FILE", "Pairs the test set's gene ids with those in training.")
    adapt: bool = _further(
        False, None, "Re-standardise the genes on the test samples, without their outcomes."
    )
    allow_shift: bool = _further(
        False, None, "Call test samples that have moved from the training data as a whole."
    )
    random_state: Any = 0

    def __post_init__(self) -> None:
        for own in fields(self):
            if own.metadata and own.metadata["metavar"] is None:
                value = getattr(self, own.name)
                value = own.default if value is None else check_switch(own.name, value)
                object.__setattr__(self, own.name, value)
        object.__setattr__(self, "max_genes", _as_size(self.max_genes))
        check_integer("The number of folds", self.folds, 2)
        check_integer("The number of repeats", self.repeats, 1, MOST_REPEATS)
        check_integer("The number of permutations", self.permutations, 0, MOST_PERMUTATIONS)
        for name, share in self.given("sensitivity", "specificity", "prevalence").items():
            check_number(f"The {name}", share, 0, 1, strict=True)
        for pair, clash in (
            (("sensitivity", "specificity"), "One cut-off cannot fix both rates."),
            (("split", "test_set"), "Two options name the test samples."),
        ):
            if len(self.given(*pair)) > 1:
                raise InputError(f"{clash} Give {' or '.join(map(option, pair))}.")
        for name in self.given("gene_map", "adapt", "allow_shift"):
            if self.test_set is None and (self.split is None or name == "gene_map"):
                raise InputError(
                    f"{option(name)} is for a second cohort. Give {option('test_set')}, or leave "
                    "it out."
                )

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Settings":
        return cls(**{setting.name: arguments[setting.name] for setting in fields(cls)})

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named settings that differ from their default."""
        values = {name: (getattr(self, name), getattr(Settings, name)) for name in names}
        return {
            name: value
            for name, (value, default) in values.items()
            if value is not None and (default is None or value != default)
        }

    def described(self) -> dict[str, Any]:
        """For the record of a run. Tables and cohorts are named by their type."""
        return {name: _described(name, value) for name, value in vars(self).items()}


def _described(name: str, value: Any) -> Any:
    is_array = bool(getattr(value, "ndim", False))
    if name == "horizon" and is_array:
        return value.tolist()
    is_table = name in ("gene_sets", "gene_map") and isinstance(value, Mapping)
    return type(value).__name__ if is_array or is_table or hasattr(value, "X") else value


def _as_size(size: Any) -> Any:
    """None, a number or one of `SIZE_WORDS`. The command gives text."""
    if isinstance(size, str):
        if (word := size.strip().lower()) in SIZE_WORDS:
            return word
        if not word.removeprefix("-").isdecimal():
            raise InputError(f"{option('max_genes')} takes a number, auto or all, not {size!r}.")
        size = int(word)
    return (
        size if size is None else check_integer(f"The most genes ({option('max_genes')})", size, 1)
    )


def documented_settings() -> str:
    """The settings as entries of a numpydoc Parameters section."""
    entries = (
        f"    {own.name} : {VALUE_TYPES[own.metadata['metavar']][1]}, default={own.default!r}\n"
        + textwrap.indent(textwrap.fill(own.metadata["help"], 88), " " * 8)
        for own in fields(Settings)
        if own.metadata
    )
    return "\n".join(entries).lstrip()

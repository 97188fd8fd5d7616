"""The options of the main job."""

from dataclasses import dataclass
from typing import Any

from genejury.errors import InputError, check_integer, check_number
from genejury.options import MOST_REPEATS

METHODS = ("signature", "select", "select-bagging", "select-boosting", "ensemble")
MOST_PERMUTATIONS = 100_000


@dataclass(frozen=True)
class Settings:
    """`discover` takes these as keywords, and describes them."""

    method: Any = "signature"
    max_genes: int | None = None
    ranker: Any = None
    estimator: Any = None
    aggregator: str | None = None
    normalise: str = "auto"
    impute: str = "auto"
    kind: str | None = None
    equalise: bool = True
    panel: bool = False
    features: Any = None
    exclude_features: Any = None
    force_genes: Any = None
    folds: int = 5
    repeats: int = 4
    permutations: int = 199
    random_state: Any = 0
    positive: Any = None
    sensitivity: float | None = None
    specificity: float | None = None
    prevalence: float | None = None
    covariates: Any = None
    signature: Any = None
    split: Any = None
    test_set: Any = None

    def __post_init__(self) -> None:
        if self.max_genes is not None:
            check_integer("The most genes (--max-genes)", self.max_genes, 1)
        check_integer("The number of folds", self.folds, 2)
        check_integer("The number of repeats", self.repeats, 1, MOST_REPEATS)
        check_integer("The number of permutations", self.permutations, 0, MOST_PERMUTATIONS)
        for name in ("sensitivity", "specificity", "prevalence"):
            if (share := getattr(self, name)) is not None:
                check_number(f"The {name}", share, 0, 1, strict=True)
        if self.sensitivity is not None and self.specificity is not None:
            raise InputError(
                "One cut-off cannot fix both rates. Give --sensitivity or --specificity."
            )
        if self.split is not None and self.test_set is not None:
            raise InputError("--split and --test-set each name the test samples. Give only one.")

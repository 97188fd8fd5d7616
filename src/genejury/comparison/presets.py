"""The grids and settings of the two published studies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from genejury.comparison.grid import ENSEMBLES, Grid
from genejury.ensembles.baselines import (
    CFSSelector,
    ConsistencySelector,
    E2Classifier,
    InteractSelector,
)
from genejury.ensembles.select import SelectClassifier
from genejury.errors import check_choice
from genejury.learners.logistic import Logistic
from genejury.rankers.mrmr import MRMR
from genejury.signature.estimators import SIGNATURES

PAPERS_OUTCOME = "classes"


class Preset(NamedTuple):
    """With `holds_out`, the test set is a data set's own, or else a random third of it.

    `metric` is by default that of the outcome. A `paper` has the name of its preset.
    """

    models: Grid | Mapping[str, Any]
    metric: str | None = None
    holds_out: bool = False
    paper: str | None = None


def baselines(estimator: Any = "svm") -> dict[str, Any]:
    """The models that choose their own number of genes."""
    selectors = {
        "cfs": CFSSelector(),
        "consistency": ConsistencySelector(),
        "interact": InteractSelector(locally_predictive=True),
    }
    models = {name: SelectClassifier(s, None, estimator) for name, s in selectors.items()}
    return {"e2": E2Classifier(estimator), **models}


PRESETS = {
    "dittman2015": Preset(
        Grid(
            rankers=("info_gain", "roc", "signal_to_noise"),
            sizes=(25, 50, 100, 200),
            classifiers={"knn": "knn", "logistic": Logistic(ridge=1e-8)},
            ensembles=ENSEMBLES,
        ),
        paper="dittman2015",
    ),
    "seijo2016": Preset(
        Grid(
            rankers={
                "chi2": "chi2",
                "info_gain": "info_gain",
                "mrmr": MRMR(depth=None, split="midrange"),
                "relieff": "relieff",
            },
            sizes=("fisher",),
            classifiers=("svm",),
            ensembles=("none",),
            aggregators=("svm_rank", "min", "median", "mean", "geomean", "stuart", "rra"),
            others={
                **baselines(),
                "info_gain 25 svm": SelectClassifier("info_gain", 25, "svm"),
                "relieff 25 svm": SelectClassifier("relieff", 25, "svm"),
            },
        ),
        metric="error_rate",
        holds_out=True,
        paper="seijo2016",
    ),
}


def preset_from_names(
    preset: str | None, choices: Mapping[str, Sequence[str]], models: Sequence[str], kind: str
) -> Preset:
    """A preset, or the default grid, with some of its `choices` replaced and `models` added.

    With `models` alone there is no grid; with nothing at all, the default grid and "signature".
    """
    known = {"signature": SIGNATURES[kind](), **baselines()}
    base = Preset(Grid()) if preset is None else PRESETS[check_choice("preset", preset, PRESETS)]
    has_grid = bool(preset or choices)
    others = {name: known[check_choice("model", name, known)] for name in models}
    if not has_grid and others:
        return Preset(others)
    assert isinstance(base.models, Grid)
    changes: dict[str, Any] = {"others": {**base.models.others, **others}}
    if not has_grid:
        changes["others"] = {"signature": known["signature"]}
    for factor, names in choices.items():
        own = getattr(base.models, factor)  # a preset's "logistic" keeps the preset's ridge
        own = own if isinstance(own, Mapping) else {}
        changes[factor] = {n: own.get(n, int(n) if n.isdecimal() else n) for n in names}
    return base._replace(models=replace(base.models, **changes))

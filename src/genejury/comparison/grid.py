"""The models of a comparison: a grid of choices, and named models beside it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from genejury.consensus.aggregate import AGGREGATORS
from genejury.consensus.size import resolve_size
from genejury.ensembles.boosting import SelectBoostingClassifier
from genejury.ensembles.select import select_model
from genejury.ensembles.selector import EnsembleSelector
from genejury.errors import InputError, check_choice, check_integer, check_type
from genejury.evaluation.model_kinds import model_kind, shared_kind
from genejury.learners.learner import Learner
from genejury.learners.resolve import resolve_learner
from genejury.outcomes.suitability import ANY_KIND, CLASSES, check_suits
from genejury.rankers.resolve import resolve_ranker

_ENSEMBLE_KINDS = {"none": ANY_KIND, "bagging": ANY_KIND, "boosting": CLASSES}
ENSEMBLES = tuple(_ENSEMBLE_KINDS)


class _Defaults(NamedTuple):
    """A kind of outcome's rankers and learners, and what its tables call a learner."""

    rankers: tuple[str, ...]
    learners: tuple[str, ...]
    factor: str


_DEFAULTS = {
    "classes": _Defaults(("info_gain", "moderated_t", "roc"), ("knn", "logistic"), "classifier"),
    "continuous": _Defaults(("correlation", "spearman"), ("ridge",), "learner"),
    "survival": _Defaults(("cox",), ("cox",), "learner"),
}


class Entry(NamedTuple):
    """One model, with its level of each factor if it is a cell of a grid."""

    name: str
    model: Any
    levels: dict[str, str]


@dataclass(frozen=True)
class Grid:
    """Every combination of the choices, for `compare`. A dict gives its items your own names.

    Parameters
    ----------
    rankers : list or dict, default=None
        Each is a `ranker` of `SelectClassifier`. By default "info_gain", "moderated_t" and "roc"
        for classes; "correlation" and "spearman" for a continuous outcome; "cox" for survival.
    sizes : list or dict, default=(10, 25, 50)
        Numbers of genes, or a rule such as "fisher".
    classifiers : list or dict, default=None
        Each is an `estimator` of `SelectClassifier`. By default "knn" and "logistic" for classes;
        "ridge" for a continuous outcome; "cox" for survival.
    ensembles : list or dict, default=("none", "bagging")
        Any of "none", "bagging" and, for classes, "boosting".
    aggregators : list or dict, default=("none",)
        "none" uses each ranker alone; a method of `aggregate_ranks` merges all the rankers.
    n_estimators : int, default=10
        The number of members in each ensemble.
    others : dict, default={}
        Further models by name, to compare with those of the grid.
    learners : list or dict, default=None
        Another name for `classifiers`, which suits any kind of outcome.

    Examples
    --------
    >>> grid = Grid(["roc", "anova"], sizes=10, classifiers="knn", ensembles="none")
    >>> [entry.name for entry in grid.entries()]
    ['roc 10 knn', 'anova 10 knn']
    """

    rankers: Any = None
    sizes: Any = (10, 25, 50)
    classifiers: Any = None
    ensembles: Any = ("none", "bagging")
    aggregators: Any = ("none",)
    n_estimators: int = 10
    others: Mapping[str, Any] = field(default_factory=dict)
    learners: Any = None

    def __post_init__(self) -> None:
        check_type(self.others, Mapping, "the grid's others as {name: model}")

    def entries(self, outcome: str | None = None) -> list[Entry]:
        """List the models.

        Parameters
        ----------
        outcome : {"classes", "continuous", "survival"}, default=None
            The kind of outcome. By default that of the grid's own learners, or else classes.

        Returns
        -------
        list of (name, model, levels)
        """
        kind = check_choice("outcome", outcome or kind_of_models(self) or "classes", _DEFAULTS)
        defaults = _DEFAULTS[kind]
        sizes = _named("sizes", self.sizes, resolve_size)
        learners = _learners(self) or {name: name for name in defaults.learners}
        for learner in learners.values():
            resolve_learner(learner, 0, kind)
        ensembles = _named("ensembles", self.ensembles, _choice("ensemble", ENSEMBLES))
        factors = ("ranker", "aggregator", "size", defaults.factor, "ensemble")
        cells = []
        for (ranker, aggregator, method), size, learner, ensemble in product(
            self._selections(kind), sizes, learners, ensembles
        ):
            model = self._model(kind, method, sizes[size], learners[learner], ensembles[ensemble])
            levels = (ranker, aggregator, size, learner, ensemble)
            words = (ranker if aggregator == "none" else aggregator, size, learner, ensemble)
            name = " ".join(words).removesuffix(" none")
            cells.append(Entry(name, model, dict(zip(factors, levels, strict=True))))
        return cells + named_entries(self.others)

    def _selections(self, kind: str) -> list[tuple[str, str, Any]]:
        """The ranker's name, the aggregator's, and the ranker or the ensemble's parameters."""
        given = _DEFAULTS[kind].rankers if self.rankers is None else self.rankers
        rankers = _named("rankers", given, lambda ranker: resolve_ranker(ranker, 0, kind))
        choice = _choice("aggregator", ("none", *AGGREGATORS))
        selections: list[tuple[str, str, Any]] = []
        for name, aggregator in _named("aggregators", self.aggregators, choice).items():
            if aggregator == "none":
                selections += [(label, "none", ranker) for label, ranker in rankers.items()]
            else:
                merged = {"rankers": tuple(rankers.values()), "aggregator": aggregator}
                selections.append(("merged", name, merged))
        return selections

    def _model(self, kind: str, ranker: Any, size: Any, learner: Any, ensemble: str) -> Any:
        if isinstance(ranker, dict):
            ranker, size = EnsembleSelector(**ranker, size=size), None
        parameters = {"ranker": ranker, "size": size, "estimator": learner}
        if ensemble != "none":
            parameters["n_estimators"] = check_integer("n_estimators", self.n_estimators, 1)
        if ensemble != "boosting":
            return select_model(kind, bagging=ensemble == "bagging", **parameters)
        check_suits("Boosting", CLASSES, kind, _ENSEMBLE_KINDS)
        return SelectBoostingClassifier(**parameters)


def kind_of_models(models: Grid | Mapping[str, Any]) -> str | None:
    """The one kind of outcome that they predict; None for a grid that leaves it to the data."""
    kinds = {}
    if isinstance(models, Grid):
        kinds = {name: _learner_kind(learner) for name, learner in _learners(models).items()}
        models = models.others
    kinds |= {name: model_kind(model, name) for name, model in models.items()}
    return shared_kind(kinds, "models")


def _learners(grid: Grid) -> dict[str, Any]:
    """The learners that the user gave, under either name."""
    given = {"classifiers": grid.classifiers, "learners": grid.learners}
    given = {what: items for what, items in given.items() if items is not None}
    if len(given) > 1:
        raise InputError("classifiers and learners are two names for one choice. Give one.")
    return _named(*given.popitem(), _learner_kind) if given else {}


def _learner_kind(learner: Any) -> str:
    if not isinstance(learner, str | Learner):
        return model_kind(learner)
    return resolve_learner(learner, 0).outcome_kind


def named_entries(models: Mapping[str, Any]) -> list[Entry]:
    return [Entry(str(name), model, {}) for name, model in models.items()]


def _choice(what: str, choices: tuple[str, ...]) -> Any:
    return lambda value: check_choice(what, value, choices)


def _named(what: str, items: Any, check: Any) -> dict[str, Any]:
    """Each item under its name, checked before any work begins."""
    if not isinstance(items, Mapping):
        items = (
            list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        )
        names = [str(getattr(item, "__name__", item)) for item in items]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"The {what} of the grid hold {repeated!r} twice. Give each once.")
        items = dict(zip(names, items, strict=True))
    if not items:
        raise InputError(f"The grid has no {what}. Give at least one.")
    for item in items.values():
        check(item)
    return {str(name): item for name, item in items.items()}

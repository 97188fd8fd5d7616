"""The models of a comparison: a grid of choices, and named models beside it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from genejury.consensus.aggregate import AGGREGATORS
from genejury.consensus.size import resolve_size
from genejury.ensembles.boosting import SelectBoostingClassifier
from genejury.ensembles.select import SelectBaggingClassifier, SelectClassifier
from genejury.ensembles.selector import EnsembleSelector
from genejury.errors import InputError, check_choice, check_integer
from genejury.learners.resolve import is_sklearn_classifier, resolve_learner
from genejury.rankers.resolve import resolve_ranker

FACTORS = ("ranker", "aggregator", "size", "classifier", "ensemble")
ENSEMBLES = ("none", "bagging", "boosting")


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
    rankers : list or dict, default=("info_gain", "moderated_t", "roc")
        Each is a `ranker` of `SelectClassifier`.
    sizes : list or dict, default=(10, 25, 50)
        Numbers of genes, or a rule such as "fisher".
    classifiers : list or dict, default=("knn", "logistic")
        Each is an `estimator` of `SelectClassifier`.
    ensembles : list or dict, default=("none", "bagging")
        Any of "none", "bagging" and "boosting".
    aggregators : list or dict, default=("none",)
        "none" uses each ranker alone; a method of `aggregate_ranks` merges all the rankers.
    n_estimators : int, default=10
        The number of members in each ensemble.
    others : dict, default={}
        Further classifiers by name, to compare with those of the grid.

    Examples
    --------
    >>> grid = Grid(["roc", "anova"], sizes=10, classifiers="knn", ensembles="none")
    >>> [entry.name for entry in grid.entries()]
    ['roc 10 knn', 'anova 10 knn']
    """

    rankers: Any = ("info_gain", "moderated_t", "roc")
    sizes: Any = (10, 25, 50)
    classifiers: Any = ("knn", "logistic")
    ensembles: Any = ("none", "bagging")
    aggregators: Any = ("none",)
    n_estimators: int = 10
    others: Mapping[str, Any] = field(default_factory=dict)

    def entries(self) -> list[Entry]:
        """List the models.

        Returns
        -------
        list of (name, model, levels)
        """
        sizes = _named("sizes", self.sizes, resolve_size)
        classifiers = _named("classifiers", self.classifiers, lambda c: resolve_learner(c, 0))
        ensembles = _named("ensembles", self.ensembles, _choice("ensemble", ENSEMBLES))
        cells = []
        for (ranker, aggregator, method), size, classifier, ensemble in product(
            self._selections(), sizes, classifiers, ensembles
        ):
            choices = (method, sizes[size], classifiers[classifier], ensembles[ensemble])
            levels = (ranker, aggregator, size, classifier, ensemble)
            words = (ranker if aggregator == "none" else aggregator, size, classifier, ensemble)
            name = " ".join(words).removesuffix(" none")
            cells.append(
                Entry(name, self._model(*choices), dict(zip(FACTORS, levels, strict=True)))
            )
        return cells + named_entries(self.others)

    def _selections(self) -> list[tuple[str, str, Any]]:
        """The ranker's name, the aggregator's, and the ranker or the ensemble's parameters."""
        rankers = _named("rankers", self.rankers, resolve_ranker)
        choice = _choice("aggregator", ("none", *AGGREGATORS))
        selections: list[tuple[str, str, Any]] = []
        for name, aggregator in _named("aggregators", self.aggregators, choice).items():
            if aggregator == "none":
                selections += [(label, "none", ranker) for label, ranker in rankers.items()]
            else:
                merged = {"rankers": tuple(rankers.values()), "aggregator": aggregator}
                selections.append(("merged", name, merged))
        return selections

    def _model(self, ranker: Any, size: Any, classifier: Any, ensemble: str) -> SelectClassifier:
        if isinstance(ranker, dict):
            ranker, size = EnsembleSelector(**ranker, size=size), None
        if ensemble == "none":
            return SelectClassifier(ranker, size, classifier)
        kind = SelectBaggingClassifier if ensemble == "bagging" else SelectBoostingClassifier
        return kind(ranker, size, classifier, check_integer("n_estimators", self.n_estimators, 1))


def named_entries(models: Mapping[str, Any]) -> list[Entry]:
    for name, model in models.items():
        if not is_sklearn_classifier(model):
            raise InputError(
                f"The model {name!r} is {model!r}, which is not a classifier. Give an instance "
                "of one; for a selector, use SelectClassifier(selector, size=None)."
            )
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

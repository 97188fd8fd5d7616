"""From a name, a function or a selector to a `Ranker`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, check_choice
from genejury.outcomes.kinds import is_numeric, kind_of
from genejury.outcomes.suitability import check_suits
from genejury.rankers.names import RANKERS
from genejury.rankers.ranking import CONSTANT, UNRANKED, Formula, Ranker, varying_genes
from genejury.resampling.draws import seeded_clone
from genejury.resampling.resamples import Resamples
from genejury.resampling.study import sklearn_targets

_KINDS = {name: entry.kinds for name, entry in RANKERS.items()}


def _name_of(ranker: Any) -> str | None:
    """The name in `RANKERS` of a name, or of an object such as ``MRMR(depth=500)``."""
    if isinstance(ranker, str):
        return check_choice("ranker", ranker, RANKERS)
    classes = {(own.__module__, own.__name__) for own in type(ranker).__mro__}
    named = RANKERS.items()
    return next((n for n, e in named if (f"{__package__}.{e.module}", e.target) in classes), None)


def check_ranker(ranker: Any, kind: str) -> None:
    """Refuse a ranker for another `kind` of outcome. A user's own is trusted with any."""
    if name := _name_of(ranker):
        check_suits(f"The ranker {name!r}", _KINDS[name], kind, _KINDS)
    elif hasattr(ranker, "as_ranker") and not isinstance(ranker, type):
        ranker.check_outcome(kind)


def kind_for(y: Labels, rankers: Sequence[Any]) -> str:
    """The kind of outcome in `y`. Grades such as 1, 2, 3 are numbers to a ranker of numbers."""
    kind, names = kind_of(y), [name for name in map(_name_of, rankers) if name]
    wants_numbers = names and all("continuous" in _KINDS[name] for name in names)
    return "continuous" if wants_numbers and is_numeric(y) else kind


def resolve_ranker(ranker: Any, seed: int = 0, kind: str | None = None) -> Ranker:
    """`seed` goes to a selector that has none of its own. The ranker must suit any `kind` given."""
    if kind is not None:
        check_ranker(ranker, kind)
    if isinstance(ranker, str):
        entry = RANKERS[check_choice("ranker", ranker, RANKERS)]
        target = getattr(import_module(f"genejury.rankers.{entry.module}"), entry.target)
        return target() if isinstance(target, type) else Formula(target)
    if isinstance(ranker, Ranker):
        return ranker
    if not isinstance(ranker, type):
        if hasattr(ranker, "as_ranker"):
            return seeded_clone(ranker, seed).as_ranker()
        if hasattr(ranker, "get_support"):
            return ForeignRanker(seeded_clone(ranker, seed))
        if callable(ranker):
            return ForeignRanker(ranker)
    raise InputError(
        f"{ranker!r} is not a ranker. Give a name ({', '.join(RANKERS)}), an object such as "
        "MRMR(depth=500), a function (X, y) -> scores, or an instance of a scikit-learn selector. "
        "Wrap a model in SelectFromModel, and several rankers in EnsembleSelector."
    )


@dataclass(frozen=True)
class ForeignRanker(Ranker):
    """A user's function or scikit-learn selector, run on each resample's rows written out.

    Many selectors tie all the genes that they keep, so the effect size parts ties here too.
    """

    method: Any

    def score(self, resamples: Resamples, needed: int = 0) -> Floats:
        scores = np.zeros((len(resamples), resamples.matrix.n_genes))
        for index in range(len(resamples)):
            if np.ptp(resamples.labels[index, resamples.rows[index]]):
                scores[index] = self._checked(self._raw_scores(resamples, index), scores.shape[1])
                flat = ~varying_genes(resamples.take([index]))[0]
                scores[index, flat] = np.minimum(scores[index, flat], CONSTANT)
        return scores

    def support(self, resamples: Resamples, index: int) -> Ints:
        """The genes that a selector keeps when left to itself."""
        if not np.ptp(resamples.labels[index, resamples.rows[index]]):
            return np.empty(0, dtype=int)
        return np.flatnonzero(self._fitted(resamples, index).get_support())

    def _fitted(self, resamples: Resamples, index: int) -> Any:
        from sklearn.impute import SimpleImputer
        from sklearn.utils import get_tags

        X, y = resamples.written_out(index)
        if np.isnan(X).any() and not get_tags(self.method).input_tags.allow_nan:
            imputer = SimpleImputer(keep_empty_features=True).set_output(transform="default")
            X = imputer.fit_transform(X)
        return seeded_clone(self.method, 0).fit(X, sklearn_targets(resamples)[y])

    def _raw_scores(self, resamples: Resamples, index: int) -> Any:
        if not hasattr(self.method, "get_support"):
            X, y = resamples.written_out(index)
            scores = self.method(X, resamples.outcome.levels[y])
            with_p_values = isinstance(scores, tuple) and np.ndim(scores[0]) > 0  # as f_classif
            return scores[0] if with_p_values else scores
        fitted = self._fitted(resamples, index)
        if hasattr(fitted, "scores_"):
            return fitted.scores_
        if hasattr(fitted, "ranking_"):
            return -fitted.ranking_
        model = getattr(fitted, "estimator_", None)
        if hasattr(model, "coef_") or hasattr(model, "feature_importances_"):
            weights = model.coef_ if hasattr(model, "coef_") else model.feature_importances_  # type: ignore[union-attr]
            importance = np.abs(np.atleast_2d(weights)).sum(axis=0)
            return np.where(importance > 0, importance, np.nan)
        return np.where(fitted.get_support(), 1.0, np.nan)

    def _checked(self, scores: Any, n_genes: int) -> Floats:
        scores = np.asarray(scores)
        if scores.shape != (n_genes,) or scores.dtype.kind not in "biuf":
            raise InputError(
                f"The ranker {self.method!r} returned {scores.dtype} values of shape "
                f"{scores.shape}. It must return one number for each of the {n_genes:,} genes."
            )
        return np.clip(np.nan_to_num(scores.astype(float), nan=UNRANKED), UNRANKED, -UNRANKED)


def split_rankers(rankers: Any) -> tuple[Any, ...]:
    """None, one ranker, names with commas, or a list of any of these."""
    if isinstance(rankers, list | tuple):
        return tuple(one for several in rankers for one in split_rankers(several))
    if isinstance(rankers, str):
        return tuple(name.strip().lower().replace("-", "_") for name in rankers.split(","))
    return () if rankers is None else (rankers,)

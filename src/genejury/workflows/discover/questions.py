"""What the gene budget costs, whether the genes would recur, and what more samples would give."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from genejury.design.permutations import CLEARLY
from genejury.evaluation.halves import Halves, compare_halves
from genejury.evaluation.learning import (
    Forecast,
    forecast,
    learning_curve,
    part_splits,
    train_on_parts,
)
from genejury.evaluation.permutation import PermutationTest
from genejury.workflows.discover.budget import Budget, judge_budget
from genejury.workflows.discover.cross_validation import FoldResults
from genejury.workflows.discover.plan import Plan


class _Effort(NamedTuple):
    pairs: int  # of disjoint halves of the whole study
    rounds: int  # through the folds, for the learning curve
    sizes: int  # on that curve: a half, and then a quarter


_QUICK, _LARGE, _FULL = _Effort(1, 1, 1), _Effort(1, 1, 2), _Effort(4, 2, 2)


@dataclass(frozen=True, eq=False)
class Questions:
    """Each answer is None, or an empty table, where the study cannot give it.

    `has_signal` says whether the signal is clear enough to describe or to extrapolate.
    """

    has_signal: bool = False
    budget: Budget | None = None
    halves: Halves | None = None
    learning_curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    forecast: Forecast | None = None

    def summary(self) -> dict[str, Any]:
        """The keys of summary.json."""
        answers = {"budget": self.budget, "halves": self.halves, "forecast": self.forecast}
        return {
            **{key: answer and asdict(answer) for key, answer in answers.items()},
            "learning_curve": self.learning_curve.to_dict("records"),
        }


def answer_questions(plan: Plan, results: FoldResults, test: PermutationTest | None) -> Questions:
    if plan.confounded:
        return Questions()
    whole, model, study, seed = results.signature, plan.model, plan.study, plan.seed
    beats_chance = whole.score_interval[0] > study.outcome.chance
    has_signal = plan.verdict(test) in ("signal", "untested") and bool(
        beats_chance or (test is not None and test.p <= CLEARLY)
    )
    # One repeat asks for a quick look. Cohorts have only one, whatever was asked for.
    is_quick = whole.n_repeats == 1 and study.cohorts is None
    effort = _QUICK if is_quick else _LARGE if plan.is_large else _FULL
    sizes = part_splits(whole, effort.rounds, seed)[: effort.sizes]
    parts = train_on_parts(model, study, sizes, seed)
    curve = learning_curve([whole, *parts])
    return Questions(
        has_signal=has_signal,
        budget=judge_budget(results, has_signal),
        halves=compare_halves(model, study, effort.pairs, seed, parts[0] if parts else None),
        learning_curve=curve,
        forecast=forecast(curve, whole) if has_signal else None,
    )

"""Select-Boosting: AdaBoost.M1 by resampling, with genes selected anew in each round."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.ensembles.select import SelectClassifier
from genejury.errors import check_choice, check_integer
from genejury.estimators.predicting import find_mistakes
from genejury.model.ensemble import VOTES, Ensemble, Member
from genejury.rankers.ranking import Ranking
from genejury.resampling.draws import RandomState, draw_rows
from genejury.resampling.resamples import Resamples

_NO_ERROR = 1e-6
_DRAWS_PER_ROUND = 10


@dataclass
class Boosting:
    """The state of one training set between rounds."""

    rows: Ints
    rng: np.random.Generator
    weights: Floats
    members: list[Member] = field(default_factory=list)
    betas: list[float] = field(default_factory=list)
    draws: int = 0
    stopped: bool = False

    def judge(self, member: Member, wrong: Flags) -> None:
        """Keep `member` and reweigh the rows, or wait for another draw, or stop."""
        error = self.weights[wrong].sum() / self.weights.sum()
        self.draws += 1
        if error < _NO_ERROR and self.draws < _DRAWS_PER_ROUND:
            return
        # An error of one half in theory must not slip under it by rounding.
        self.stopped = not _NO_ERROR <= error < 0.5 - 1e-12
        if not self.stopped:
            odds = (1 - error) / error
            self.weights = np.where(wrong, self.weights * odds, self.weights)
            self.weights /= self.weights.sum()
            self.members.append(member)
            self.betas.append(float(np.log(odds)))
            self.draws = 0
        elif not self.members:
            self.members, self.betas = [member], [1.0]


class SelectBoostingClassifier(SelectClassifier):
    """Select-Boosting: each member's resample favours the samples that earlier ones got wrong.

    Parameters
    ----------
    ranker : str, ranker, callable or selector, default="info_gain"
        Ranks the genes for each member, as in `SelectClassifier`.
    size : int, str, size rule or None, default=25
        How many genes each member keeps.
    estimator : str, learner or classifier, default="knn"
        The classifier of each member.
    n_estimators : int, default=10
        The most members. Boosting stops sooner if a member's weighted error reaches one half, or is
        zero in ten draws running.
    vote : {"soft", "hard"}, default="soft"
        The weighted mean of the members' probabilities, as in the paper, or WEKA's vote on labels.
    random_state : int, Generator or RandomState, default=None
        Seeds the resamples, and any part that has no seed of its own.
    n_jobs : int, default=None
        The most threads to use; None takes all usable cores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> SelectBoostingClassifier("anova", 2, random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        ranker: Any = "info_gain",
        size: Any = 25,
        estimator: Any = "knn",
        n_estimators: int = 10,
        vote: str = "soft",
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(ranker, size, estimator, random_state, n_jobs)
        self.n_estimators = n_estimators
        self.vote = vote

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        n_members = check_integer("n_estimators", self.n_estimators, 1)
        vote = check_choice("vote", self.vote, VOTES)
        runs = [
            Boosting(rows, np.random.default_rng(seed), np.ones(len(rows)))
            for rows in resamples.rows
        ]
        going = list(range(len(runs)))
        while going:
            drawn = [
                draw_rows(runs[i].rows, resamples.groups, runs[i].rng, weights=runs[i].weights)[0]
                for i in going
            ]
            members = self._fit_members(resamples.take(going, drawn), ranking, seed)
            mistakes = find_mistakes(members, resamples.take(going))
            for index, member, wrong in zip(going, members, mistakes, strict=True):
                runs[index].judge(member, wrong)
            going = [i for i in going if not runs[i].stopped and len(runs[i].members) < n_members]
        return [
            Ensemble(run.members, np.array(run.betas), resamples.n_classes, vote) for run in runs
        ]

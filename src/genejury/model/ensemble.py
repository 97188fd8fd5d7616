"""One or more fitted rules, each on genes of its own, and how their outputs combine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle

import numpy as np

from genejury.arrays import Floats, Ints, take_cells
from genejury.model.rules import Neighbours, Rule, neighbours_proba, softmax

VOTES = ("soft", "hard")


@dataclass(frozen=True, eq=False)
class Member:
    """`rule` reads the columns `genes`, and knows only the `classes` that it was trained on.

    For an outcome that is predicted by one score, `classes` is [0].
    """

    genes: Ints
    classes: Ints
    rule: Rule

    def outputs(self, values: Floats, n_outputs: int) -> Floats:
        """`values` holds this member's genes alone."""
        known = self.rule.outputs(values)
        if len(self.classes) == n_outputs:
            return known
        proba = np.zeros((len(values), n_outputs))
        proba[:, self.classes] = known
        return proba


def members_outputs(
    members: Sequence[Member], values: Floats, rows: Ints, n_outputs: int
) -> Floats:
    """(members, samples, outputs) for each member's row of `rows`, or for its only row."""
    rules = [member.rule for member in members if isinstance(member.rule, Neighbours)]
    shapes = {(rule.neighbours, len(rule.low), rule.votes.shape[1]) for rule in rules}
    if len(rules) == len(members) and [shape[2] for shape in shapes] == [n_outputs]:
        genes = np.array([member.genes for member in members])
        return neighbours_proba(rules, take_cells(values, rows, genes))
    pairs = zip(members, cycle(rows))
    return np.array([m.outputs(take_cells(values, own, m.genes), n_outputs) for m, own in pairs])


def combine(outputs: Floats, weights: Floats, vote: str) -> Floats:
    """From (members, samples, outputs) to (samples, outputs).

    "soft" is the weighted mean. "hard" is WEKA's: a softmax of the weights behind each label.
    """
    if len(outputs) == 1:
        return outputs[0]
    if vote == "hard":
        ballots = np.eye(outputs.shape[2])[outputs.argmax(axis=2)]
        return softmax((weights[:, None, None] * ballots).sum(axis=0))
    return (weights[:, None, None] * outputs).sum(axis=0) / weights.sum()


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: Sequence[Member]
    weights: Floats
    n_outputs: int
    vote: str = "soft"

    @classmethod
    def equal(cls, members: Sequence[Member], n_outputs: int) -> "Ensemble":
        return cls(members, np.ones(len(members)), n_outputs)

    @cached_property
    def genes(self) -> Ints:
        """The sorted columns that any member weighs."""
        return np.unique(np.concatenate([member.genes for member in self.members]))

    def outputs(self, values: Floats, rows: Ints | None = None) -> Floats:
        """(samples, outputs) for `rows` (default: all) of a matrix with every column."""
        rows = np.arange(len(values)) if rows is None else rows
        values = np.ascontiguousarray(values)
        return self.decide(members_outputs(self.members, values, rows[None], self.n_outputs))

    def decide(self, outputs: Floats) -> Floats:
        """(samples, outputs) from the members' own (members, samples, outputs)."""
        proba = combine(outputs, self.weights, self.vote)
        if self.vote == "hard":  # its softmax leaves a share to a class that no member has seen
            seen = np.concatenate([member.classes for member in self.members])
            proba = proba * np.isin(np.arange(self.n_outputs), seen)
            proba /= proba.sum(axis=1, keepdims=True)
        return proba

    def take(self, columns: Ints) -> "Ensemble":
        """The same ensemble for a matrix that holds only the sorted `columns`."""
        members = [replace(m, genes=np.searchsorted(columns, m.genes)) for m in self.members]
        return replace(self, members=members)

"""How each kind of fitted model turns a few genes' values into probabilities or a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.parallel.blocks import blocks

_DISTANCE_FLOOR = 0.001
_PAIRS_PER_STEP = 1 << 18


class Rule(Protocol):
    def outputs(self, values: Floats) -> Floats:
        """(samples, genes) of float64 with NaN for a missing value -> (samples, outputs)."""


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def sigmoid_proba(decision: Floats) -> Floats:
    """From one decision value for two classes, or one for each class against the rest."""
    if decision.shape[1] == 1:
        return softmax(np.column_stack([np.zeros(len(decision)), decision]))
    return softmax(-np.logaddexp(0, -decision))


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Between the rows of two matrices of modest values, to within about 1e-16 x their squares."""
    distances = (-2 * a) @ b.mT
    distances += np.einsum("...j,...j->...", a, a)[..., None]
    distances += np.einsum("...j,...j->...", b, b)[..., None, :]
    return distances


@dataclass(frozen=True, eq=False)
class Linear:
    """softmax(intercept + weights . (values - centre)), with missing values at the centre.

    `weights` is (outputs, genes). With no genes, this predicts the same for every sample.
    """

    centre: Floats
    weights: Floats
    intercept: Floats

    def deviations(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), 0.0, values - self.centre)

    def scores(self, values: Floats) -> Floats:
        # Unlike BLAS, einsum sums every row in one way, so equal samples get equal answers. That
        # way depends on the weights' layout, which must therefore be as in a model that was loaded.
        weights = np.ascontiguousarray(self.weights)
        return np.einsum("sg,cg->sc", self.deviations(values), weights) + self.intercept

    def outputs(self, values: Floats) -> Floats:
        return softmax(self.scores(values))


@dataclass(frozen=True, eq=False)
class LinearScore(Linear):
    """One linear score as it stands: a predicted value, or a log hazard ratio."""

    def outputs(self, values: Floats) -> Floats:
        return self.scores(values)


def linear_rule(n_outputs: int) -> type[Linear]:
    """Only classes have several outputs, which are probabilities."""
    return Linear if n_outputs > 1 else LinearScore


@dataclass(frozen=True, eq=False)
class Neighbours:
    """WEKA's IBk with weights of 1 / distance, on the training range alone.

    Attributes
    ----------
    low, scale : map each gene's training range onto 0 to 1.
    points : (training samples, genes) on that scale, NaN for a missing value.
    votes : (training samples, classes), each sample's count under its class.
    """

    low: Floats
    scale: Floats
    points: Floats
    votes: Floats
    neighbours: int

    def outputs(self, values: Floats) -> Floats:
        return neighbours_proba([self], values[None])[0]


def neighbours_proba(rules: Sequence[Neighbours], values: Floats) -> Floats:
    """(rules, samples, genes) -> (rules, samples, classes), for rules alike but for their points.

    One pass for a whole ensemble, whose members are too small to be worth a pass each.
    """
    most = max(len(rule.points) for rule in rules)
    points = np.zeros((len(rules), most, values.shape[2]))
    votes = np.zeros((len(rules), most, rules[0].votes.shape[1]))  # padding has no vote
    for i, rule in enumerate(rules):
        points[i, : len(rule.points)], votes[i, : len(rule.votes)] = rule.points, rule.votes
    queries = values - np.array([rule.low for rule in rules])[:, None]
    queries *= np.array([rule.scale for rule in rules])[:, None]
    parts = blocks(values.shape[1], min(_PAIRS_PER_STEP // most, 2**16) // len(rules))
    tally = np.concatenate(
        [_tally(queries[:, some], points, votes, rules[0].neighbours) for some in parts], axis=1
    )
    tally += 1 / votes.sum(axis=(1, 2), keepdims=True)
    return tally / tally.sum(axis=2, keepdims=True)


def _tally(queries: Floats, points: Floats, votes: Floats, neighbours: int) -> Floats:
    n_rules, n_queries, n_genes = queries.shape
    counts = votes @ np.ones(votes.shape[2])
    query, point, squared = _shortlist(queries, points, counts == 0, neighbours)
    # Each query's shortlist, nearest first. Two such sorts are faster than one lexsort.
    order = np.argsort(squared)
    order = order[np.argsort(query[order].astype(np.uint16), kind="stable")]
    first = np.searchsorted(query, np.arange(n_rules * n_queries))
    reached = np.concatenate([[0], np.cumsum(counts.take(point[order]))])
    wanted = np.repeat(np.minimum(neighbours, counts.sum(axis=1)), n_queries)
    farthest = squared[order[np.searchsorted(reached, reached[first] + wanted) - 1]]
    is_near = squared <= farthest[query] * (1 + 1e-12)  # ties with the last one vote too
    weight = is_near / (np.sqrt(squared / n_genes) + _DISTANCE_FLOOR)
    ballots = weight[:, None] * _rows(votes, point)
    return np.add.reduceat(ballots, first).reshape(n_rules, n_queries, -1)


def _shortlist(
    queries: Floats, points: Floats, is_padding: Flags, neighbours: int
) -> tuple[Ints, Ints, Floats]:
    """Pairs that may be neighbours, by a matrix product, and their exact squared distances.

    Queries and points are numbered through all the rules.
    """
    query_missing, point_missing = np.isnan(queries), np.isnan(points)
    has_missing = query_missing.any() or point_missing.any()
    if has_missing:
        # A missing value is as far as can be: it sits at 0.5, and adds 0.5 to the difference.
        queries, points = (
            np.where(query_missing, 0.5, queries),
            np.where(point_missing, 0.5, points),
        )
    rough = squared_distances(queries, points)
    if has_missing:
        rough += query_missing @ (np.abs(points - 0.5) + 0.25 + 0.5 * point_missing).mT
        rough += (np.abs(queries - 0.5) + 0.25) @ point_missing.mT
    rough.mT[is_padding] = np.inf
    n_queries, n_points = rough.shape[1:]
    last = min(neighbours, n_points) - 1
    bar = np.partition(rough, last, axis=2)[:, :, last : last + 1]
    is_far = rough > bar + 1e-9 * (bar + queries.shape[2])
    pair = np.flatnonzero(~is_far)
    query = pair // n_points
    point = pair + (query // n_queries - query) * n_points
    differences = _rows(queries, query)
    differences -= _rows(points, point)
    if has_missing:
        missing = _rows(query_missing, query) / 2 + _rows(point_missing, point) / 2
        differences = np.abs(differences) + missing
    return query, point, np.einsum("ij,ij->i", differences, differences)


def _rows(stack: Any, numbers: Ints) -> Any:
    return stack.reshape(-1, stack.shape[2]).take(numbers, axis=0)


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """An RBF support vector machine; its probability is the sigmoid of its decision value.

    Attributes
    ----------
    low, scale : map each gene's training range onto 0 to 1.
    fill : what a missing value becomes, on that scale.
    points : (support vectors, genes) on that scale.
    weights, intercept : (machines, support vectors) and (machines,). Two classes have one
        machine, for the second class; more have one each, against the rest.
    """

    low: Floats
    scale: Floats
    fill: Floats
    points: Floats
    weights: Floats
    intercept: Floats
    gamma: float

    def decision(self, values: Floats) -> Floats:
        queries = np.where(np.isnan(values), self.fill, (values - self.low) * self.scale)
        similarity = rbf(queries, self.points, self.gamma)
        return np.einsum("sp,mp->sm", similarity, self.weights) + self.intercept

    def outputs(self, values: Floats) -> Floats:
        return sigmoid_proba(self.decision(values))


def rbf(a: Floats, b: Floats, gamma: float) -> Floats:
    return np.exp(-gamma * np.maximum(squared_distances(a, b), 0))

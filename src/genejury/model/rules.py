"""How each kind of fitted classifier turns a few genes' values into class probabilities."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from genejury.arrays import Floats, Ints

_DISTANCE_FLOOR = 0.001
_PAIRS_PER_STEP = 1 << 18


class Rule(Protocol):
    def proba(self, values: Floats) -> Floats:
        """(samples, genes) of float64 with NaN for a gap -> (samples, classes)."""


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
    distances = a @ (-2 * b.T)
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return distances


@dataclass(frozen=True, eq=False)
class Linear:
    """softmax(intercept + weights . (values - centre)); a gap is taken to be at the centre.

    `weights` is (classes, genes). With no genes, this predicts the same for every sample.
    """

    centre: Floats
    weights: Floats
    intercept: Floats

    def deviations(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), 0.0, values - self.centre)

    def proba(self, values: Floats) -> Floats:
        # Unlike BLAS, einsum sums every row in one way, so equal samples get equal answers.
        scores = np.einsum("sg,cg->sc", self.deviations(values), self.weights)
        return softmax(scores + self.intercept)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """WEKA's IBk with weights of 1 / distance, on the training range alone.

    Attributes
    ----------
    low, scale : map each gene's training range onto 0 to 1.
    points : (training samples, genes) on that scale, NaN for a gap.
    votes : (training samples, classes), each sample's count under its class.
    """

    low: Floats
    scale: Floats
    points: Floats
    votes: Floats
    neighbours: int

    def proba(self, values: Floats) -> Floats:
        queries = (values - self.low) * self.scale
        step = min(max(1, _PAIRS_PER_STEP // len(self.points)), 2**16)
        starts = range(0, len(queries), step)
        votes = np.concatenate([self._votes(queries[start : start + step]) for start in starts])
        votes += 1 / self.votes.sum()
        return votes / votes.sum(axis=1, keepdims=True)

    def _votes(self, queries: Floats) -> Floats:
        query, point, squared = self._shortlist(queries)
        # Each query's shortlist, nearest first. Two such sorts are faster than one lexsort.
        order = np.argsort(squared)
        order = order[np.argsort(query[order].astype(np.uint16), kind="stable")]
        first = np.searchsorted(query, np.arange(len(queries)))
        counts = self.votes.sum(axis=1)
        reached = np.concatenate([[0], np.cumsum(counts[point[order]])])
        wanted = min(self.neighbours, counts.sum())
        farthest = squared[order[np.searchsorted(reached, reached[first] + wanted) - 1]]
        is_near = squared <= farthest[query] * (1 + 1e-12)  # ties with the last one vote too
        weight = is_near / (np.sqrt(squared / queries.shape[1]) + _DISTANCE_FLOOR)
        return np.add.reduceat(weight[:, None] * self.votes.take(point, axis=0), first)

    def _shortlist(self, queries: Floats) -> tuple[Ints, Ints, Floats]:
        """Pairs that may be neighbours, by a matrix product, and their exact squared distances."""
        points = self.points
        query_gaps, point_gaps = np.isnan(queries), np.isnan(points)
        has_gaps = query_gaps.any() or point_gaps.any()
        if has_gaps:
            # A gap is as far as can be: it sits at 0.5, and adds 0.5 to the difference.
            queries, points = np.where(query_gaps, 0.5, queries), np.where(point_gaps, 0.5, points)
        rough = squared_distances(queries, points)
        if has_gaps:
            rough += query_gaps @ (np.abs(points - 0.5) + 0.25 + 0.5 * point_gaps).T
            rough += (np.abs(queries - 0.5) + 0.25) @ point_gaps.T
        last = min(self.neighbours, len(points)) - 1
        bar = np.partition(rough, last, axis=1)[:, last : last + 1]
        is_far = rough > bar + 1e-9 * (bar + queries.shape[1])
        query, point = np.divmod(np.flatnonzero(~is_far), len(points))
        differences = queries.take(query, axis=0)
        differences -= points.take(point, axis=0)
        if has_gaps:
            differences = np.abs(differences) + query_gaps[query] / 2 + point_gaps[point] / 2
        return query, point, np.einsum("ij,ij->i", differences, differences)


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """An RBF support vector machine; its probability is the sigmoid of its decision value.

    Attributes
    ----------
    low, scale : map each gene's training range onto 0 to 1.
    fill : what a gap becomes, on that scale.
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

    def proba(self, values: Floats) -> Floats:
        return sigmoid_proba(self.decision(values))


def rbf(a: Floats, b: Floats, gamma: float) -> Floats:
    return np.exp(-gamma * np.maximum(squared_distances(a, b), 0))

"""The recipe's choice of genes and its trust in each, for stacks of fits on one matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.rankers.damped import Background, z_scores
from genejury.rankers.ranking import top_of
from genejury.resampling.matrix import GeneNames

_SHORTLIST = 3  # candidates for each place
_FORCED, _CONSTANT = 1e4, -1e4  # beyond any score
_TIE = 1e-8
_EFFECT_VARIANCE = 9.0  # of a real gene's z-score, beyond the noise of 1


@dataclass(frozen=True)
class Recipe:
    """The constants of the recipe; benchmarks/recipe.py shows what each is worth.

    Attributes
    ----------
    damping : the `threshold` of `study_background`.
    loudness : the z-score, and the log odds of being real, that a gene gains by varying e times
        as much as the median gene.
    redundancy : how much a candidate is discounted for repeating the genes already picked.
    real_genes : how many genes are expected to differ between classes.
    negligible : a gene with less than this share of the best gene's expected signal is left out.
    """

    damping: float = 4.0
    loudness: float = 1.0
    redundancy: float = 0.07
    real_genes: float = 10.0
    negligible: float = 0.025


class Picks(NamedTuple):
    """(fits, size) columns in order of picking, their standardised `values`, and the `trust`
    in each, which is 0 for a gene that is not `kept`."""

    genes: Ints
    values: Floats
    trust: Floats
    kept: Flags


@dataclass(frozen=True, eq=False)
class Picker:
    """Picks at most `budget` genes, the `forced` ones first."""

    background: Background
    names: GeneNames
    recipe: Recipe
    budget: int
    forced: Ints

    @cached_property
    def _bonus(self) -> Floats:
        bonus = np.where(self.background.scale > 0, 0.0, _CONSTANT)
        bonus[self.forced] = _FORCED
        return bonus + self.recipe.loudness * self.background.loudness

    def scores(self, members: Flags, counted: Flags) -> Floats:
        """(fits, contrasts, genes): each gene's worth on its own."""
        return self._scores(self.background.probes(_contrasts(members), counted), counted)

    def pick(self, members: Flags, counted: Flags) -> Picks:
        """`members` (fits, classes, samples) marks classes, and `counted` each fit's rows."""
        contrasts = _contrasts(members)
        probes = self.background.probes(contrasts, counted)
        size = int(np.clip((self._bonus > _CONSTANT / 2).sum(), 1, self.budget))
        # Rounded, since a matrix product treats equal columns alike only to within rounding.
        scores = self._scores(probes, counted).reshape(-1, self.names.count).round(3)
        length = max(size, _SHORTLIST * size // contrasts.shape[1])
        shortlist = np.array(top_of(scores, scores, self.names, length))
        shortlist = shortlist.reshape(*contrasts.shape[:2], -1)
        genes, turns = self._take_turns(shortlist, probes, members, counted, size)
        values = self.background.standardised(genes)
        signal = self._expected_signal(genes, values, probes, counted)
        # Each class is held to its own best gene, or an easy class would silence a hard one.
        rivals = turns[:, None] == turns
        best = (signal[:, None] * rivals).max(axis=2)
        kept = (signal >= self.recipe.negligible * best) | np.isin(genes, self.forced)
        return Picks(genes, values, np.sqrt(signal) * kept, kept)

    def _scores(self, probes: Floats, counted: Flags) -> Floats:
        z = z_scores(self.background.correlations(probes), counted.sum(axis=1)[:, None, None])
        return z + self._bonus

    def _take_turns(
        self, shortlist: Ints, probes: Floats, members: Flags, counted: Flags, size: int
    ) -> tuple[Ints, Ints]:
        """The classes pick in turn, each its best candidate after a discount for redundancy."""
        values = self.background.standardised(shortlist)
        correlations = (values @ probes[..., None])[..., 0] * self.background.rescaling(shortlist)
        z = z_scores(correlations, counted.sum(axis=1)[:, None, None])
        noise = _within_classes(values, members, counted)
        noise *= np.sign(correlations)[..., None]
        bonus, places = self._bonus[shortlist], self.names.places[shortlist]
        strongest_first = np.argsort(-(z + bonus).max(axis=2), axis=1, kind="stable")
        repeated = np.zeros_like(z)
        fits, turns = np.arange(len(z)), np.arange(size) % z.shape[1]
        genes = np.empty((len(z), size), np.intp)
        for step, turn in enumerate(turns):
            own = fits, strongest_first[:, turn]
            worth = z[own] / np.sqrt(1 + self.recipe.redundancy * repeated[own]) + bonus[own]
            tied = worth >= worth.max(axis=1, keepdims=True) - _TIE
            best = np.where(tied, places[own], self.names.count).argmin(axis=1)
            genes[:, step] = shortlist[(*own, best)]
            bonus[shortlist == genes[:, step, None, None]] = -np.inf
            candidates = noise[:, 0] if z.shape[1] == 1 else noise[own]  # a view where possible
            shared = (candidates @ noise[(*own, best)][..., None])[..., 0]
            repeated[own] += np.maximum(shared, 0) ** 2
        return genes, turns

    def _expected_signal(
        self, genes: Ints, values: Floats, probes: Floats, counted: Flags
    ) -> Floats:
        """Each gene's squared z-score times the chance that it is real, by a two-groups model."""
        correlations = np.abs(probes @ values.mT).max(axis=1) * self.background.rescaling(genes)
        squares = z_scores(correlations, counted.sum(axis=1)[:, None]) ** 2
        candidates = max(int(np.count_nonzero(self.background.scale)), 1)
        log_odds = (
            np.log(self.recipe.real_genes / candidates)
            + self.recipe.loudness * self.background.loudness[genes]
            + (squares * _EFFECT_VARIANCE / (1 + _EFFECT_VARIANCE) - np.log1p(_EFFECT_VARIANCE)) / 2
        )
        return np.where(np.isin(genes, self.forced), squares, squares / (1 + np.exp(-log_odds)))


def _contrasts(members: Flags) -> Flags:
    """Each class against the rest; with two classes those are one and the same."""
    return members[:, 1:] if members.shape[1] == 2 else members


def _within_classes(values: Floats, members: Flags, counted: Flags) -> Floats:
    """Take class means from (fits, contrasts, genes, samples) and scale to length 1, in place."""
    basis = members & counted[:, None]
    basis = (basis / np.sqrt(np.maximum(basis.sum(axis=2, keepdims=True), 1)))[:, None]
    values *= counted[:, None, None]
    values -= values @ basis.mT @ basis
    length = np.sqrt(np.einsum("...s,...s->...", values, values))
    values *= ((length > 1e-6) / np.maximum(length, 1e-6))[..., None]
    return values

"""A linear model as a formula, and each prediction as a sum over genes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError
from genejury.io.nouns import BATCH, GENE, Noun
from genejury.model.rules import Linear
from genejury.model.steps import signed, steps

if TYPE_CHECKING:
    from genejury.model.model import Model

BASELINE = "(baseline)"
_NO_LIMIT = 1e38


@dataclass(frozen=True, eq=False)
class _Scores:
    """The linear scores that a formula shows, with a name for each."""

    names: Labels
    genes: Ints
    rule: Linear


def is_linear(model: Model) -> bool:
    """An average of several linear members' probabilities is not linear."""
    first, *others = model.predictor.ensemble.members
    knows_all = len(first.classes) == model.readout.n_outputs
    return isinstance(first.rule, Linear) and knows_all and not others


def _scores(model: Model) -> _Scores:
    member = model.predictor.ensemble.members[0]
    if not (is_linear(model) and isinstance(member.rule, Linear)):
        raise InputError(
            "This model is not one linear rule, so it has no formula and its predictions "
            "do not add up by gene. Use the default recipe, or a single linear model."
        )
    table = np.column_stack([member.rule.weights, member.rule.intercept])
    names, table = model.readout.linear_terms(table)
    return _Scores(names, member.genes, Linear(member.rule.centre, table[:, :-1], table[:, -1]))


def breakdown(model: Model, prepared: Floats, samples: pd.Index) -> pd.DataFrame:
    """A row for each sample, score and gene, with a baseline; contributions add up to the score."""
    scores = _scores(model)
    terms = scores.rule.deviations(prepared[:, scores.genes])[:, None] * scores.rule.weights
    baseline = np.broadcast_to(scores.rule.intercept[:, None], (*terms.shape[:2], 1))
    terms = np.concatenate([baseline, terms], axis=2)
    genes = np.array([BASELINE, *model.required_genes_[scores.genes]], dtype=object)
    sample, label, gene = np.indices(terms.shape).reshape(3, -1)
    table = pd.DataFrame(
        {
            "sample": samples[sample],
            "class": scores.names[label],
            "gene": genes[gene],
            "contribution": terms.ravel(),
        }
    )
    return table if model.readout.n_outputs > 1 else table.drop(columns="class")


def formula(
    model: Model, name: Callable[[Any], str] = str, noun: Noun = GENE, batch: Noun = BATCH
) -> str:
    """The scores, and how their terms follow from a sample's measurements."""
    scores, preparation = _scores(model), model.predictor.preparation
    names = np.array([f"[{name(gene)}]" for gene in model.required_genes_], dtype=object)
    terms, weights, centre = list(names[scores.genes]), scores.rule.weights, scores.rule.centre
    if preparation is not None:
        scale = preparation.scale[scores.genes]
        weights = weights * scale
        centre = preparation.centre[scores.genes] + centre / np.where(scale > 0, scale, np.inf)
        terms = list(
            map(_clipped, terms, preparation.low[scores.genes], preparation.high[scores.genes])
        )
    lines, (titles, link) = [], model.readout.formula_lines(scores.names)
    for title, row, intercept in zip(titles, weights, scores.rule.intercept, strict=True):
        is_rounding = abs(intercept) < 1e-12 * np.abs(row).sum()
        lines.append(f"{title} = {0 if is_rounding else intercept:.6g}")
        for term, weight, middle in zip(terms, row, centre, strict=True):
            lines.append(f"    {signed(weight)} * ({term} {signed(-middle)})")
    lines += [link, "", *steps(model, scores.genes, names, noun, batch)]
    if any(term.startswith("clip(") for term in terms):
        lines.append("clip(v, low, high) is v, but no less than low and no more than high.")
    return "\n".join(lines)


def _clipped(term: str, low: float, high: float) -> str:
    if high < _NO_LIMIT:
        return f"clip({term}, {low:.6g}, {high:.6g})"
    return f"max({term}, {low:.6g})" if low > -_NO_LIMIT else term

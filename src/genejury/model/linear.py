"""A linear model as a formula, and each prediction as a sum over genes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, counted
from genejury.model.rules import Linear
from genejury.model.scale import LAST_CYCLE

if TYPE_CHECKING:
    from genejury.model.model import Model

BASELINE = "(baseline)"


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
    return pd.DataFrame(
        {
            "sample": samples[sample],
            "class": scores.names[label],
            "gene": genes[gene],
            "contribution": terms.ravel(),
        }
    )


def formula(model: Model) -> str:
    scores, preparation = _scores(model), model.predictor.preparation
    names = [str(name) for name in model.required_genes_[scores.genes]]
    weights, centre = scores.rule.weights, scores.rule.centre
    if preparation is not None:
        scale = preparation.scale[scores.genes]
        weights = weights * scale
        centre = preparation.centre[scores.genes] + centre / np.where(scale > 0, scale, np.inf)
        limits = zip(preparation.low[scores.genes], preparation.high[scores.genes], strict=True)
        names = [
            f"clip({name}, {low:.6g}, {high:.6g})"
            for name, (low, high) in zip(names, limits, strict=True)
        ]
    lines, (titles, link) = [], model.readout.formula_lines(scores.names)
    for title, row, intercept in zip(titles, weights, scores.rule.intercept, strict=True):
        is_rounding = abs(intercept) < 1e-12 * np.abs(row).sum()
        lines.append(f"{title} = {0 if is_rounding else intercept:.6g}")
        for name, weight, middle in zip(names, row, centre, strict=True):
            lines.append(f"    {_signed(weight)} * ({name} {_signed(-middle)})")
    return "\n".join([*lines, link, _meaning_of_a_gene(model)])


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.6g}"


def _meaning_of_a_gene(model: Model) -> str:
    preparation = model.predictor.preparation
    if preparation is None:
        return "Each gene stands for its value as measured."
    scale = preparation.file_scale
    meaning, value = "its value x", "x"
    if scale.kind == "ct":
        value = f"({LAST_CYCLE:g} - x)"
    elif not scale.is_plain:
        unlogged = f"{scale.base:.6g}^x" if scale.base else "x"
        value = (
            f"({unlogged} > {1.0001 * scale.floor:.6g}) * ({unlogged} - {scale.pseudocount:.6g})"
        )
    if len(preparation.reference):
        value += " - b" if scale.decoded_kind == "logs" else " / b"
        meaning += (
            f", where b is the sample's size factor ({preparation.normalise}) over "
            f"{counted(len(preparation.reference), 'reference gene')}"
        )
    if scale.decoded_kind != "logs":
        knee, base = preparation.knee, scale.log_base
        offset = _signed(np.log(knee / 2) / np.log(base))
        value = f"asinh({value} / {knee:.6g}) / ln({base:.6g}) {offset}"
    shift = ", less its batch's shift" if model.batches else ""
    if value == "x":
        return f"Each gene stands for its value as measured{shift}."
    return f"Each gene stands for {value} of {meaning}{shift}."

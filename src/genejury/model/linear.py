"""A linear model as a formula, and each prediction as a sum over genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, counted
from genejury.model.contents import Contents
from genejury.model.rules import Linear
from genejury.model.scale import LAST_CYCLE

BASELINE = "(baseline)"


@dataclass(frozen=True, eq=False)
class _Scores:
    """One score for two classes, the log-odds of the positive one; else one for each class."""

    classes: Labels
    genes: Ints
    rule: Linear


def is_linear(model: Contents) -> bool:
    """An average of several linear members' probabilities is not linear."""
    first, *others = model.predictor.ensemble.members
    knows_all = len(first.classes) == len(model.classes_)
    return isinstance(first.rule, Linear) and knows_all and not others


def _scores(model: Contents) -> _Scores:
    member = model.predictor.ensemble.members[0]
    if not (is_linear(model) and isinstance(member.rule, Linear)):
        raise InputError(
            "This model is not one linear classifier, so it has no formula and its predictions "
            "do not add up by gene. Use the default recipe, or a single logistic regression."
        )
    table = np.column_stack([member.rule.weights, member.rule.intercept])
    if len(table) == 2:
        case = 1 if model.case is None else model.case
        classes, table = model.classes_[[case]], table[[case]] - table[[1 - case]]
    else:
        classes, table = model.classes_, table - table.mean(axis=0)
    return _Scores(classes, member.genes, Linear(member.rule.centre, table[:, :-1], table[:, -1]))


def breakdown(model: Contents, prepared: Floats, samples: pd.Index) -> pd.DataFrame:
    """A row for each sample, class and gene, with a baseline; contributions add up to the score."""
    scores = _scores(model)
    terms = scores.rule.deviations(prepared[:, scores.genes])[:, None] * scores.rule.weights
    baseline = np.broadcast_to(scores.rule.intercept[:, None], (*terms.shape[:2], 1))
    terms = np.concatenate([baseline, terms], axis=2)
    genes = np.array([BASELINE, *model.required_genes_[scores.genes]], dtype=object)
    sample, label, gene = np.indices(terms.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "sample": samples[sample],
            "class": scores.classes[label],
            "gene": genes[gene],
            "contribution": terms.ravel(),
        }
    )


def formula(model: Contents) -> str:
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
    lines = []
    for label, row, intercept in zip(scores.classes, weights, scores.rule.intercept, strict=True):
        lines.append(f"score({label}) = {intercept:.6g}")
        for name, weight, middle in zip(names, row, centre, strict=True):
            lines.append(f"    {_signed(weight)} * ({name} {_signed(-middle)})")
    if len(scores.classes) == 1:
        lines.append(f"P({scores.classes[0]}) = 1 / (1 + exp(-score({scores.classes[0]})))")
    else:
        lines.append("P(class) = exp(score(class)) / the sum of exp(score) over all classes")
    return "\n".join([*lines, _meaning_of_a_gene(model)])


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.6g}"


def _meaning_of_a_gene(model: Contents) -> str:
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
            f", where b is the sample's brightness ({preparation.normalise}) over "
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

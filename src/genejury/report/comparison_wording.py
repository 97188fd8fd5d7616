"""A comparison in plain sentences."""

import numpy as np
import pandas as pd

from genejury.comparison.significance import WILCOXON
from genejury.comparison.tables import METRIC_NAMES, ComparisonTables
from genejury.errors import counted, listed
from genejury.metrics.confidence import LEVEL

PUBLISHED_CAVEAT = (
    "The analysis of Dittman et al. (2015). It takes overlapping folds to be independent, so its "
    "p-values can be far too small; the verdicts do not rest on it."
)


def headline(result: ComparisonTables) -> list[str]:
    """The nested score and the best model's own; then what was adjusted without being asked."""
    return [*_scores(result), *result.adjustments]


def _scores(result: ComparisonTables) -> list[str]:
    metric, best = METRIC_NAMES[result.metric], result.summary.iloc[0]
    size = counted(round(best["n_genes"]), "gene")
    own = f"{best['model']!r}, {metric} {best[result.metric]:.3f} with {size}"
    if len(result.entries) == 1:
        return [f"The only model: {own}."]
    lines = [f"Best of {len(result.entries)} models: {own}. Being picked flatters this score."]
    if not result.is_nested:
        return [*lines, "Nesting was switched off, so there is no fair score to quote for it."]
    first = result.nested.iloc[0]
    detail = ""
    if len(result.nested) > 1:
        detail = f" (mean of {len(result.nested)} data sets)"
    elif not np.isnan(first["low"]):
        detail = f" (95% interval {first['low']:.3f} to {first['high']:.3f})"
    nested = (
        f"Nested {metric}: {result.nested_score:.3f}{detail}. This is the score to quote: the "
        "winner was picked on training samples alone, then tested."
    )
    return [nested, *lines]


def verdicts(result: ComparisonTables) -> list[str]:
    """For each factor, and for the models, what the leader is shown to beat."""
    lines = []
    for factor, pairs in result.tests.groupby("factor", sort=False):
        line = f"{str(factor).capitalize()}: {_leader(pairs, result.best)}"
        for p in result.friedman.loc[result.friedman["factor"] == factor, "p"]:
            line += f" Friedman p = {p:.2g}."
        lines.append(line)
    if not lines:
        return []
    test = result.tests["test"].iloc[0]
    lines.append(f"Verdicts are by the {test}, at {LEVEL:.0%} after Holm's adjustment.")
    if test == WILCOXON and (least := 2.0 ** (1 - len(result.trials))) > LEVEL:
        lines.append(
            f"With {len(result.trials)} data sets its p cannot fall below {least:.2g}, so it can "
            "show no difference. Compare on one data set at a time, or on six or more."
        )
    return lines


def _leader(pairs: pd.DataFrame, best: str) -> str:
    leader = best if pairs["factor"].iloc[0] == "model" else pairs["better"].iloc[0]
    against = pairs[(pairs["better"] == leader) | (pairs["worse"] == leader)]
    beaten = against[(against["better"] == leader) & (against["p_holm"] <= LEVEL)]
    if beaten.empty:
        return (
            f"{leader!r} leads, but is not shown to beat any other "
            f"(smallest p = {against['p_holm'].min():.2g})."
        )
    rest = len(against) - len(beaten)
    return f"{leader!r} beats {listed(beaten['worse'], 3)} (p <= {beaten['p_holm'].max():.2g})" + (
        f"; it is not shown to beat the other {rest}." if rest else "."
    )

"""The tables of the main job's page. Each is None where there is nothing to show."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury.arrays import Split
from genejury.design.folds import fold_assignments
from genejury.report.tables import MOST_ROWS, Table, make_table
from genejury.resampling.study import Study

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_MOST_NOTES, _STAND_INS = 2, 2
_EVIDENCE = {
    "direction": "Direction",
    "effect": "Effect",
    "standardised_effect": "In SDs",
    "q_value": "q",
    "frequency": "Folds",
}
_GENE_FORMATS = {"Effect": "+.2f", "In SDs": "+.2f", "q": ".2g", "Folds": ".0%"}


def _genes(table: pd.DataFrame) -> pd.DataFrame:
    """Rank, gene, the first columns of annotation, and the evidence."""
    notes = table.iloc[:, 1 : table.columns.tolist().index("rank")].iloc[:, :_MOST_NOTES]
    first = table[["rank", "gene"]].set_axis(["Rank", "Gene"], axis=1)
    evidence = table[list(_EVIDENCE)].rename(columns=_EVIDENCE)
    return pd.concat([first, notes.astype(object), evidence], axis=1)


def gene_table(found: Discovery, most: int = MOST_ROWS) -> Table:
    """The signature in detail, then the next best genes."""
    ranking, signature = found.ranking, found.signature
    table = pd.concat([ranking[ranking["in_signature"]][:most], ranking[:most]])
    table = table[~table.index.duplicated()][:most].reset_index(drop=True)
    shares = signature[[f"detected_{name}" for name in found.study.levels]].to_numpy()[:most]
    stand_ins = [
        re.split(r" \(r=-?[\d.]+\)(?:; )?", text) for text in signature["stand_ins"][:most]
    ]
    closest = [", ".join(filter(None, names[:_STAND_INS])) for names in stand_ins]
    details: dict[str, Any] = {"Stand-ins": pd.Series(closest)} if any(closest) else {}
    if (shares < 1).any():
        detected = pd.Series([" / ".join(f"{share:.0%}" for share in row) for row in shares])
        details = {"Detected": detected, **details}
    shown = pd.concat([_genes(table), pd.DataFrame(details).astype(object)], axis=1)
    marked = table["in_signature"]
    return make_table(shown, _GENE_FORMATS, "ranking.csv", most, marked, len(ranking))


def comparison_table(found: Discovery) -> Table:
    rivals = found.comparisons.dropna(subset="auc")
    table = pd.DataFrame(
        {
            "Model": ["The signature", *rivals["model"]],
            "Genes": [found.evaluation.folds["n_genes"].mean(), *rivals["n_genes"]],
            "AUC": [found.auc, *rivals["auc"]],
            "Lead": [np.nan, *rivals["difference"]],
            "95% interval": ["", *map(_span, rivals["low"], rivals["high"])],
            "p": [np.nan, *rivals["p"]],
        }
    )
    return make_table(table, {"Genes": ".0f", "Lead": "+.3f", "p": ".2g"})


def _span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{low:+.3f} to {high:+.3f}"


def batch_table(found: Discovery) -> Table | None:
    if found.batches is None:
        return None
    headings = ["Batch", *map(str, found.study.levels), "AUC", "Note"]
    table = found.batches.set_axis(headings, axis=1)
    unwanted = 2 if found.confounded else 0 if any(found.batches["note"]) else 1
    return make_table(table.iloc[:, : len(headings) - unwanted], None, "summary.json", 100)


def doubt_table(found: Discovery) -> Table | None:
    if found.flagged.empty:
        return None
    table = found.flagged[["sample", "label", "reason"]].astype(str)
    return make_table(
        table.set_axis(["Sample", "Class", "Doubt"], axis=1), None, "summary.json", 100
    )


def external_table(found: Discovery) -> Table | None:
    if found.external is None:
        return None
    rows = [
        (str(name), rate.n, rate.right, rate.value, "{:.0%} to {:.0%}".format(*rate.interval))
        for name, rate in found.external.recall.items()
    ]
    table = pd.DataFrame(
        rows, columns=["Class", "Samples", "Called right", "Share", "95% interval"]
    )
    return make_table(table, {"Share": ".0%"}, "summary.json", 100)


def fold_table(study: Study, splits: list[Split], whole: str, most: int = 300) -> Table:
    """The fold that held each sample out in each repeat; the file `whole` has the same."""
    long = fold_assignments(study, splits)
    folds = np.full((long["repeat"].max() + 1, len(study.labels)), np.nan)
    folds[long["repeat"], long.index] = long["fold"]
    repeats = {f"Repeat {repeat}": row for repeat, row in enumerate(folds)}
    names = {"Sample": study.samples.astype(str), "Class": study.levels[study.labels].astype(str)}
    return make_table(pd.DataFrame(names | repeats), dict.fromkeys(repeats, ".0f"), whole, most)

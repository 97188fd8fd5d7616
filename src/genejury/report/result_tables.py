"""The tables of the main job's page. Each is None where there is nothing to show."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury.arrays import Split
from genejury.design.folds import fold_assignments
from genejury.metrics.adjustment import batch_by_class
from genejury.report.kinds import report_of
from genejury.report.tables import MOST_ROWS, Table, make_table
from genejury.resampling.study import Study

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_MOST_NOTES, _STAND_INS = 2, 2


def gene_table(found: Discovery, most: int = MOST_ROWS) -> Table:
    """The signature in detail, then the next best genes."""
    ranking, signature = found.ranking, found.signature
    table = pd.concat([ranking[ranking["in_signature"]][:most], ranking[:most]])
    table = table[~table.index.duplicated()][:most].reset_index(drop=True)
    notes = table.iloc[:, 1 : table.columns.tolist().index("rank")].iloc[:, :_MOST_NOTES]
    evidence = {
        "direction": ("Direction", ""),
        **report_of(found).effects,
        "q_value": ("q", ".2g"),
        "frequency": ("Folds", ".0%"),
    }
    subgroups = found.study.outcome.subgroups(found.study.labels)
    shares = signature[[f"detected_{name}" for name in subgroups]].to_numpy()[:most]
    closest = [", ".join(names[:_STAND_INS]) for names in found.stand_ins[:most]]
    details: dict[str, Any] = {"Stand-ins": pd.Series(closest)} if any(closest) else {}
    if (shares < 1).any():
        detected = pd.Series([" / ".join(f"{share:.0%}" for share in row) for row in shares])
        details = {"Detected": detected, **details}
    formats = dict(evidence.values())
    parts = [
        table[["rank", "gene"]].set_axis(["Rank", "Gene"], axis=1),
        notes.astype(object),
        table[list(evidence)].set_axis(list(formats), axis=1),
        pd.DataFrame(details).astype(object),
    ]
    shown = pd.concat(parts, axis=1)
    return make_table(shown, formats, "ranking.csv", most, table["in_signature"], len(ranking))


def comparison_table(found: Discovery) -> Table:
    rivals = found.comparisons.dropna(subset=found.metric)
    table = pd.DataFrame(
        {
            "Model": ["The signature", *rivals["model"]],
            "Genes": [found.evaluation.folds["n_genes"].mean(), *rivals["n_genes"]],
            found.study.outcome.words["metric"]: [found.score, *rivals[found.metric]],
            "Difference": [np.nan, *rivals["difference"]],
            "95% interval": ["", *map(_span, rivals["low"], rivals["high"])],
            "p": [np.nan, *rivals["p"]],
        }
    )
    return make_table(table, {"Genes": ".0f", "Difference": "+.3f", "p": ".2g"})


def _span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{low:+.3f} to {high:+.3f}"


def batch_table(found: Discovery, scores: bool = True) -> Table | None:
    if found.batches is None:
        return None
    study, batches = found.study.in_classes(), found.batches
    assert study.batch is not None
    columns = [batches["batch"], pd.DataFrame(batch_by_class(study.labels, study.batch))]
    headings = ["Batch", *map(str, study.levels)]
    if scores:
        has_notes = any(batches["note"])
        columns += [batches[found.metric], *[batches["note"]] * has_notes]
        headings += [found.study.outcome.words["metric"], *["Note"] * has_notes]
    table = pd.concat(columns, axis=1).set_axis(headings, axis=1)
    return make_table(table, None, "summary.json", 100)


def flag_table(found: Discovery) -> Table | None:
    if found.flagged.empty:
        return None
    table = found.flagged.drop(columns="doubt").astype(str).rename(columns=str.capitalize)
    return make_table(table, None, "summary.json", 100)


def fold_table(study: Study, splits: list[Split], whole: str, most: int = 300) -> Table:
    """The fold that held each sample out in each repeat; the file `whole` has the same."""
    long = fold_assignments(study, splits)
    folds = np.full((long["repeat"].max() + 1, len(study.labels)), np.nan)
    folds[long["repeat"], long.index] = long["fold"]
    repeats = {f"Repeat {repeat}": row for repeat, row in enumerate(folds)}
    observed = {"sample": study.samples, **study.outcome.columns(study.labels)}
    names = {name.capitalize(): values.astype(str) for name, values in observed.items()}
    return make_table(pd.DataFrame(names | repeats), dict.fromkeys(repeats, ".0f"), whole, most)

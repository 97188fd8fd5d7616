"""The tables of the main job's page. Each is None where there is nothing to show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genejury.arrays import Split
from genejury.design.folds import fold_assignments
from genejury.io.vocabulary import DESCRIPTION, squeezed
from genejury.metrics.adjustment import batch_by_class
from genejury.report import assay
from genejury.report.gene_search import pack
from genejury.report.kinds import report_of
from genejury.report.names import names_of, noun_of
from genejury.report.phrases import weighs_all
from genejury.report.tables import (
    MOST_PRINTED,
    MOST_ROWS,
    Table,
    column_texts,
    make_table,
    shortened,
)
from genejury.report.wording import subject
from genejury.resampling.study import Study

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_MOST_NOTES, _STAND_INS, _LONGEST_STAND_IN = 2, 2, 28
_PRINTED_OF_MANY = 25
_ROLE = "role in the model"  # no annotation is likely to have this title


def gene_table(found: Discovery, most: int | None = None) -> Table:
    """The model's genes in detail, then the next best. Without `most`, all can be searched for."""
    genes, n_marked = _model_first(found)
    shown = _gene_columns(found, genes[: most or MOST_ROWS])
    shown = pd.concat([shown, _details(found, len(shown))], axis=1)
    marked, formats = np.arange(len(shown)) < n_marked, dict(_evidence(found).values())
    printed = n_marked if 0 < n_marked <= MOST_PRINTED else _PRINTED_OF_MANY
    table = make_table(shown, formats, "ranking.csv", len(shown), marked, len(genes), printed)
    return table if most else _with_search(found, table, genes)


def _model_first(found: Discovery) -> tuple[pd.DataFrame, int]:
    """The ranking, led by the signature and a panel's references; and their number."""
    genes, place = found.ranking, np.where(found.ranking["in_signature"], 0, 2)
    if found.genes and 0 < assay.n_others(found) <= assay.FEW_REFERENCES:
        roles = genes["gene"].map(assay.assay(found).set_index("gene")["role"])
        place[roles.notna() & (place > 0)] = 1
        # A reference was never a candidate that lost, as 0% of the folds would suggest.
        genes = genes.assign(frequency=genes["frequency"].mask(place == 1), **{_ROLE: roles})
    return genes.iloc[np.argsort(place, kind="stable")], int((place < 2).sum())


def _evidence(found: Discovery) -> dict[str, tuple[str, str]]:
    """The heading and format of the ranking's columns."""
    return {
        "direction": ("Direction", ""),
        **report_of(found).effects,
        "q_value": ("q", ".2g"),
        **({} if weighs_all(found) else {"frequency": ("Folds", ".0%")}),
    }


def _gene_columns(found: Discovery, genes: pd.DataFrame) -> pd.DataFrame:
    """What the table shows of every gene."""
    names, evidence = names_of(found), _evidence(found)
    genes = genes.reset_index(drop=True)
    known = genes["gene"].map(names.known)
    notes = genes.iloc[:, 1 : genes.columns.tolist().index("rank")]
    if not DESCRIPTION.fullmatch(squeezed(str(names.column))):  # a name holds only its beginning
        notes = notes.drop(columns=[names.column], errors="ignore")
    has_ids = not names.are_all_ids and names.has_other_ids(found.ranking["gene"].tolist())
    if not (has_ids or names.are_all_ids):
        notes = pd.concat([genes["gene"].rename("Lineage"), notes], axis=1)
    parts = [
        genes["rank"].rename("Rank"),
        known.rename(noun_of(found).cap_one),
        *[genes["gene"].rename("Id")] * has_ids,
        *([genes[_ROLE].rename("Role")] if _ROLE in genes else []),
        genes[list(evidence)].set_axis([heading for heading, _ in evidence.values()], axis=1),
        notes.iloc[:, :_MOST_NOTES].astype(object),
    ]
    return pd.concat(parts, axis=1)


def _details(found: Discovery, most: int) -> pd.DataFrame:
    """What the table shows of the signature alone."""
    subgroups, names = found.study.outcome.subgroups(found.study.labels), names_of(found)
    shares = found.signature[[f"detected_{name}" for name in subgroups]].to_numpy()[:most]
    details = {}
    if (shares < 1).any():
        details["Detected"] = [" / ".join(f"{share:.0%}" for share in row) for row in shares]
    if any(stand_ins := found.stand_ins[:most]):
        details["Stand-ins"] = [
            ", ".join(name.cut(_LONGEST_STAND_IN) for name in names.of(own[:_STAND_INS]))
            for own in stand_ins
        ]
    return pd.DataFrame(details, dtype=object)


def _with_search(found: Discovery, table: Table, genes: pd.DataFrame) -> Table:
    """`table` with the rest of `genes` packed for its search box."""
    noun, names, formats = noun_of(found), names_of(found), dict(_evidence(found).values())
    rest, total = genes[len(table.rows) :], noun.count(len(genes))
    absent = f"No match among the {total} analysed. See Data for any that were left out."
    if rest.empty:
        return replace(table, absent=absent)

    def ids_and_names(start: int) -> Iterator[str]:
        ids = rest["gene"].iloc[start:].tolist()
        return map(shortened, chain(ids, () if names.are_all_ids else map(names.known, ids)))

    packed = pack(
        len(rest), lambda n: column_texts(_gene_columns(found, rest[:n]), formats), ids_and_names
    )
    best = f"the best {len(table.rows) + packed.n_rows:,}"
    if packed.n_rows == len(rest):
        reach = f"The search covers all {total}."
    elif packed.has_all:
        reach = f"The search shows the rows of {best}, and finds the others by id or name."
    else:
        reach = f"The search covers only {best}, as no more fit in this page."
        absent = f"No match among {best} of the {total}. Look in ranking.csv for the others."
    return replace(table, note=f"{table.note} {reach}", more=packed.text, absent=absent)


def comparison_table(found: Discovery) -> Table:
    rivals, size = found.comparisons.dropna(subset=found.metric), noun_of(found).cap_many
    own = subject(found)
    table = pd.DataFrame(
        {
            "Model": [own[0].upper() + own[1:], *rivals["model"]],
            size: [found.evaluation.folds["n_genes"].mean(), *rivals["n_genes"]],
            found.study.outcome.words["metric"]: [found.score, *rivals[found.metric]],
            "Difference": [np.nan, *rivals["difference"]],
            "95% interval": ["", *map(_span, rivals["low"], rivals["high"])],
            "p": [np.nan, *rivals["p"]],
        }
    )
    return make_table(table, {size: ",.0f", "Difference": "+.3f", "p": ".2g"})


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
    table = found.flagged.astype(str)
    is_outlier = table.pop("doubt") == "outlier"  # the other reasons quote the user's names
    table.loc[is_outlier, "reason"] = table["reason"][is_outlier].map(noun_of(found).reword)
    return make_table(table.rename(columns=str.capitalize), None, "summary.json", 100)


def fold_table(study: Study, splits: list[Split], whole: str, most: int = 300) -> Table:
    """The fold that held each sample out in each repeat; the file `whole` has the same."""
    long = fold_assignments(study, splits)
    folds = np.full((long["repeat"].max() + 1, len(study.labels)), np.nan)
    folds[long["repeat"], long.index] = long["fold"]
    repeats = {f"Repeat {repeat}": row for repeat, row in enumerate(folds)}
    observed = {"sample": study.samples, **study.outcome.columns(study.labels)}
    names = {name.capitalize(): values.astype(str) for name, values in observed.items()}
    return make_table(pd.DataFrame(names | repeats), dict.fromkeys(repeats, ".0f"), whole, most)

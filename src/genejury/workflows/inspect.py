"""What was understood of a file, before anything is fitted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats
from genejury.design.groups import duplicates_in_design
from genejury.design.search import study_with_undeclared
from genejury.errors import InputError, check_type, counted, in_words, listed, option, option_of
from genejury.io.cohort import Cohort, each_cohort
from genejury.io.samples.columns import candidates
from genejury.io.samples.labels import suspect_classes
from genejury.io.samples.suggestions import measured_columns, survival_columns
from genejury.metrics.survival import kaplan_meier
from genejury.preprocess.kind import guess_kind
from genejury.preprocess.outliers import flag_samples
from genejury.workflows.pool import pool

_MOST_NOTED = 10


@dataclass(frozen=True, repr=False)
class Inspection:
    """A cohort in plain figures.

    Attributes
    ----------
    outcome : "classes", "continuous" or "survival"; None if none was given.
    outcome_columns : the columns that it was taken from.
    outcome_summary : for survival, `n`, `events`, `censored`, `median_follow_up`, `median_survival`
        (None if not reached) and `longest`; if continuous, `n`, `min`, `median`, `max` and `skew`.
    classes, batches : the number of samples in each.
    group_sizes : how many groups there are of each size.
    kind : "counts", "intensities" or "logs"; `kind_declared` if the format says so.
    candidates : for "label", "group" and "batch", the columns that could serve.
    survival_candidates, continuous_candidates : likewise, pairs of "time" and "event", and columns.
    levels : for each of the `candidates`, the number of samples with each value.
    outliers : for each sample that is unlike the rest, the reasons.
    suspect_classes : the classes that look like quality controls, blanks or pools.
    copies : each set of duplicates or near-duplicates, as names with their labels.
    cohorts : for pooled studies, `Cohort.cohort_facts`, with the `kind` of each one's values.
    notes : what was matched, renamed and left out, and what deserves a second look.
    """

    format: str | None
    genes_in: str | None
    n_samples: int
    n_features: int
    outcome: str | None
    outcome_columns: list[str]
    outcome_summary: dict[str, Any]
    classes: dict[str, int]
    n_groups: int | None
    group_sizes: dict[str, int]
    batches: dict[str, int]
    n_missing: int
    n_empty_features: int
    kind: str
    kind_declared: bool
    candidates: dict[str, list[str]]
    survival_candidates: list[dict[str, str]]
    continuous_candidates: list[str]
    levels: dict[str, dict[str, int]]
    outliers: dict[str, list[str]]
    suspect_classes: list[str]
    copies: list[dict[str, str | None]]
    notes: list[str]
    cohorts: list[dict[str, Any]] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sections(self) -> dict[str, list[str]]:
        """The lines to show under each heading. The first heading is empty."""
        share = self.n_missing / (self.n_samples * self.n_features)
        empty = f"; {counted(self.n_empty_features, 'gene')} with no value"
        empty *= bool(self.n_empty_features)
        sizes = ", ".join(
            f"{n:,} of {counted(int(size), 'sample')}" for size, n in self.group_sizes.items()
        )
        layout = f", genes in {self.genes_in}" if self.genes_in else ""
        facts = {
            "Format": self.format and f"{self.format}{layout}",
            "Shape": f"{counted(self.n_samples, 'sample')} x {counted(self.n_features, 'gene')}",
            **self._outcome_facts(),
            "Groups": self.n_groups and f"{self.n_groups:,}: {sizes}",
            "Batches": _tallied(self.batches, 20),
            "Values": self.kind if self.kind_declared else f"look like {self.kind}",
            "Missing": f"{self.n_missing:,} ({share:.1%}){empty}",
        }
        columns = []
        for name, levels in self.levels.items():
            roles = [option(role) for role, names in self.candidates.items() if name in names]
            columns.append(f"  {name} ({', '.join(roles)}): {_tallied(levels, 4)}")
        if self.outcome is None:
            time, event, outcome = map(option, ("time", "event", "outcome"))
            columns += [
                f"  {pair['time']} ({time}) with {pair['event']} ({event})"
                for pair in self.survival_candidates
            ]
            if self.continuous_candidates:
                columns.append(f"  As {outcome}: {listed(self.continuous_candidates, 20)}")
        sections = {
            "": [f"{name:<9}{fact}" for name, fact in facts.items() if fact],
            "Cohorts": list(map(_cohort_line, self.cohorts)),
            "Columns that could serve": columns,
            "Notes": [f"  {note}" for note in self.notes],
        }
        return {title: lines for title, lines in sections.items() if lines}

    def _outcome_facts(self) -> dict[str, str]:
        facts, columns = self.outcome_summary, " and ".join(self.outcome_columns) or "given"
        if self.outcome == "survival":
            follow_up, survival = (
                "not reached" if facts[key] is None else f"{facts[key]:.4g}"
                for key in ("median_follow_up", "median_survival")
            )
            return {
                "Survival": f"{columns}: {counted(facts['events'], 'event')}, "
                f"{facts['censored']:,} censored",
                "Times": f"median follow-up {follow_up}, median survival {survival}, longest "
                f"{facts['longest']:.4g}",
            }
        if self.outcome == "continuous":
            skew = "" if facts["skew"] is None else f", skew {facts['skew']:.2f}"
            return {
                "Outcome": f"{columns}: from {facts['min']:.4g} to {facts['max']:.4g}, median "
                f"{facts['median']:.4g}{skew}"
            }
        read = partial(option_of, "read")
        return {
            "Classes": _tallied(self.classes, 20)
            or f"none yet: give {read('label')} or {read('label_pattern')}; or else "
            f"{read('time')} with {read('event')}, or {read('outcome')}"
        }

    def __repr__(self) -> str:
        parts = ("\n".join([title, *lines]).strip() for title, lines in self.sections().items())
        return "\n\n".join(parts)


def _cohort_line(facts: dict[str, Any]) -> str:
    outcome = f" ({facts['outcome']})" if facts["outcome"] else ""
    line = f"  {facts['cohort']}: {counted(facts['n_samples'], 'sample')}{outcome}"
    if facts["left_out"]:
        return f"{line}; left out, as it {facts['left_out']}"
    dropped = f", after dropping {counted(len(facts['duplicates']), 'duplicate')}"
    return (
        f"{line}{dropped * bool(facts['duplicates'])}; {facts['kind']}; "
        f"{counted(facts['n_genes'], 'gene')}, of which {facts['genes_lost']:,} are not shared"
    )


def inspect(cohort: Cohort | Sequence[Cohort] | Mapping[str, Cohort]) -> Inspection:
    """Summarise what `read` understood, and flag the samples that deserve a second look.

    Parameters
    ----------
    cohort : Cohort, or a list or dict of them
        The result of `read`. Several are shown as `pool` joins them.

    Returns
    -------
    Inspection
        Prints as `genejury inspect` does; its `to_dict` gives the same facts for a script.

    Examples
    --------
    >>> import genejury as gj
    >>> gj.inspect(gj.load_demo()).classes
    {'ALL': 27, 'AML': 11}
    """
    if isinstance(cohort, Sequence | Mapping) and not isinstance(cohort, str):
        cohort = pool(cohort)
    check_type(cohort, Cohort, "a Cohort, from genejury.read,")
    assert isinstance(cohort, Cohort)
    values = cohort.X.to_numpy()
    missing = np.isnan(values).sum(axis=0)
    # Pooled studies may each spell their labels in their own way.
    could_serve = cohort.outcome == "classes" and cohort.cohorts is None
    measured = [] if could_serve else list(cohort.outcome_columns)
    columns = candidates(cohort.samples.drop(columns=measured, errors="ignore"))
    studies = each_cohort(cohort)
    kinds = {name: own.kind or guess_kind(own.X.to_numpy()) for name, own in studies.items()}
    outliers: dict[str, list[str]] = {}
    for name, own in studies.items():
        for row, reason in flag_samples(own.X.to_numpy(), kinds[name]).itertuples(index=False):
            outliers.setdefault(str(own.X.index[row]), []).append(reason)
    groups = None if cohort.groups is None else cohort.groups.value_counts()
    labels = cohort.y if cohort.outcome == "classes" else None
    found = Inspection(
        format=cohort.format,
        genes_in=cohort.genes_in,
        n_samples=values.shape[0],
        n_features=values.shape[1],
        outcome=None if cohort.y is None else cohort.outcome,
        outcome_columns=list(cohort.outcome_columns),
        outcome_summary=_summarise_outcome(cohort),
        classes=_counts(labels),
        n_groups=None if groups is None else len(groups),
        group_sizes=_counts(groups),
        batches=_counts(cohort.batch),
        n_missing=int(missing.sum()),
        n_empty_features=int((missing == len(values)).sum()),
        kind=in_words(list(dict.fromkeys(kinds.values()))),
        kind_declared=all(own.kind is not None for own in studies.values()),
        candidates={
            role: [name for name, (_, roles) in columns.items() if role in roles]
            for role in ("label", "group", "batch")
        },
        survival_candidates=[
            {"time": time, "event": event} for time, event in survival_columns(cohort.samples)
        ],
        continuous_candidates=measured_columns(cohort.samples),
        levels={name: levels for name, (levels, _) in columns.items()},
        outliers=outliers,
        suspect_classes=suspect_classes(_counts(labels)),
        copies=[same for name, own in studies.items() for same in _duplicates(own, kinds[name])],
        notes=[*cohort.warnings, *cohort.notes],
        cohorts=[facts | {"kind": kinds.get(facts["cohort"])} for facts in cohort.cohort_facts],
    )
    found.notes.extend(_warnings(found))
    for name, own in studies.items():
        with suppress(InputError):  # without usable labels there is nothing to look for yet
            notes = study_with_undeclared(own, None, None, None)[1].notes
            found.notes.extend(f"{name}: {note}" if name else note for note in notes)
    return found


def _summarise_outcome(cohort: Cohort) -> dict[str, Any]:
    if cohort.y is None or cohort.outcome == "classes":
        return {}
    if cohort.outcome == "continuous":
        y = pd.Series(cohort.y).dropna()
        figures = y.agg(["min", "median", "max", "skew"]).items()
        return {"n": len(y)} | {key: None if np.isnan(v) else float(v) for key, v in figures}
    known = cohort.y[~np.isnan(cohort.y["time"])]
    time, event = known["time"], known["event"]
    return {
        "n": len(known),
        "events": int(event.sum()),
        "censored": int((~event).sum()),
        "median_follow_up": _median_time(time, ~event),  # the reverse Kaplan-Meier estimate
        "median_survival": _median_time(time, event),
        "longest": float(time.max()),
    }


def _median_time(time: Floats, event: Flags) -> float | None:
    median = kaplan_meier(time, event).median
    return None if np.isnan(median) else median


def _duplicates(cohort: Cohort, kind: str) -> list[dict[str, str | None]]:
    values, labels = cohort.X.to_numpy(), cohort.y if cohort.outcome == "classes" else None
    parts = labels, cohort.groups, cohort.batch
    design = (None if p is None else pd.factorize(p, use_na_sentinel=False)[0] for p in parts)
    given = [None] * len(values) if labels is None else labels.tolist()
    return [
        {str(cohort.X.index[i]): None if pd.isna(given[i]) else str(given[i]) for i in rows}
        for rows in duplicates_in_design(values, kind, *design)
    ]


def _warnings(found: Inspection) -> list[str]:
    read = partial(option_of, "read")
    said = [
        f"Sample {name!r} {', and '.join(reasons)}. {read('exclude_samples')} would leave it out."
        for name, reasons in list(found.outliers.items())[:_MOST_NOTED]
    ]
    if more := list(found.outliers)[_MOST_NOTED:]:
        said.append(f"Also unlike the rest: {listed(more, _MOST_NOTED)}.")
    if found.suspect_classes:
        said.append(
            f"The samples of {listed(found.suspect_classes)} look like quality controls, blanks or "
            f"pools. Name the classes to keep with {read('classes')}."
        )
    if found.copies:
        said.append(
            f"Found {counted(len(found.copies), 'set')} of duplicates or near-duplicates, such as "
            f"{listed(found.copies[0])}. Each set will be kept together in the folds."
        )
    mixed = [same for same in found.copies if len(set(same.values()) - {None}) > 1]
    for same in mixed[:_MOST_NOTED]:
        named = ", ".join(f"{name!r} ({label or 'none'})" for name, label in same.items())
        said.append(f"These duplicates have different labels: {named}. Check for a mix-up.")
    if len(mixed) > _MOST_NOTED:
        said.append(f"The same in {counted(len(mixed) - _MOST_NOTED, 'more set')} of duplicates.")
    if found.n_groups == found.n_samples > 1:
        said.append(
            "Every sample has a group of its own, so the groups tie nothing together. Pick out the "
            f"part that a patient's samples share with {read('group_pattern')}, or leave out "
            f"{read('group')}."
        )
    return said


def _counts(column: Any) -> dict[str, int]:
    return {} if column is None else {str(k): int(n) for k, n in column.value_counts().items()}


def _tallied(counts: dict[str, int], most: int) -> str:
    shown = ", ".join(f"{name} {count:,}" for name, count in list(counts.items())[:most])
    return shown + (f" and {len(counts) - most:,} more" if len(counts) > most else "")

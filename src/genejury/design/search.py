"""Search the sample sheet and the sample names for a patient or a batch that was not declared."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints
from genejury.design.groups import STEM_PATTERNS
from genejury.design.likeness import close_sets, likeness, residual_profiles
from genejury.design.permutations import Association
from genejury.design.undeclared import (
    Candidate,
    CloseSets,
    Undeclared,
    column_as_text,
    names_of,
    parts_of_names,
)
from genejury.io.cohort import Cohort
from genejury.io.names import loose_label
from genejury.io.vocabulary import squeezed, tokens
from genejury.metrics.adjustment import batch_by_class
from genejury.metrics.confidence import LEVEL
from genejury.outcomes.classes.names import is_class_word
from genejury.outcomes.kinds import kind_of
from genejury.preprocess.sketch import draw_sketch
from genejury.resampling.study import Study, as_study, refuse_outcome_among_genes

_ID = "(ids?|identifier|names?|no|nr|num|number|code|barcode|uuid)?"
_INDIVIDUAL = "patient|donor|subject|participant|individual|person|volunteer|mouse|rat|animal"
_NAMES_GROUP = re.compile(
    rf"(bcr|source|study|unique|tissue)?({_INDIVIDUAL}|family|litter|twinpair|pair){_ID}(ch1)?"
    r"|(case|pat|pt|subj|usubj)(id|submitterid)|pid|mrn"
)
_NAMES_SOURCE = re.compile(rf"(sample|specimen){_ID}|origident")  # of cells, where it repeats
_NAMES_ANIMAL = re.compile(f"(mouse|rat|animal){_ID}")
_BATCH_WORD = "batch|run|plate|lane|flowcell|chip|slide"
_TECHNICAL = re.compile(
    rf"(\w*batch|{_BATCH_WORD}|beadchip|sentrix|gel|(tmt)?plex|kit|instrument|sequencer|scanner"
    r"|platform|hospital)\d*"
)
# These often name a batch, but may name a patient (study_id) or the class (cohort).
_NAMES_PLACE = re.compile(
    r"((study|collection|clinical|recruitment|source|sequencing)?(site|center|centre)|lab|laboratory"
    rf"|study|cohort|dataset|(scan|seq.*|processing|extraction|hyb.*|prep.*)date){_ID}(ch1)?"
)
_BATCH_IN_NAME = rf"(?i)(?<![a-z])((?:{_BATCH_WORD})[-_. ]?(?:\d+|[a-z](?![a-z])))"
_STEM_OF_INDIVIDUAL = re.compile(rf"(?i)(?<![a-z])({_INDIVIDUAL})[-_. ]?\d+$")
# These make samples alike too, but a new patient will share them with the training samples.
_TRAITS = re.compile(
    "sex|gender|age|stage|grade|ward|race|ethnicity|ancestry|(sub|cell|geno)?type|histology|"
    "diagnosis|class|group|label|status|condition|cluster|tissue|treatment|dose|time(point)?|day|"
    "week|month|year|visit|score"
)
_PART, _JOINT = "[^-_. ]+", "[-_. ]"
# The usual stems; the first two to four parts; the last part; the second; a later, numbered one.
_STEMS = (
    *STEM_PATTERNS,
    *(f"^((?:{_PART}{_JOINT}){{{n}}}{_PART}){_JOINT}" for n in (1, 2, 3)),
    f"{_JOINT}({_PART})$",
    f"{_JOINT}({_PART}){_JOINT}",
    *(rf"^(?:{_PART}{_JOINT}+){{{n}}}(?=[A-Za-z]*\d)({_PART}){_JOINT}" for n in range(2, 12)),
)
_LONGEST_NAME = 4  # words; a longer name is about something else
_FEWEST_SETS = 4
_LARGEST_MIXED_SET = 6
_MOSTLY = 0.8
_LEAST_Z = 5.0


def _is_declined(column: Any) -> bool:
    return isinstance(column, str) and column.casefold() == "none"


def with_design(cohort: Cohort, table: Any, y: Any, groups: Any, batch: Any) -> Cohort:
    """`cohort` with the columns that are given for the rows of `table` in place of its own."""
    changes: dict[str, Any] = {"declined": cohort.declined}
    for name, column in {"y": y, "groups": groups, "batch": batch}.items():
        if name != "y" and _is_declined(column):
            changes |= {name: None, "declined": changes["declined"] | {name.removesuffix("s")}}
        elif column is not None:
            values = checks.as_column(column, table, name)
            title = column.name if name == "y" and isinstance(column, pd.Series) else None
            has_fields = values.dtype.names is not None
            changes[name] = values if has_fields else pd.Series(values, cohort.X.index, name=title)
            changes |= {"outcome": kind_of(values)} if name == "y" else {}
    return replace(cohort, **changes)


def find_undeclared(cohort: Cohort, used: Collection[Any] = ()) -> Undeclared:
    """`used` names sample columns that have another role."""
    return _find(cohort.samples, as_study(cohort), [*used, *_in_use(cohort)], cohort.declined)


def with_undeclared_within(pooled: Cohort) -> Cohort:
    """Pooled cohorts, with the group and the batch that each would have shown on its own."""
    index, notes = pooled.X.index, []
    groups = pd.Series(index if pooled.groups is None else pooled.groups, index).astype(str)
    batch = pd.Series("" if pooled.batch is None else pooled.batch, index).astype(str)
    for name, rows, part in as_study(pooled).each_cohort():
        found = _find(pooled.samples.iloc[rows], part, _in_use(pooled), pooled.declined)
        notes += [f"{name}: {note}" for note in found.notes]
        if found.group is not None:
            groups.iloc[rows] = (f"{name}: " + found.group.groups).to_numpy()
            pooled = replace(pooled, groups=groups)
        if found.batch is not None:
            batch.iloc[rows] = found.batch.batches.to_numpy()
            pooled = replace(pooled, batch=batch)
    return replace(pooled, notes=[*notes, *pooled.notes], declined=frozenset({"group", "batch"}))


def _in_use(cohort: Cohort) -> list[Any]:
    named = (cohort.y, cohort.groups, cohort.batch)
    return [*cohort.outcome_columns, *(own.name for own in named if isinstance(own, pd.Series))]


def study_with_undeclared(
    X: Any, y: Any, groups: Any, batch: Any, *, look: bool = True, outcome: str | None = None
) -> tuple[Study, Undeclared]:
    """`as_study`, with a group and a batch found where none is given or declined with "none"."""
    if isinstance(X, Cohort):
        used = _in_use(X)
        X = with_design(X, X.X, y, groups, batch)
        X = with_undeclared_within(X) if look and X.cohorts is not None else X
        study, samples, declined = as_study(X, outcome=outcome), X.samples, X.declined
    else:
        given = {"group": groups, "batch": batch}
        declined = frozenset(role for role in given if _is_declined(given[role]))
        study = as_study(
            X, y, *(None if role in declined else given[role] for role in given), outcome=outcome
        )
        refuse_outcome_among_genes(study)
        samples, used = pd.DataFrame(), []
    found = _find(samples, study, used, declined) if look else Undeclared()
    if found.group is not None:
        study = replace(study, groups=found.group.codes)
    if found.batch is not None:
        names, codes = checks.encode(found.batch.batches.to_numpy(), "The batch")
        study = replace(study, batch=codes, batch_names=names)
    return study, found


def _find(
    samples: pd.DataFrame, study: Study, used: Collection[Any], declined: frozenset[str]
) -> Undeclared:
    classed = study.in_classes()
    taken = {squeezed(str(name)) for name in used}
    columns = {
        str(name): column_as_text(column)
        for name, column in samples.items()
        if squeezed(str(name)) not in taken
    }
    group = batch = None
    if study.groups is None and "group" not in declined:
        group = _find_group(columns, classed)
    if study.batch is None and "batch" not in declined:
        batch = _find_batch(columns, study if group is None else replace(study, groups=group.codes))
    return Undeclared(group, batch)


def _could_serve(values: pd.Series, study: Study) -> bool:
    """Whether values tie some samples together, and are not the label under another spelling."""
    levels = values[values != ""].unique()
    if not 1 < len(levels) < (values != "").sum():
        return False
    if len(levels) > len(study.levels):
        return True
    classes = {loose_label(str(name)) for name in study.levels}
    words = [level for level in levels if not re.search(r"\d", level)]
    return not any(is_class_word(word) or loose_label(word) in classes for word in words)


def _is_technical(column: str) -> bool:
    words = tokens(column)
    return len(words) <= _LONGEST_NAME and any(map(_TECHNICAL.fullmatch, words))


def _names_group(column: str, values: pd.Series, labels: Ints) -> bool:
    name, has_digits = squeezed(column), values.str.contains(r"\d|^$").all()
    if _NAMES_ANIMAL.fullmatch(name) and values.str.fullmatch(r"\d*").all():
        # Animals are often numbered afresh in each class; such pairs must show that they are alike.
        return bool(batch_by_class(labels, pd.factorize(values)[0]).max() > 1)
    return bool(_NAMES_GROUP.fullmatch(name) or (has_digits and _NAMES_SOURCE.fullmatch(name)))


def _is_trait(column: str | None) -> bool:
    words = tokens(column or "")
    is_individual = any(re.fullmatch(_INDIVIDUAL, word) for word in words)
    return any(map(_TRAITS.fullmatch, words)) and not is_individual


def _find_group(columns: dict[str, pd.Series], study: Study) -> Candidate | None:
    candidates = [
        Candidate(name, values, _names_group(name, values, study.labels))
        for name, values in columns.items()
        if not _is_technical(name) and _could_serve(values, study)
    ]
    candidates += _stems(columns, study)
    if named := [candidate for candidate in candidates if candidate.is_named]:
        return min(named, key=lambda candidate: candidate.codes.max())  # a family holds patients
    candidates = [
        candidate
        for candidate in candidates
        if not _is_trait(candidate.column) and _is_like_patients(candidate.codes, study.labels)
    ]
    # Many samples from a few sites are a batch, but a few from each study_id are a patient's.
    candidates = [
        candidate
        for candidate in candidates
        if not _NAMES_PLACE.fullmatch(squeezed(candidate.column or ""))
        or _is_small(candidate.codes)
    ]
    scaled = draw_sketch(study.matrix.values, study.kind).scaled
    best = _most_alike(candidates, scaled, study) if candidates else None
    if (sets := close_sets(scaled, study.batch)) is None:
        return best
    close, joined = sets
    if not _is_like_patients(close, study.labels):
        return best
    if best is not None and _share_of_one_class(close, best.codes) >= _MOSTLY:
        return best  # which keeps those sets whole, and can be found in a test set too
    return CloseSets.among(study, joined)


def _most_alike(candidates: list[Candidate], scaled: Floats, study: Study) -> Candidate | None:
    """A measurement, such as a patient's BMI, ties samples too, but yields to any id."""
    profiles = residual_profiles(scaled, study)
    merits = {own: likeness(profiles, own.codes, study.labels) for own in candidates}
    return max(
        (own for own in candidates if merits[own] >= _LEAST_Z),
        key=lambda own: (not own.values.str.fullmatch(r"-?\d+\.\d+").any(), merits[own]),
        default=None,
    )


def _stems(columns: dict[str, pd.Series], study: Study) -> list[Candidate]:
    """Of the sample names, and of any column that names each sample, as GEO's title does."""
    sources: dict[str | None, pd.Series] = {}
    if study.samples.dtype.kind not in "iuf" and study.samples.is_unique:
        sources[None] = names_of(study.samples)
    for name, values in columns.items():
        if values.is_unique and values.str.contains("[A-Za-z]").mean() > 0.5:
            sources[name] = values
    found: dict[bytes, Candidate] = {}
    for (column, names), pattern in product(sources.items(), _STEMS):
        stems = parts_of_names(names, pattern)
        if not _could_serve(stems, study) or stems.str.fullmatch(_BATCH_IN_NAME).all():
            continue
        candidate = Candidate(column, stems, False, pattern)
        if column is not None and not _is_small(candidate.codes):  # a title may name a subtype
            continue
        # mouse1_WT and mouse1_KO may be two mice, so a stem of two classes must show it is one.
        is_named = (
            all(map(_STEM_OF_INDIVIDUAL.search, stems))
            and _share_of_one_class(candidate.codes, study.labels) == 1
        )
        if column is not None and pattern == STEM_PATTERNS[0]:  # individuals 212A and 212B
            is_named |= bool(_NAMES_GROUP.fullmatch(squeezed(column)))
        is_named |= bool(stems.str.fullmatch(r"TCGA.\w\w.\w{4}").all())
        key = candidate.codes.tobytes()
        if is_named or key not in found:
            found[key] = replace(candidate, is_named=is_named)
    return list(found.values())


def _share_of_one_class(codes: Ints, labels: Ints) -> float:
    """Of the samples that are tied to others, those whose set holds a single class."""
    counts = batch_by_class(labels, codes)
    sizes = counts.sum(axis=1)
    return float(sizes[(sizes > 1) & (counts.max(axis=1) == sizes)].sum() / sizes[sizes > 1].sum())


def _is_like_patients(codes: Ints, labels: Ints) -> bool:
    """Whether sets are several in every class, and either small or each of one class.

    A few large sets that cut across the classes, such as the sexes, flatter no estimate.
    """
    counts = batch_by_class(labels, codes)
    if len(counts) < _FEWEST_SETS or np.count_nonzero(counts, axis=0).min() < 2:
        return False
    return _is_small(codes) or _share_of_one_class(codes, labels) >= _MOSTLY


def _is_small(codes: Ints) -> bool:
    """By the set of the average tied sample: many lone ones must not hide a large set."""
    sizes = np.bincount(codes)[codes]
    return bool(sizes[sizes > 1].mean() <= _LARGEST_MIXED_SET)


def _find_batch(columns: dict[str, pd.Series], study: Study) -> Candidate | None:
    """The clearest candidate, crossed with any other that goes with the outcome within it."""
    classed = study.in_classes()
    candidates = [
        Candidate(name, values, True)
        for name, values in columns.items()
        if _could_serve(values, classed) and _names_batch(name, values, classed)
    ]
    if _could_serve(in_names := parts_of_names(names_of(study.samples), _BATCH_IN_NAME), classed):
        candidates.append(Candidate(None, in_names, True, _BATCH_IN_NAME))
    candidates = [c for c in candidates if 2 * c.values.nunique() <= len(c.values)]
    found = None
    while candidates:
        association = Association(study)
        # Of several that are as clear, the finer one holds the others: plates within sites.
        p, _, place = min(
            (_p_of_batch(c, study.in_classes(), association), -c.values.nunique(), place)
            for place, c in enumerate(candidates)
        )
        if p > LEVEL:
            break
        best = candidates.pop(place)
        best = best if found is None else found.crossed_with(best)
        found, study = best, replace(study, batch=pd.factorize(best.batches)[0])
    return found


def _names_batch(column: str, values: pd.Series, study: Study) -> bool:
    if _is_technical(column):
        return True
    name, codes = squeezed(column), pd.factorize(values)[0]
    is_within_classes = _share_of_one_class(codes, study.labels) == 1
    is_other = is_within_classes and (
        name.startswith("cohort") or (_is_small(codes) and codes.max() >= 2 * len(study.levels))
    )
    return bool(_NAMES_PLACE.fullmatch(name)) and not is_other


def _p_of_batch(candidate: Candidate, study: Study, association: Association) -> float:
    codes = pd.factorize(candidate.values)[0]
    is_the_class = codes.max() < len(study.levels) and _share_of_one_class(codes, study.labels) == 1
    if is_the_class and study.batch is None:  # a study may be too small for a test to show this
        return 0.0
    return association.p_value(np.eye(codes.max() + 1)[codes])

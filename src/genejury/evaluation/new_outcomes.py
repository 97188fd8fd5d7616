"""Bring the outcomes of new samples into the terms that a model was trained in."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed, option, option_of
from genejury.io.cohort import Cohort, take_samples
from genejury.io.names import loose_label
from genejury.io.samples.agreement import in_unit
from genejury.model.model import Model
from genejury.outcomes.suitability import KIND_WORDS


def ready_to_score(model: Model, cohort: Cohort) -> Cohort:
    """`cohort` with its times in the model's unit, and any patients or batches declared."""
    if cohort.y is None:
        return cohort
    check_outcome(model, cohort.outcome)
    _check_grades(model, cohort)
    return with_found_design(in_unit(cohort, str(model.provenance.get("time_unit"))))


def check_outcome(model: Model, kind: str) -> None:
    """Refuse an outcome of another `kind` than the model predicts."""
    if kind != model.readout.kind:
        own = KIND_WORDS[model.readout.kind]
        options = " and ".join(option_of("read", name) for name in own.read_options)
        raise InputError(
            f"The model predicts {own.name}, but the options give {KIND_WORDS[kind].name}. To "
            f"validate it, give {options} instead; to predict only, give none."
        )


def grade_order(model: Model) -> list[str] | None:
    """The `order` that training was read with, if every grade in it had a sample."""
    grades = _grades(model)
    steps = range(1, len(set(grades.values())) + 1)
    order = ["+".join(grade for grade in grades if grades[grade] == step) for step in steps]
    return order if order and all(order) else None


def _grades(model: Model) -> dict[str, int]:
    grades = model.provenance.get("grades")
    return grades if isinstance(grades, dict) else {}


def _check_grades(model: Model, cohort: Cohort) -> None:
    """Refuse a grade that was read as another number than in training."""
    if not (trained := _grades(model)):
        return
    numbers = {loose_label(grade): number for grade, number in trained.items()}
    as_read = cohort.grades
    if not as_read and cohort.outcome_columns:  # grades that are written as numbers
        as_read = {f"{value:g}": value for value in pd.unique(np.asarray(cohort.y))}
    for grade, number in as_read.items():
        if (own := numbers.get(loose_label(grade), number)) != number and pd.notna(number):
            raise InputError(
                f"The grade {grade!r} counts as {number:g} here, but as {own} in the model. Give "
                f"{option('order')} as in training, where the grades were {listed(trained, 20)}."
            )


def with_found_design(cohort: Cohort) -> Cohort:
    """Undeclared patients would narrow the intervals, and a batch could pass for the outcome."""
    # Imported late, so that predicting alone loads no SciPy.
    from genejury.design.search import find_undeclared
    from genejury.design.undeclared import Undeclared

    known = take_samples(cohort, pd.DataFrame(np.asarray(cohort.y)).notna().all(axis=1).to_numpy())
    if known.batch is not None:  # new samples may leave it blank
        known = replace(known, batch=known.batch.fillna(""))
    found = Undeclared()
    with suppress(InputError):  # the search needs an outcome that varies
        found = find_undeclared(known)
    notes = found.notes
    for asked, read in ("groups", "group"), ("batch", "batch"):  # only reading can decline here
        notes = [n.replace(option(asked, "none"), option_of("read", read, "none")) for n in notes]
    return replace(found.applied(cohort), notes=[*cohort.notes, *notes])

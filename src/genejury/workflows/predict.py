"""Apply a saved model to a new cohort: read, translate, adapt, predict and validate."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury.errors import InputError, check_choice, check_switch, listed, option
from genejury.evaluation.new_outcomes import check_outcome, grade_order, ready_to_score
from genejury.evaluation.validation import Validation, score_predictions
from genejury.io.cohort import Cohort
from genejury.io.output.folder import checksum
from genejury.io.read import read
from genejury.io.samples.outcomes import OutcomeOptions
from genejury.model.gene_map import GeneMap, as_gene_map, translate
from genejury.model.matching import as_cohort, check_signature, column_names, find_columns
from genejury.model.model import Model, cohort_for, load_model
from genejury.model.predictions import Predictions
from genejury.model.probes import known_names
from genejury.model.scale import KINDS
from genejury.outcomes.classes.names import find_labels
from genejury.report.kinds import REPORTS

_TRAINING_FILE = (
    "The model was trained from this same file. Unless all these samples were held out, the scores "
    "are far too good and are no external validation: quote the cross-validated score instead."
)


@dataclass(frozen=True, eq=False, repr=False)
class PredictResult:
    """`validation` is None where the samples' outcome is not known."""

    predictions: Predictions
    validation: Validation | None
    reading_notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        return self.predictions.table if self.validation is None else self.validation.predictions

    @property
    def notes(self) -> list[str]:
        return self.reading_notes + (self.validation or self.predictions).notes

    def describe(self) -> list[str]:
        """The result in a few lines."""
        model = self.predictions.model
        report = REPORTS[model.readout.kind]
        lines = report.new_sample_sentences(self.predictions)
        if model.adapted_to:
            mix = model.provenance.get("adapted_mix")
            assumption = "assumes that their outcomes are distributed roughly as in training"
            if isinstance(mix, str):
                assumption = f"on their mix of classes, which was estimated as {mix}"
            lines.append(
                f"Adapted: the genes were re-standardised on {model.adapted_to:,} new samples, "
                "without their outcomes. Each prediction therefore depends on the other samples, "
                f"and {assumption}."
            )
        if self.validation is not None and (scores := report.validation_sentences(self.validation)):
            is_external = _TRAINING_FILE not in self.validation.notes
            title = "External validation" if is_external else "Scores on the model's training file"
            lines += ["", title, *(f"- {sentence}" for sentence in scores)]
        return lines

    def __repr__(self) -> str:
        return "\n".join([*self.describe(), *(f"Note: {note}" for note in self.notes)])


def predict(
    model: Model | str | Path,
    X: Any,
    *,
    gene_map: GeneMap | None = None,
    kind: str | None = None,
    adapt: bool = False,
    fill_absent: bool = False,
    allow_shift: bool = False,
    **reading: Any,
) -> PredictResult:
    """What `genejury predict` does. If `X` brings labels, this is an external validation.

    Parameters
    ----------
    model : Model or path
        A model, or its file.
    X : DataFrame, Series, Cohort or path
        The new samples.
    gene_map : path, DataFrame, Series or dict, default=None
        Pairs the gene ids in `X` with the model's.
    kind : {"counts", "intensities", "logs", "ct"}, default=None
        What the values are, for a portable model or for adapting. Ct values cannot be guessed.
    adapt : bool, default=False
        Re-standardise the genes on `X`; see `adapt_model`. A model that `always_adapts` needs no
        asking.
    fill_absent : bool, default=False
        Give absent signature genes their training average, and mark the samples.
    allow_shift : bool, default=False
        Predict samples that have moved from the training data as a whole. Without it they are
        refused, and a validation scores only their order.
    **reading : dict
        The options of `read`, if `X` is a path.

    Returns
    -------
    PredictResult
        With the `table` of predictions, the `notes` and any `validation`.

    Examples
    --------
    >>> from genejury import SignatureClassifier, export_model, load_demo
    >>> cohort = load_demo()
    >>> model = export_model(SignatureClassifier(5).fit(cohort.X, cohort.y))
    >>> predict(model, cohort.X).table.columns.tolist()
    ['sample', 'prediction', 'p_ALL', 'p_AML', 'distance', 'marks']
    """
    check_switch("adapt", adapt)
    check_switch("fill_absent", fill_absent)
    model = model if isinstance(model, Model) else load_model(model)
    pairs = None if gene_map is None else as_gene_map(gene_map)
    known = known_names(model)
    if pairs is not None:
        known += list(set(pairs.to_numpy().ravel()) - {""})
    if isinstance(X, str | os.PathLike):
        X = _read(model, os.fspath(X), known, reading)
    elif reading:
        raise InputError(f"{listed(reading)} can be given only with the path of a file to read.")
    cohort = cohort_for(model, X) if pairs is None else translate(model, as_cohort(X, known), pairs)
    adapts = adapt or model.always_adapts
    if kind is not None:
        cohort = replace(cohort, kind=check_choice(option("kind"), kind, KINDS))
        if not (adapts or model.is_portable):
            raise InputError(
                f"This model takes values as in training, so {option('kind')} changes nothing. "
                f"Leave it out, or add {option('adapt', True)} for a cohort of another kind."
            )
    if adapts:
        predictions = _adapted_predictions(model, cohort, fill_absent, allow_shift)
    else:
        predictions = model.predictions(cohort, fill_absent=fill_absent, allow_shift=allow_shift)
    validation = None
    if cohort.y is None:
        predictions.checked()
    else:
        cohort = ready_to_score(model, cohort)
        groups, batch = (c if c is None else c.to_numpy() for c in (cohort.groups, cohort.batch))
        validation = score_predictions(predictions, np.asarray(cohort.y), groups, batch)
        if _is_training_file(model, cohort):
            validation.notes.append(_TRAINING_FILE)
    return PredictResult(predictions, validation, cohort.notes)


def _adapted_predictions(
    model: Model, cohort: Cohort, fill_absent: bool, allow_shift: bool
) -> Predictions:
    """Absent genes are judged by the original model, as adapting leaves them no weight."""
    from genejury.preprocess.adapt import adapt_model

    adapted, names = adapt_model(model, cohort), column_names(cohort.X)
    lacks = check_signature(model, find_columns(model, cohort.X) < 0, names, fill_absent)
    found = adapted.predictions(cohort, fill_absent=True, allow_shift=allow_shift)
    return replace(found, matching_notes=lacks + found.matching_notes[len(lacks) :])


def _is_training_file(model: Model, cohort: Cohort) -> bool:
    """A model names no samples, but has the checksum of each input file, the matrix first, and
    for several cohorts of all that it was trained on."""
    inputs, matrix = model.provenance.get("inputs"), next(iter(cohort.sources), None)
    if not (isinstance(inputs, list) and inputs and isinstance(inputs[0], dict)):
        return False
    pooled = model.provenance.get("trained_on")
    trained_on = pooled if isinstance(pooled, list) else [inputs[0].get("sha256")]
    return matrix is not None and matrix.is_file() and checksum(matrix) in trained_on


def _read(model: Model, path: str, known: list[str], options: dict[str, Any]) -> Cohort:
    named = {field.name: options.get(field.name) for field in fields(OutcomeOptions)}
    asked = any(value is not None for value in named.values())
    if asked:
        check_outcome(model, OutcomeOptions(**named).kind)
    if named["outcome"] is not None and named["order"] is None:
        options = {**options, "order": grade_order(model)}
    if not asked and model.readout.kind != "classes":  # a format's own labels are of no use
        options = {**options, "label": "none"}
    cohort = read(path, **{**options, "known_genes": known, "keep_unlabelled": True})
    if asked or cohort.y is None or (find_labels(cohort.y, model.classes_) >= 0).any():
        return cohort
    # Some formats bring labels of their own, which must not stand in the way of predicting.
    note = f"Not scored: the model knows none of the file's labels, {listed(pd.unique(cohort.y))}."
    return replace(cohort, y=None, notes=[*cohort.notes, note])

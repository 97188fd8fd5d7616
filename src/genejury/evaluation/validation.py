"""How a frozen model does on samples with a known outcome that it has never seen."""

from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from typing import Any

import pandas as pd

from genejury import checks
from genejury.arrays import Labels
from genejury.errors import InputError
from genejury.evaluation.new_outcomes import ready_to_score
from genejury.io.output.text import plain
from genejury.model.model import Model, cohort_for
from genejury.model.predictions import Predictions
from genejury.outcomes.outcome import Scored, TestPerformance, TestSamples


@dataclass(frozen=True, eq=False)
class Validation(Scored):
    """An external validation, as `validate` returns it.

    Attributes
    ----------
    metric : str
        The name of the score. With ``"auc"``, `score` can also be read as ``auc``, and so on.
    score : float or None
        With batches, it compares only samples from one batch. None if it cannot be computed.
    score_interval : (float, float) or None
        Its 95% interval.
    pooled_score : float or None
        The score without regard to batches.
    performance : object
        What only this kind of outcome has; each can also be read from the validation itself.
        Classes have `sensitivity`, `specificity`, `recall`, `confusion`, `brier`, `calibration`
        and `unknown_labels`.
    n_samples, n_scored : int
        The samples that were predicted, and those among them with a usable outcome.
    shifted : bool
        Whether the samples have moved from the training data, so that only their order is scored.
    predictions : DataFrame
        The table of `Model.predictions`, with the observed outcome and ``scored``.
    notes : list of str
        What a reader should know about these numbers.

    Examples
    --------
    >>> from genejury import SignatureClassifier, export_model, load_demo
    >>> cohort = load_demo()
    >>> model = export_model(SignatureClassifier(5).fit(cohort.X[::2], cohort.y[::2]))
    >>> validate(model, cohort.X[1::2], cohort.y[1::2]).classes
    {'ALL': 13, 'AML': 6}
    """

    metric: str
    n_samples: int
    n_scored: int
    shifted: bool
    performance: TestPerformance
    predictions: pd.DataFrame = field(repr=False)
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Give all but the table of predictions in JSON's own types.

        Returns
        -------
        dict
            The content of the summary file that ``genejury predict`` writes.
        """
        names = "n_samples", "n_scored", "metric", "shifted"
        content = {name: getattr(self, name) for name in names}
        for part in fields(self.performance):
            value = getattr(self.performance, part.name)
            if isinstance(value, pd.DataFrame):
                value = value.to_dict(part.metadata.get("orient", "records"))
            content[part.name] = _as_dicts(value)
        for name in "score", "score_interval", "pooled_score":
            content[name.replace("score", self.metric)] = content[name]
        del content["observed"], content["scored"]
        return plain(content | {"notes": self.notes})


def _as_dicts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_dicts(part) for key, part in value.items()}
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value


def validate(
    model: Model,
    cohort: Any,
    y: Any = None,
    *,
    groups: Any = None,
    batch: Any = None,
    fill_absent: bool = False,
    allow_shift: bool = False,
) -> Validation:
    """Score a saved model on new samples whose outcome is known.

    Parameters
    ----------
    model : Model
        From `load_model`, `export_model` or `discover`.
    cohort : Cohort, DataFrame or path
        The new samples. A Cohort supplies `y`, `groups` and `batch` if it has them.
    y : array-like, default=None
        Each sample's outcome.
    groups : array-like, default=None
        Each sample's patient, say. A group counts as one observation in the intervals.
    batch : array-like, default=None
        Each sample's batch. Samples are then compared within batches.
    fill_absent, allow_shift : bool, default=False
        As in `Model.predictions`.

    Returns
    -------
    Validation
        The scores and the predictions.

    Examples
    --------
    >>> from genejury import SignatureClassifier, export_model, load_demo
    >>> cohort = load_demo()
    >>> model = export_model(SignatureClassifier(5).fit(cohort.X[::2], cohort.y[::2]))
    >>> validate(model, cohort.X[1::2], cohort.y[1::2]).score > 0.8
    True
    """
    if not isinstance(model, Model):
        raise InputError(
            f"The model must be a Model, not a {type(model).__name__}. Give the `model` of a "
            "result of discover, load_model(path) or export_model(estimator)."
        )
    cohort = cohort_for(model, cohort)
    if model.always_adapts:
        from genejury.preprocess.adapt import adapt_model

        model = adapt_model(model, cohort)
    for name, column in ("groups", groups), ("batch", batch):
        if column is not None:
            column = pd.Series(checks.as_column(column, cohort.X, name), cohort.X.index, name=name)
            cohort = replace(cohort, **{name: column})
    # This comes first, since a batch that is only found must not change a prediction.
    predictions = model.predictions(cohort, fill_absent=fill_absent, allow_shift=allow_shift)
    ready = ready_to_score(model, cohort) if y is None else cohort
    y = checks.as_column(ready.y if y is None else y, cohort.X, "y")
    design = (None if own is None else own.to_numpy() for own in (ready.groups, ready.batch))
    found = score_predictions(predictions, y, *design)
    return replace(found, notes=[*ready.notes[len(cohort.notes) :], *found.notes])


def score_predictions(
    predictions: Predictions, y: Labels, groups: Labels | None = None, batch: Labels | None = None
) -> Validation:
    """Set predictions against one outcome, group and batch for each sample."""
    shifted, measured = predictions.refusal is not None, ~predictions.marks["unmeasured"]
    design = (None if names is None else checks.codes_of_names(names) for names in (groups, batch))
    test = TestSamples(predictions.outputs, measured, shifted, *design)
    found = predictions.model.readout.validate(y, test)
    table = predictions.table.assign(**found.observed, scored=found.scored)
    notes = predictions.notes + found.notes
    return Validation(found.metric, len(y), int(found.scored.sum()), shifted, found, table, notes)

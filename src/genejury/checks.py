"""Turn what a caller passes as X, y, groups or counts into arrays, or say what is wrong."""

from collections import Counter
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, listed
from genejury.parallel.blocks import blocks

MAX_TOTAL_COUNT = 1_000_000
SURVIVAL_RECORD = np.dtype([("event", bool), ("time", np.float64)])
_LARGEST_VALUE = 1e100  # sums of squares must not overflow
_CELLS_PER_STEP = 1 << 20
_FEW_CLASSES = 10


def gene_names(X: Any) -> Labels | None:
    """The column names of a frame as text, unless they merely number the columns."""
    if not hasattr(X, "columns"):
        return None
    names = np.asarray(X.columns, dtype=object)
    if pd.api.types.infer_dtype(names, skipna=False) != "string":
        names = np.array([str(name) for name in names], dtype=object)  # Entrez numbers, say
        if all(name == str(column) for column, name in enumerate(names)):
            return None
    if len(set(names.tolist())) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise InputError(
            f"X has more than one column named {listed(repeated)}. "
            "Give each gene a name of its own, as genejury.read does."
        )
    return names


def sample_names(X: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(np.shape(X)[0])


def unmasked(X: Any) -> Any:
    """NumPy would read the values under a mask as if they were there."""
    return np.where(np.ma.getmaskarray(X), np.nan, X) if np.ma.isMaskedArray(X) else X


def as_values(X: Any) -> Floats:
    """Samples x genes as C-ordered float32 or float64, copied only if need be."""
    if hasattr(X, "toarray"):
        raise InputError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    try:
        values = np.asarray(X.to_numpy() if hasattr(X, "to_numpy") else unmasked(X))
        if values.dtype == object:
            values = np.where(pd.isna(values), np.nan, values)
        if values.dtype.kind in "cmM":
            raise TypeError(f"its values are of type {values.dtype}")
        dtype = np.float32 if values.dtype == np.float32 else np.float64
        values = np.asarray(values, dtype=dtype, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(_not_numbers(X, error)) from error
    if values.ndim != 2 or values.size == 0:
        raise InputError(
            f"X has shape {values.shape}. Give a table with a row for each sample and a column "
            "for each gene, and at least one of each."
        )
    return values


def _not_numbers(X: Any, error: Exception) -> str:
    if isinstance(X, pd.DataFrame) and len(text := X.select_dtypes(exclude="number").columns):
        return f"X has columns that are not numbers: {listed(text)}. Leave them out of X."
    return f"X must be a table of real numbers, with NaN for a missing value ({error})."


def refuse_infinite(values: Floats, X: Any) -> None:
    """`X` is where `values` came from, and names the place."""
    for rows in blocks(len(values), _CELLS_PER_STEP // values.shape[1]):
        infinite = np.isinf(values[rows])
        if infinite.any():
            row, column = np.argwhere(infinite)[0]
            sample = sample_names(X)[rows.start + row]
            gene = X.columns[int(column)] if hasattr(X, "columns") else column
            raise InputError(
                f"X has infinite values, the first for sample '{sample}' "
                f"and gene '{gene}'. Replace them with NaN, or if they come from log(0), add a "
                "constant before taking the log."
            )


def check_same_samples(X: Any, column: Any, what: str) -> None:
    """Refuse a pandas column whose index says that it lists other samples than `X` does."""
    if not (isinstance(X, pd.DataFrame) and isinstance(column, pd.Series | pd.DataFrame)):
        return
    if len(X) != len(column) or X.index.equals(column.index):
        return
    pairs = enumerate(zip(X.index, column.index, strict=True))
    row = next((row for row, (ours, theirs) in pairs if ours != theirs), 0)
    raise InputError(
        f"The indexes of X and {what} disagree: row {row} is '{X.index[row]}' in X but "
        f"'{column.index[row]}' in {what}. Pass {what}.loc[X.index] to match samples by name, "
        f"or {what}.to_numpy() if the order is already right."
    )


def as_column(column: Any, X: Any, what: str) -> Labels:
    """One value for each sample of `X`."""
    if column is None:
        raise InputError(f"{what} is missing. Give one value for each sample.")
    check_same_samples(X, column, what)
    values = as_labels(column)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    n_samples = np.shape(X)[0]
    if what == "y" and values.ndim == 2 and len(values) == n_samples:
        raise InputError(
            f"X has {n_samples:,} samples, and y has shape {values.shape}. Give one value for each "
            "sample or, for survival, a data frame with only the columns event and time."
        )
    if values.shape != (n_samples,):
        found = f"{len(values):,} values" if values.ndim == 1 else f"shape {values.shape}"
        raise InputError(
            f"X has {n_samples:,} samples (rows) but {what} has {found}: their lengths must be "
            "equal. Give one value for each sample, and transpose X if its genes are in rows."
        )
    return values


def as_labels(labels: Any) -> Labels:
    if {str(name).casefold() for name in getattr(labels, "columns", ())} == {"event", "time"}:
        columns = [np.asarray(labels[name]) for name in labels.columns]
        fields = [(name, own.dtype) for name, own in zip(labels.columns, columns, strict=True)]
        return np.asarray(np.rec.fromarrays(columns, dtype=fields))
    values = np.asarray(labels)
    # NumPy would turn a NaN in a list of strings into the class "nan".
    if isinstance(labels, list | tuple) and values.dtype.kind == "U":
        as_given = np.asarray(labels, dtype=object)
        if pd.isna(as_given).any():
            return as_given
    return values


def refuse_missing(values: Labels, what: str, samples: Any = None) -> None:
    if len(missing := np.flatnonzero(pd.isna(values))):
        names = listed(missing if samples is None else samples[missing])
        raise InputError(
            f"{what} is missing for sample {names}. Fill it in, or leave such samples out."
        )


def encode(values: Labels, what: str, samples: Any = None) -> tuple[Labels, Ints]:
    """The sorted distinct values, and each value's place among them."""
    refuse_missing(values, what, samples)
    try:
        distinct, codes = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise InputError(f"{what} mixes text and numbers. Make all its values text.") from error
    if distinct.dtype == object and isinstance(distinct[0], Real | np.bool_):
        distinct = np.array(distinct.tolist())  # scikit-learn takes objects to be text
    return distinct, codes.astype(np.int32)


def encode_classes(y: Labels, samples: Any = None) -> tuple[Labels, Ints]:
    classes, labels = encode(y, "The label y", samples)
    if len(classes) < 2:
        raise InputError(
            f"The labels hold only one class, {listed(classes)}. "
            "At least two classes are needed: check the label column."
        )
    remedy = "Check the labels, cut a measurement into classes, or give true classes as text."
    check_classes(classes, len(y), "The label y", remedy)
    return classes, labels


def are_classes(distinct: Labels, n_samples: int) -> bool:
    """The one rule for whether the `distinct` values of a label are classes.

    Up to 10 values are (4 if any is a fraction). More need two samples each on average, and
    more than 10 numbers must be codes: 0 or 1, 2, 3 and so on.
    """
    count = len(distinct)
    is_rare = count > (4 if has_fractions(distinct) else _FEW_CLASSES) and 2 * count > n_samples
    is_measured = distinct.dtype.kind in "iuf" and not np.isin(distinct, range(count + 1)).all()
    return not (is_rare or (is_measured and count > _FEW_CLASSES))


def check_classes(distinct: Labels, n_samples: int, what: str, remedy: str) -> None:
    if not are_classes(distinct, n_samples):
        raise InputError(
            f"{what} has {len(distinct):,} different values in {n_samples:,} samples, so it looks "
            f"like a continuous measurement or sample names, not classes. {remedy}"
        )


def has_fractions(classes: Labels) -> bool:
    return classes.dtype.kind == "f" and bool((classes != np.floor(classes)).any())


def as_numbers(y: Labels, samples: Any = None) -> Floats:
    """A continuous outcome as float64, with NaN where it is missing."""
    if y.dtype.names:
        raise InputError("y holds events and times. Use a survival model, or give one number each.")
    numbers = _floats(y)
    is_bad = (np.isnan(numbers) & ~pd.isna(y)) | (np.abs(numbers) > _LARGEST_VALUE)
    if is_bad.any() or y.dtype.kind in "mMc":
        row = int(is_bad.argmax())
        raise InputError(
            f"A continuous outcome must be finite numbers, but sample "
            f"{listed([row if samples is None else samples[row]])} has {str(y[row])!r}. Mend it, "
            "or treat the outcome as classes."
        )
    return numbers


def as_records(y: Labels, samples: Any = None) -> Labels:
    """Records of `event` and `time`, with a time of NaN where either is missing.

    Fields with those names may come in either order. Otherwise the event comes first, as in
    scikit-survival.
    """
    names = y.dtype.names or ()
    if len(names) != 2:
        raise InputError(
            "A survival outcome must be a structured array of (event, time), as scikit-survival "
            "takes it, or a data frame with the columns event and time."
        )
    if str(names[0]).casefold() == "time" or str(names[1]).casefold() == "event":
        names = names[::-1]
    if dated := [name for name in names if y.dtype[name].kind in "mM"]:
        raise InputError(
            f"{dated[0]!r} holds dates or durations. Give times as plain numbers in one unit, "
            "such as (end - start).dt.days."
        )
    event, time = (_floats(y[name]) for name in names)
    faults = {
        names[0]: (
            (event != 0) & (event != 1),
            "The event must be true or 1 if it occurred, else false or 0",
        ),
        names[1]: ((time < 0) | ~np.isfinite(time), "A time must be a finite number, 0 or more"),
    }
    for name, (is_bad, rule) in faults.items():
        for row in np.flatnonzero(is_bad & ~pd.isna(y[name]))[:1]:
            raise InputError(
                f"{rule}, but sample {listed([row if samples is None else samples[row]])} has "
                f"{str(y[name][row])!r} in {name!r}. Mend it, and give the event before the time."
            )
    records = np.empty(len(y), SURVIVAL_RECORD)
    records["event"], records["time"] = event == 1, np.where(np.isnan(event), np.nan, time)
    return records


def _floats(values: Labels) -> Floats:
    """NaN for whatever is not a number."""
    return pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, na_value=np.nan)


def as_counts(counts: Any, n_samples: int) -> Ints:
    """(samples,) or (resamples, samples) of whole numbers."""
    values = np.asarray(counts)
    if values.ndim not in (1, 2) or values.shape[-1] != n_samples or values.size == 0:
        raise InputError(
            f"counts has shape {values.shape}, but X has {n_samples:,} samples. "
            f"Give an array of shape (resamples, {n_samples})."
        )
    if values.dtype.kind not in "biuf" or not np.all((values >= 0) & (values == np.floor(values))):
        raise InputError(
            "counts must be whole numbers, 0 or more: how often each sample is in each resample."
        )
    totals = np.atleast_1d(values.sum(axis=-1, dtype=float))
    for row in np.flatnonzero((totals == 0) | (totals > MAX_TOTAL_COUNT))[:1]:
        raise InputError(
            f"The counts of resample {row} add up to {totals[row]:,.0f}. "
            f"Each resample must hold from 1 to {MAX_TOTAL_COUNT:,} samples."
        )
    return values.astype(np.int32)


def codes_of_names(names: Any) -> Ints:
    """Number the distinct names. Each sample with no name gets a number of its own."""
    codes = pd.factorize(names)[0]
    alone = codes < 0
    return np.where(alone, codes.max() + np.cumsum(alone), codes).astype(np.int32)

"""How well numbers are predicted, for stacks of predictions. The last axis is the samples."""

import numpy as np

from genejury.arrays import Floats, Ints, mean_of_defined
from genejury.metrics.confidence import LEVEL
from genejury.metrics.ranks import counted_ranks

_WIDEST = 10.0  # on the log scale; such an interval says nothing


def centred(values: Floats, batch: Ints | None) -> Floats:
    """Each value less the mean of its batch, or of all."""
    if batch is None:
        return values - values.mean(axis=-1, keepdims=True)
    _, first, batch = np.unique(batch, return_index=True, return_inverse=True)
    values = values - values[..., first[batch]]  # so that equal values give exactly 0
    members = np.eye(len(first))[batch]
    return values - (values @ members / members.sum(axis=0))[..., batch]


def errors_within(errors: Floats, batch: Ints | None) -> Floats:
    """Errors without their batch's mean, scaled up for the degree of freedom that this costs.

    A sample that is alone in its batch gets NaN.
    """
    if batch is None:
        return errors
    sizes = np.bincount(batch)[batch]
    return centred(errors, batch) * np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan))


def typical_errors(errors: Floats) -> tuple[float, float]:
    """The root mean square and the mean size of the errors that are not NaN."""
    return mean_of_defined(errors**2) ** 0.5, mean_of_defined(np.abs(errors))


def squared_errors(
    observed: Floats, predicted: Floats, mean: Floats | float, batch: Ints | None
) -> Floats:
    """(2, ..., samples) squared errors: of the predictions, and of predicting the training `mean`.

    With `batch`, both leave out each batch's mean error, so knowing the batch earns nothing.
    """
    errors = np.array([observed - predicted, observed - mean])
    return (errors if batch is None else centred(errors, batch)) ** 2


def correlations(a: Floats, b: Floats, batch: Ints | None) -> tuple[Floats, Floats]:
    """Pearson's r within batches, and its degrees of freedom.

    Where `a` does not vary, r is NaN and has none. Where only `b` does not, r is 0.
    """
    a, b = centred(a, batch), centred(b, batch)
    of_a, of_b = np.linalg.norm(a, axis=-1), np.linalg.norm(b, axis=-1)
    r = (a * b).sum(axis=-1) / np.where(of_a > 0, of_a * np.maximum(of_b, 1e-150), np.nan)
    return r, (of_a > 0) * (a.shape[-1] - (1.0 if batch is None else len(np.unique(batch))))


def rank_correlations(a: Floats | Ints, b: Floats, batch: Ints | None) -> tuple[Floats, Floats]:
    """Spearman's form of `correlations`."""
    everyone = np.ones(a.shape, dtype=bool)
    return correlations(counted_ranks(a, everyone), counted_ranks(b, everyone), batch)


def log_ratio_error(squares: Floats, units: Ints) -> tuple[float, int]:
    """The jackknife standard error of log(1 - R squared), and the number of units behind it.

    `squares` are `squared_errors`, and the samples of a unit are left out together. The error is
    infinite where a single unit holds all that there is to explain.
    """
    sums = np.array([np.bincount(units, own) for own in squares])
    sums = sums[:, sums.any(axis=0)]
    left, total = np.maximum(sums.sum(axis=1, keepdims=True) - sums, 0)
    if len(total) < 2 or not total.all():
        return np.inf, len(total)
    # The log comes after the jackknife, or leaving out a lone large error would blow it up.
    ratios = left / total / max(sums[0].sum() / sums[1].sum(), 1e-300)
    return float(ratios.std() * np.sqrt(len(total) - 1)), len(total)


def r2_limits(r2: float, error: float, n_units: int) -> tuple[float, float]:
    """95% limits for R squared from the `error` of log(1 - R squared), by Student's t."""
    from scipy.special import stdtrit

    reach = stdtrit(max(n_units - 1, 1), 1 - LEVEL / 2) * error
    if reach > _WIDEST:
        return -np.inf, 1.0
    return float(1 - (1 - r2) * np.exp(reach)), float(1 - (1 - r2) * np.exp(-reach))


def r2_interval(r2: float, error: float, n_units: int, instability: float) -> tuple[float, float]:
    """`r2_limits` for the final model, from the cross-validated `r2` of its recipe.

    The allowances were set by simulation, and benchmarks/continuous_interval.py checks them.
    """
    # Each sample both tests and trains. And where every fold predicts little but the mean, the
    # error is near 0, although the final model may still have followed noise.
    low, high = r2_limits(r2, np.hypot(2**0.5 * error, 1 / max(n_units, 1)), n_units)
    # An unstable recipe is still learning, and the final model has more samples than a fold's.
    return low, 1 - (1 - high) ** (1 + 1.2 * instability) if high > 0 else high

"""Take from predictions what their batch explains, beyond their class."""

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints


def batch_by_class(labels: Ints, batch: Ints) -> Ints:
    """(batches, classes) counts."""
    counts = np.zeros((batch.max() + 1, labels.max() + 1), dtype=int)
    np.add.at(counts, (batch, labels), 1)
    return counts


def without_batch(predicted: Floats, labels: Ints, batch: Ints) -> Floats | None:
    """(samples, columns) as if every sample were from the average batch.

    Each column is fitted by least squares on class and batch, and loses the batch's part. For two
    classes the difference that remains is Mantel and Haenszel's. None if shared batches do not
    link all the classes.
    """
    labels, batch = (np.unique(codes, return_inverse=True)[1] for codes in (labels, batch))
    in_class, in_batch = np.eye(labels.max() + 1)[labels], np.eye(batch.max() + 1)[batch]
    averaging = (in_batch / in_batch.sum(axis=0)).T
    within = (in_class - (averaging @ in_class)[batch])[:, 1:]
    if not within.size or np.linalg.matrix_rank(within, tol=1e-8) < within.shape[1]:
        return None
    rest = predicted - in_class[:, 1:] @ np.linalg.lstsq(within, predicted)[0]
    return predicted - (averaging @ rest)[batch] + rest.mean(axis=0)


def matched_rows(labels: Ints, batch: Ints) -> Ints:
    """From each batch, its first rows of every class, as many as its rarest class has."""
    rarest = batch_by_class(labels, batch)[:, np.unique(labels)].min(axis=1)
    earlier = pd.Series(labels).groupby([batch, labels]).cumcount().to_numpy()
    return np.flatnonzero(earlier < rarest[batch])

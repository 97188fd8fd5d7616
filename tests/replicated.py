"""Simulated studies in which samples are measured more than once."""

import numpy as np


def replicated(
    seed=0,
    patients=30,
    times=3,
    genes=600,
    noise=0.3,
    form="logs",
    classes=2,
    signal=0.0,
    batches=1,
    batch_effect=0.0,
    gaps=0.0,
):
    """Values, and each row's patient and batch. Effects are in biological standard deviations.

    `times` is a number or one for each patient. Each measurement falls in a batch by chance.
    """
    rng = np.random.default_rng(seed)
    biology = rng.normal(size=(patients, genes))
    biology += signal * rng.normal(size=(classes, genes))[np.arange(patients) % classes]
    patient = rng.permutation(np.repeat(np.arange(patients), times))
    batch = rng.permutation(len(patient)) % batches
    values = biology[patient] + noise * rng.normal(size=(len(patient), genes))
    values += batch_effect * rng.normal(size=(batches, genes))[batch]
    if form == "codes":
        values = np.digitize(values, [-0.5, 1]).astype(float)
    elif form == "mutations":
        values = (values > 2.4).astype(float)
    else:
        depth = rng.uniform(-0.7, 0.7, (len(patient), 1))
        values = 0.4 * values + rng.normal(5, 2, genes) + depth
        values = values if form == "logs" else np.exp(values)
        values = rng.poisson(values).astype(float) if form == "counts" else values
    values[rng.random(values.shape) < gaps] = np.nan
    return values, patient, batch


def sets_of(codes):
    """The rows of each code that occurs more than once, as `find_duplicates` orders them."""
    sets = [np.flatnonzero(codes == code).tolist() for code in np.unique(codes)]
    return sorted(rows for rows in sets if len(rows) > 1)

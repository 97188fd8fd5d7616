"""Studies in which the truth is known, made from real matrices or from normal noise.

A study draws its samples and genes at random from a real matrix and gives them new labels, so it
keeps that matrix's correlation, skew and gaps, and has no signal but what is planted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import genejury as gj
from benchmarks.public_data import load_set

N_SAMPLES, N_GENES, N_PLANTED = 60, 1000, 10
SOURCES = {
    "counts": ("rnaseq_pickrell", "platelets_best"),
    "intensities": ("proteomics_alzheimer", "colon", "prostate_tumour/yu"),
    "logs": ("asthma_pandey", "covid_olink", "lung_beer", "autism_luo", "breast", "dlbcl_nih"),
}


@dataclass
class Maker:
    """`data` is the folder of real matrices; without one, they are log-normal noise."""

    data: Path | None
    seed: int
    effect: float
    n: int = N_SAMPLES
    n_genes: int = N_GENES

    def __post_init__(self):
        self.rng = np.random.default_rng([self.seed, self.n, 13])

    def matrix(self, kind):
        if self.data is None:
            logs = self.rng.normal(5, 2, self.n_genes)
            logs = logs + self.rng.normal(0, 0.6, (self.n, self.n_genes))
            values = {"logs": logs + 4, "intensities": 2**logs, "counts": self.rng.poisson(2**logs)}
            return values[kind].astype(float)
        X = load_set(self.data, SOURCES[kind][self.seed % len(SOURCES[kind])])[0]
        rows, genes = (self.rng.permutation(length) for length in X.shape)
        return X[np.ix_(rows[: self.n], genes[: self.n_genes])].astype(float)

    def planted(self, X, y, kind):
        """Raise ten genes of the brightest quarter by `effect` standard deviations in class 1."""
        logs = X if kind == "logs" else np.log(X + (kind == "counts"))
        level = np.where(np.isnan(logs).any(axis=0), -np.inf, np.nan_to_num(logs).mean(axis=0))
        genes = self.rng.choice(np.argsort(level)[-len(level) // 4 :], N_PLANTED, replace=False)
        order = np.r_[genes, np.setdiff1d(np.arange(X.shape[1]), genes)]
        X, logs = X[:, order], logs[:, order]
        own = logs[:, :N_PLANTED]
        if kind != "logs":  # the spread that normalising leaves
            own = own - np.nanmedian(logs[:, np.argsort(level[order])[-100:]], axis=1)[:, None]
        step = np.outer(y == 1, self.effect * own.std(axis=0))
        X[:, :N_PLANTED] = (
            logs[:, :N_PLANTED] + step if kind == "logs" else X[:, :N_PLANTED] * np.exp(step)
        )
        return X.round() if kind == "counts" else X

    def plain(self, kind, sizes=None):
        sizes = sizes or (self.n // 2, self.n - self.n // 2)
        y = np.repeat(np.arange(len(sizes)), sizes)
        return self.planted(self.matrix(kind)[: len(y)], y, kind), y

    def any_kind(self, sizes=None):
        return self.plain(("counts", "intensities", "logs", "logs", "counts")[self.seed % 5], sizes)

    def patients(self, each, own_share=0.5, paired=False):
        """A sample is its patient's profile, plus a real sample's departure from the mean."""
        X, patient = self.matrix("logs"), np.arange(self.n) // each
        mean = np.nan_to_num(X).sum(axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        # Each sample's departure has its genes turned at random, or it would be another's twin.
        own = (X - mean) * self.rng.choice([-1, 1], X.shape)
        X = mean + (1 - own_share) ** 0.5 * (X - mean)[patient] + own_share**0.5 * own
        y = np.arange(self.n) % 2 if paired else patient % 2
        return self.planted(X, y, "logs"), y, patient

    def batches(self):
        """80% of the cases and 20% of the controls are in the second batch."""
        y = np.arange(self.n) % 2
        X, batch = (
            self.planted(self.matrix("logs"), y, "logs"),
            np.where(np.arange(self.n) < 0.8 * self.n, y, 1 - y),
        )
        spread = np.nanmedian(np.abs(X[::2] - X[1::2]))
        return X + np.outer(batch, spread * self.rng.normal(size=X.shape[1])), y, batch

    def thinned(self, share):
        X, y = self.plain("counts")
        return self.rng.binomial(X.astype(int), np.where(y, share, 1)[:, None]).astype(float), y

    def dimmed(self, softness=None):
        """Half as bright; with a `softness` in log2, against a limit at the faintest 30%."""
        X, y = self.plain("intensities")
        limit, X = np.nanquantile(X, 0.3), X * np.where(y, 0.5, 1)[:, None]
        if softness is not None:
            X[np.log2(X / limit) + softness * self.rng.logistic(size=X.shape) < 0] = np.nan
        return X, y


def cohort(X, y, *, names=None, groups=None, batch=None, **columns):
    samples = pd.Index(names or [f"S{row}" for row in range(len(y))])
    genes = pd.Index([f"g{column}" for column in range(X.shape[1])])
    y, groups, batch = (c if c is None else pd.Series(c, samples) for c in (y, groups, batch))
    tables = pd.DataFrame(columns, samples), pd.DataFrame(index=genes)
    return gj.Cohort(pd.DataFrame(X, samples, genes), y, *tables, groups, batch)


def _with(role, made):
    X, y, column = made
    return cohort(X, y, **{role: column})


def _named(made):
    X, y, patient = made
    return cohort(X, y, names=[f"K{own}_{row}" for row, own in enumerate(patient)])


def _transformed(change, made):
    return cohort(change(made[0]), made[1])


def _floored(make):
    X, y = make.dimmed()
    return cohort(np.maximum(X, np.nanquantile(X, 0.5)), y)


def _tpm(make):
    X, y = make.thinned(0.1)
    X /= make.rng.lognormal(0, 0.7, X.shape[1])
    return cohort(1e6 * X / X.sum(axis=1, keepdims=True), y)


DESIGNS: dict[str, Callable[[Maker], gj.Cohort]] = {
    "independent samples": lambda make: cohort(*make.any_kind()),
    "three samples a patient, declared": lambda make: _with("groups", make.patients(3)),
    "pairs, declared": lambda make: _with("groups", make.patients(2, paired=True)),
    "batch, declared": lambda make: _with("batch", make.batches()),
    "undeclared replicates": lambda make: cohort(*make.patients(2, own_share=0.02)[:2]),
    "patient column, undeclared": lambda make: _with("patient_id", make.patients(3)),
    "patient column with another name": lambda make: _with("origin", make.patients(3)),
    "patients in the sample names": lambda make: _named(make.patients(3)),
    "patients named nowhere": lambda make: cohort(*make.patients(3)[:2]),
    "batch column, undeclared": lambda make: _with("plate", make.batches()),
    "log2 intensities, half the intensity": lambda make: _transformed(np.log2, make.dimmed()),
    "log2(counts + 1), half as deep": lambda make: _transformed(
        lambda X: np.log2(X + 1), make.thinned(0.5)
    ),
    "counts, a tenth as deep": lambda make: cohort(*make.thinned(0.1)),
    "TPM, a tenth as deep": _tpm,
    "half the intensity, raised to a floor": _floored,
    "half the intensity, sharp detection limit": lambda make: cohort(*make.dimmed(0)),
    "half the intensity, gradual detection limit": lambda make: cohort(*make.dimmed(0.5)),
}

CLASS_SIZES = {
    "5 against 55": (55, 5),
    "3 against 30": (30, 3),
    "15 against 45": (45, 15),
    "10 classes of 6": (6,) * 10,
    "3 classes of 4": (4,) * 3,
    "5 against 5": (5, 5),
    "10 against 10": (10, 10),
    "30 against 30": (30, 30),
}

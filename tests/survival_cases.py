"""The table that R's survival package was run on, and seeded tables full of ties."""

import numpy as np
import pandas as pd
from reference import reference_json, reference_table

GOLDEN = reference_json("survival.json")
CLUSTERED = reference_json("survival_clusters.json")
TABLE = reference_table("survival_table.csv")
TIME, EVENT = TABLE["time"].to_numpy(float), TABLE["event"].to_numpy(bool)
STRATA, RISK = TABLE["stratum"].to_numpy(str), TABLE["risk"].to_numpy()
PATIENTS = np.arange(len(TABLE)) // 3
GENES = TABLE[[f"g{number}" for number in range(1, 7)]].to_numpy(float)


def assert_close(found, expected):
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-8, atol=1e-11)


def tied_stack(seed, stack=6, n=40):
    """Times from 0, events, counts and strata, each (stack, n)."""
    rng, shape = np.random.default_rng(seed), (stack, n)
    time = rng.integers(0, rng.choice([3, 10, 1000]), shape).astype(float)
    return time, rng.random(shape) < 0.6, rng.poisson(1, shape), rng.integers(0, 3, shape)


def spoilt(time, event, counts, strata):
    """The same stack with nonsense in every uncounted row."""
    out = counts == 0
    return np.where(out, np.nan, time), event ^ out, counts, np.where(out, -7, strata)


def records(event, time):
    return np.asarray(np.rec.fromarrays([event, time], names="event,time"))


def simulated(kind, n_samples, n_genes, seed=0):
    """Normal genes, of which the first two drive a rounded outcome of this `kind`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_genes))
    signal = X[:, 0] - X[:, 1]
    if kind == "continuous":
        return X, (5 + signal + rng.normal(size=n_samples)).round(1)
    death, censoring = rng.exponential(10 * np.exp(-signal)), rng.exponential(25, n_samples)
    return X, records(death <= censoring, np.ceil(np.minimum(death, censoring)))


def study(n=80, effect=1.0, seed=0):
    """30 genes, of which the first two raise the hazard, and times without ties."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(8, 1, (n, 30))).add_prefix("G").add_prefix("s", axis=0)
    death, end = rng.exponential(10 * np.exp(effect * (16 - X["G0"] - X["G1"]))), rng.random(n) * 40
    return X, pd.DataFrame({"event": death <= end, "time": np.minimum(death, end)}, X.index)

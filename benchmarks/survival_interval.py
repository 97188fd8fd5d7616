"""Do the intervals for the C-index, and for the AUC at a horizon, hold? The truth is simulated.

    python -m benchmarks.survival_interval DATA [--sets N] [--seed S]

The studies are those of continuous_interval, whose outcome is taken as the log of a survival time.
The true scores are those of the final model on 3,000 new samples, censored in the same way.
"""

import numpy as np

from benchmarks.continuous_interval import judged, run, simulate
from genejury.metrics.concordance import concordance
from genejury.metrics.horizon import horizon_auc

FOLLOW_UP = {"light": 8.0, "heavy": 1.35}  # the longest; about 20% and 70% are censored


def study(seed, data, n, signal, censoring):
    """The cross-validation, as `discover` does it, and the final model on new samples."""
    X, log_time = simulate(data, seed, n, signal, "normal")
    end = np.random.default_rng(seed).uniform(0, FOLLOW_UP[censoring], len(X))
    death = np.exp(log_time)
    y = np.rec.fromarrays([death <= end, np.minimum(death, end)], names="event,time")
    found, model = judged(X, y, n, seed)
    return found, (y["time"][n:], y["event"][n:], model.predict(X[n:]))


def intervals_and_truth(seed, *setting):
    found, new = study(seed, *setting)
    middle = found.horizons.iloc[len(found.horizons) // 2]
    auc = middle["auc_low"] <= horizon_auc(*new, middle["time"]) <= middle["auc_high"]
    censored = 1 - new[1].mean()
    return found.score, *found.score_interval, concordance(*new).c, auc, censored


if __name__ == "__main__":
    run(__doc__, intervals_and_truth, FOLLOW_UP, ["AUC at the middle horizon covered", "censored"])

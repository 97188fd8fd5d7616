"""Made-up sequencing counts, and models that are fitted on them once for all tests."""

from functools import cache

import numpy as np
import pandas as pd

import genejury as gj
from genejury.estimators.prepared import PreparedClassifier

CLASSES = np.array(["healthy", "tumour", "polyp"], dtype=object)


def counts(n_samples=40, seed=0, *, n_genes=120, n_classes=2, gaps=0.0):
    """Samples of one population whatever the seed. Each class but the first raises 4 genes."""
    level = np.random.default_rng(99).lognormal(5.5, 1.3, n_genes)
    rng = np.random.default_rng(seed)
    labels = np.arange(n_samples) % n_classes
    mean = (
        level * rng.lognormal(0, 0.3, (n_samples, n_genes)) * rng.uniform(0.7, 1.4, (n_samples, 1))
    )
    mean *= np.where(np.arange(n_genes) // 4 + 1 == labels[:, None], 2.2, 1)
    values = np.where(rng.random(mean.shape) < gaps, np.nan, rng.poisson(mean))
    samples = [f"patient-{seed}-{number}" for number in range(n_samples)]
    X = pd.DataFrame(values, samples, [f"Gene{number}" for number in range(n_genes)])
    return X, pd.Series(CLASSES[labels], X.index)


ESTIMATORS = {
    "recipe": lambda: gj.SignatureClassifier(8),
    "panel": lambda: gj.SignatureClassifier(10, panel=True),
    "totals": lambda: gj.SignatureClassifier(8, normalise="total", impute="low"),
    "medians": lambda: gj.SignatureClassifier(8, normalise="median"),
    "knn": lambda: gj.SelectClassifier("anova", 8, "knn"),
    "logistic": lambda: gj.SelectClassifier("anova", 8, "logistic"),
    "svm": lambda: gj.SelectClassifier("anova", 8, "svm"),
    "bagging": lambda: gj.SelectBaggingClassifier("anova", 5, "svm", 3),
    "boosting": lambda: gj.SelectBoostingClassifier("anova", 2, "logistic", 4),
    "hard boosting": lambda: gj.SelectBoostingClassifier("anova", 1, "knn", 4, vote="hard"),
    "prepared": lambda: PreparedClassifier(gj.SelectBaggingClassifier("anova", 5, "knn", 3)),
}


@cache
def fitted(name, n_classes=2, gaps=0.0):
    estimator = ESTIMATORS[name]().set_params(random_state=0)
    return estimator.fit(*counts(n_classes=n_classes, gaps=gaps))


@cache
def exported(name="recipe", n_classes=2, gaps=0.0):
    return gj.export_model(fitted(name, n_classes, gaps), counts(n_classes=n_classes, gaps=gaps)[0])


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)

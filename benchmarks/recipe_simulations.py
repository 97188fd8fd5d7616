"""Simulated studies that favour different signatures. Effects are in standard deviations."""

import numpy as np

N_GENES, N_TEST, MODULE = 3000, 400, 30


def modules(rng, X, correlation):
    shared = rng.normal(size=(len(X), N_GENES // MODULE)).repeat(MODULE, axis=1)
    return X * np.sqrt(1 - correlation) + shared * np.sqrt(correlation)


def shifted(X, y, genes, effect):
    X[:, genes] += effect * y[:, None]
    return X, y


def two_genes(rng, X, y):
    return shifted(X, y, slice(2), 1.5)


def sparse(rng, X, y):
    return shifted(X, y, slice(6), 1.0)


def diffuse(rng, X, y):
    return shifted(X, y, slice(300), rng.normal(0, 0.35, 300))


def correlated(rng, X, y):
    """One module that moves as a whole, and four genes from other modules."""
    X, y = shifted(modules(rng, X, 0.7), y, slice(MODULE), 1.3)
    return shifted(X, y, slice(100, 220, MODULE), 1.0)


def confounded(rng, X, y):
    """Five factors unrelated to the class make up half of every gene's variance."""
    X += rng.normal(size=(len(X), 5)) @ rng.normal(0, 0.45, (5, N_GENES))
    return shifted(X / np.sqrt(2), y, slice(10), 0.8)


def factor(rng, X, y):
    """The class moves one of five factors, each of which reaches 30% of the genes."""
    scores, y = shifted(rng.normal(size=(len(X), 5)), y, slice(1), 1.5)
    return X + scores @ (rng.normal(0, 0.7, (5, N_GENES)) * (rng.random((5, N_GENES)) < 0.3)), y


def logistic(rng, X, y):
    """Four genes cause the class, and each has a module of bystanders."""
    X = modules(rng, X, 0.5)
    return X, (1.5 * X[:, : 4 * MODULE : MODULE].sum(axis=1) > rng.logistic(size=len(X))).astype(
        int
    )


def faint(rng, X, y):
    """The signal is in genes that vary half as much as they otherwise would."""
    X, y = shifted(X, y, slice(8), 1.0)
    X[:, :8] /= 2
    return X, y


def outliers(rng, X, y):
    X = rng.standard_t(3, X.shape) / 1.3 + (rng.random(X.shape) < 0.01) * rng.normal(0, 10, X.shape)
    return shifted(X, y, slice(10), 1.0)


def four_classes(rng, X, y):
    y = np.arange(len(X)) % 4
    for label in range(4):
        shifted(X, y == label, slice(5 * label, 5 * label + 5), 1.1)
    return X, y


def counts(rng, X, y):
    """Sequenced at uneven depths."""
    return shifted(X, y, slice(10), rng.choice([-0.9, 0.9], 10))


SCENARIOS = [
    *(two_genes, sparse, diffuse, correlated, confounded, factor),
    *(logistic, faint, outliers, four_classes, counts),
]


def simulate(scenario, seed):
    """X, y, and the training and test rows: 60 or 100 to train on, a half or a third cases."""
    rng = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    n_train = (60, 100)[seed % 2]
    rows = np.arange(n_train + N_TEST)
    y = (rows % (2, 3)[seed // 2 % 2] == 0).astype(int)
    X, y = scenario(rng, rng.normal(size=(len(rows), N_GENES)), y)
    X = X * rng.lognormal(-0.7, 0.4, N_GENES) + rng.normal(6, 2, N_GENES)
    if scenario is counts:
        X = rng.poisson(2**X * rng.lognormal(0, 0.4, (len(rows), 1)))
    return X.astype(np.float32), y, (rows[:n_train], rows[n_train:])

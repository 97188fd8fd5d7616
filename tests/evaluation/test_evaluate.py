"""`evaluate` is a plain loop of fit and predict, and nothing held out reaches a model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import bags, made_up, named
from sklearn import metrics
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import genejury as gj
from genejury.rankers.names import RANKERS
from genejury.rankers.ranking import Ranking
from genejury.resampling.study import as_study

KINDS = [gj.SelectClassifier, gj.SelectBaggingClassifier, gj.SelectBoostingClassifier]
LEARNERS = ["knn", "logistic", "svm"]
FOR_CLASSES = [name for name, entry in RANKERS.items() if "classes" in entry.kinds]
MODELS = [
    *(KINDS[i % 3](ranker, 5, LEARNERS[i // 3 % 3]) for i, ranker in enumerate(FOR_CLASSES)),
    gj.SelectBoostingClassifier(size=4, vote="hard", random_state=5),
    gj.SelectBaggingClassifier("roc", "fisher", n_estimators=3),
    gj.SelectClassifier(gj.EnsembleSelector(n_resamples=2), None, "logistic"),
    gj.SelectClassifier(gj.EnsembleSelector(), 4),
    gj.SelectBaggingClassifier(SelectKBest(), 4, ExtraTreesClassifier(2), n_estimators=2),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda m: " ".join(repr(m).split()))


def seeded(model, seed):
    return clone(model).set_params(random_state=model.random_state or seed)


def shuffled_splits(n_samples):
    orders = [np.random.default_rng(seed).permutation(n_samples) for seed in range(3)]
    return [(order[10:], order[:10]) for order in orders]


@every_model
@pytest.mark.parametrize("design", ["plain", "unsorted", "groups"])
def test_evaluate_is_a_plain_loop(model, design):
    n_classes, gaps = (2, 0) if design == "plain" else (3, 0.05)
    X, y = made_up(42, 20, n_classes, gaps=gaps, shift=1.2)
    groups = np.arange(42)[::-1] % 21 if design == "groups" else None
    cv = shuffled_splits(42) if design == "unsorted" else None
    result = gj.evaluate(model, X, y, folds=3, repeats=1, groups=groups, cv=cv, random_state=7)
    for (train, test), proba, genes in zip(
        cv or result.splits, result.outputs, result.gene_sets, strict=True
    ):
        alone = seeded(model, 7).fit(X[train], y[train], None if groups is None else groups[train])
        assert_array_equal(genes, alone.get_support(indices=True))
        assert_allclose(proba, alone.predict_proba(X[test]), atol=1e-8)


@every_model
def test_a_model_of_counted_rows_is_that_of_the_rows_written_out(model):
    X, y = made_up(36, 20, 3, gaps=0.05)
    counts = bags(1, 36)[0] * (y != 1)
    rows, unseen = np.repeat(np.arange(36), counts), counts == 0
    expected = seeded(model, 7).fit(X[rows], y[rows]).predict_proba(X)
    for poison, labels in [(1e30, y[::-1]), (np.nan, 1)]:
        study = as_study(np.where(unseen[:, None], poison, X), np.where(unseen, labels, y))
        resamples = study.resamples([rows, rows[::2]])
        ensemble = model.fit_resamples(resamples, Ranking(), model.random_state or 7)[0]
        assert_allclose(ensemble.outputs(X)[:, [0, 2]], expected, atol=1e-8)


@every_model
def test_neither_threads_nor_the_order_of_named_columns_change_anything(model):
    X, y = made_up(24, 700, shift=1)
    frame = named(np.hstack([X, X[:, :6]]))
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    one, three, other = (
        gj.evaluate(model, table, y, folds=2, repeats=1, n_jobs=n_jobs)
        for table, n_jobs in [(frame, 1), (frame, 3), (shuffled, 1)]
    )
    pd.testing.assert_frame_equal(one.predictions, three.predictions, check_exact=True)
    pd.testing.assert_series_equal(one.frequencies, other.frequencies.sort_index())
    pd.testing.assert_frame_equal(one.predictions, other.predictions, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "n_genes"),
    [
        (GaussianNB(), 20),
        (make_pipeline(SimpleImputer(), SelectKBest(k=8), SelectKBest(k=3), GaussianNB()), 3),
        (make_pipeline(gj.EnsembleSelector(size=4), PCA(2), SelectKBest(k=1), GaussianNB()), 4),
        (make_pipeline(SelectKBest(k=9), "passthrough", gj.SelectClassifier(size=2)), 2),
        (GridSearchCV(gj.SelectClassifier(size=2), {"ranker": ["roc", "anova"]}, cv=2), 2),
    ],
)
@pytest.mark.parametrize("as_table", [np.asarray, named])
def test_foreign_models_are_a_plain_loop_and_their_genes_are_followed(model, n_genes, as_table):
    X, y = made_up(42, 20, 3)
    y, cv = np.array(["c", "a", "b"])[y], shuffled_splits(42)
    result = gj.evaluate(model, as_table(X), y, cv=cv)
    for (train, test), proba in zip(cv, result.outputs, strict=True):
        assert_allclose(
            proba, clone(model).fit(X[train], y[train]).predict_proba(X[test]), atol=1e-12
        )
    assert set(result.folds.n_genes) == {n_genes}
    assert result.frequencies.to_numpy()[:6].sum() >= min(n_genes, 6) - 1


def test_groups_reach_the_steps_of_a_pipeline():
    X, y = made_up(42, 20)
    groups, model = np.arange(42) // 2, gj.SelectBaggingClassifier(size=3)
    alone, piped = (
        gj.evaluate(m, X, y, groups=groups, repeats=1) for m in (model, make_pipeline(model))
    )
    pd.testing.assert_frame_equal(alone.predictions, piped.predictions)


def test_the_figures_are_scikit_learns_on_its_own_folds():
    X, y = made_up(40, 20, shift=0.6)
    model = gj.SelectClassifier("anova", 3, LogisticRegression())
    result = gj.evaluate(model, X, y, repeats=2, random_state=4)
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=4)
    names = ["roc_auc", "accuracy", "balanced_accuracy", "matthews_corrcoef"]
    expected = cross_validate(model, X, y, cv=cv, scoring=names)
    ours = [result.auc, 1 - result.error_rate, result.balanced_accuracy, result.mcc]
    assert_allclose(ours, [expected[f"test_{name}"].mean() for name in names])
    table = result.predictions
    assert table["sample"].tolist() == [*range(40)] * 2
    areas = [metrics.roc_auc_score(f.label, f.p_1) for _, f in table.groupby(["repeat", "fold"])]
    assert_allclose(areas, expected["test_roc_auc"])


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_no_group_straddles_a_fold(cv):
    X, y = made_up(60)
    groups = [f"p{row % 17}" for row in range(60)]
    splits = gj.evaluate(gj.SelectClassifier(), X, y, groups=groups, cv=cv).splits
    assert len(splits) == (20 if cv is None else 3)
    for train, test in splits:
        assert not {groups[row] for row in train} & {groups[row] for row in test}
        assert sorted([*train, *test]) == [*range(60)]


@pytest.mark.parametrize(
    "model",
    [
        gj.SelectClassifier("anova", estimator="logistic"),
        gj.SelectBaggingClassifier("signal_to_noise", n_estimators=3),
        gj.SelectBoostingClassifier("anova", n_estimators=2),
        gj.SelectClassifier(gj.EnsembleSelector(("chi2", "roc")), None, "svm"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_noise_gives_an_auc_of_one_half(model):
    noise = (made_up(60, 5000, seed=seed, shift=0) for seed in range(16))
    aucs = [gj.evaluate(model, X, y, repeats=1).auc for X, y in noise]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)  # about 2.5 standard errors


def test_a_grid_search_keeps_groups_whole_in_its_own_folds():
    groups, straddled = np.arange(40) // 2, []

    class Watching(GaussianNB):
        def score(self, X, y):
            straddled.append((np.bincount(X[:, 0].astype(int)) == 1).any())
            return 0.0

    X = np.column_stack([groups, np.random.default_rng(0).normal(size=40)])
    search = GridSearchCV(Watching(), {"var_smoothing": [1e-9]}, cv=KFold(3, shuffle=True))
    gj.evaluate(search, X, groups % 2, groups=groups, folds=2, repeats=1)
    assert straddled == [False] * 6

"""A user's own rankers, selectors and classifiers work as they would in a pipeline."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import bags, made_up, written_out
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import genejury as gj


@pytest.mark.parametrize(
    "ranker",
    [
        f_classif,
        SelectKBest(),
        lambda X, y: tuple(f_classif(X, y)[0]),
        partial(gj.score_genes, ranker="anova"),
    ],
)
def test_a_ranker_sees_each_resample_written_out(ranker):
    X, y = made_up()
    counts = bags(3, len(y))
    expected = [f_classif(*written_out(X, y, row))[0] for row in counts]
    assert_allclose(gj.score_genes(X, y, ranker, counts=counts), expected, atol=1e-12)


@pytest.mark.parametrize("names", [(1, 2), ("normal", "tumour"), (0.5, 1.5)])
def test_a_function_gets_the_callers_own_labels(names):
    X, y = made_up()
    labels = np.array(names)[y]

    def higher_in_second(X, y):
        return X[y == names[1]].mean(axis=0) - X[y == names[0]].mean(axis=0)

    for counts in (None, np.ones(len(y))):
        assert_allclose(
            gj.score_genes(X, labels, higher_in_second, counts=counts), higher_in_second(X, labels)
        )
    model = gj.SelectBaggingClassifier(higher_in_second, size=1, random_state=0).fit(X, labels)
    assert set(model.get_support(indices=True)) <= {1, 3, 5}


@pytest.mark.parametrize("names", [(1, 2), ("normal", "tumour")])
def test_class_weights_mean_the_callers_own_labels(names):
    X, y = made_up(shift=0.5)
    labels = np.array(names)[y]
    learner = LogisticRegression(class_weight={names[0]: 9, names[1]: 1})
    ours = gj.SelectClassifier("anova", 5, learner).fit(X, labels)
    theirs = make_pipeline(SelectKBest(k=5), learner).fit(X, labels)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize(
    "selector",
    [
        SelectKBest(k=4),
        RFE(RidgeClassifier(), n_features_to_select=4, step=0.3),
        SelectFromModel(RidgeClassifier(), max_features=4),
        SelectFromModel(ExtraTreesClassifier(5, random_state=0), max_features=4),
        gj.EnsembleSelector(size=4, n_resamples=2, random_state=1),
        gj.SelectClassifier(size=4),
    ],
    ids=lambda selector: type(selector).__name__,
)
@pytest.mark.parametrize("size", [None, 4])
def test_a_selector_as_ranker_gives_its_own_genes(selector, size):
    X, y = made_up()
    model = gj.SelectClassifier(selector, size).fit(X, y)
    assert_array_equal(model.get_support(), clone(selector).fit(X, y).get_support())


def test_genes_that_a_selector_ties_are_not_cut_by_position():
    X, y = made_up(shift=3)
    model = gj.SelectClassifier(RFE(RidgeClassifier(), step=0.5), size=3).fit(X[:, ::-1], y)
    assert model.get_support(indices=True).min() >= 24


def test_a_constant_gene_follows_real_ones_with_negative_scores():
    X, y = made_up(20, 6)
    X[:, 2] = 1.0
    assert gj.rank_genes(X, y, lambda X, y: -X.std(axis=0))[2] == 6


def test_genes_without_a_score_are_never_selected():
    X, y = made_up(20, 6)
    model = gj.SelectClassifier(lambda X, y: [np.nan, -5, np.inf, -np.inf, 0, np.nan]).fit(X, y)
    assert model.get_support(indices=True).tolist() == [1, 2, 4]


def test_gaps_are_filled_with_training_means_for_parts_that_refuse_them():
    X, y = made_up(gaps=0.1)
    ours = gj.SelectClassifier(SelectKBest(), 5, GaussianNB()).fit(X[:30], y[:30])
    theirs = make_pipeline(SimpleImputer(), SelectKBest(k=5), GaussianNB()).fit(X[:30], y[:30])
    assert_allclose(ours.predict_proba(X[30:]), theirs.predict_proba(X[30:]), atol=1e-12)


@pytest.mark.parametrize(
    "learner", [make_pipeline(KNNImputer(), GaussianNB()), DecisionTreeClassifier(random_state=0)]
)
def test_gaps_are_left_for_a_classifier_that_handles_them(learner):
    X, y = made_up(60, gaps=0.2)
    ours = gj.SelectClassifier("anova", 5, learner).fit(X[:40], y[:40])
    top = X[:, np.argsort(gj.rank_genes(X[:40], y[:40], "anova"))[:5]]
    assert_allclose(ours.predict_proba(X), clone(learner).fit(top[:40], y[:40]).predict_proba(top))


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize(
    "learner", [LinearSVC(), RidgeClassifier(), make_pipeline(SVC(decision_function_shape="ovo"))]
)
def test_a_classifier_without_probabilities_keeps_its_predictions(learner, n_classes):
    X, y = made_up(60, 6, n_classes)
    ours = gj.SelectClassifier(estimator=learner).fit(X, y)
    assert_array_equal(ours.predict(X), clone(learner).fit(X, y).predict(X))
    assert_allclose(ours.predict_proba(X).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_probabilities_that_are_not_numbers_are_refused():
    X = np.ones((6, 2))
    with pytest.raises(gj.InputError, match="GaussianNB gave probabilities that are not numbers"):
        gj.SelectClassifier(estimator=GaussianNB()).fit(X, [0, 1] * 3).predict(X)

"""Select-Bagging and Select-Boosting against WEKA's members and their own definitions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import made_up
from reference import dataset, reference_json
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

import genejury as gj
from genejury.ensembles.boosting import Boosting
from genejury.model.ensemble import combine


def new_run(n_rows):
    return Boosting(np.arange(n_rows), np.random.default_rng(0), np.ones(n_rows))


def rows_seen(kind, X, y, **fit):
    """A fitted model, and the rows of each draw that its ranker was shown."""
    seen = []

    def spy(values, labels):
        seen.append(values[:, -1].astype(int))
        return gj.score_genes(values, labels, "anova") * (np.arange(values.shape[1]) < X.shape[1])

    numbered = np.column_stack([X, np.arange(len(X))])
    return kind(spy, size=3, random_state=0).fit(numbered, y, **fit), numbered, seen


@pytest.mark.parametrize(
    "run", ["bagging_knn5", "bagging_logistic", "boosting_knn5", "boosting_logistic"]
)
def test_members_combine_as_in_weka(run):
    weka = reference_json("weka_ensembles.json")[run]
    probas = np.array([member["test_proba"] for member in weka["members"]])
    weights = np.array([member.get("beta", 1.0) for member in weka["members"]])
    vote = "hard" if run.startswith("boosting") else "soft"
    assert_allclose(combine(probas, weights, vote), weka["test_proba"], rtol=0, atol=1e-12)


def test_rows_are_reweighed_as_in_weka():
    weka = reference_json("weka_ensembles.json")
    labels = np.unique(dataset("colon")[1], return_inverse=True)[1][weka["train_rows"]]
    run, members = new_run(len(labels)), weka["boosting_logistic"]["members"]
    for member in members:
        run.judge(member, labels != member["train_pred"])
    assert_allclose(run.betas, [member["beta"] for member in members], rtol=0, atol=1e-12)


def test_rows_are_reweighed_as_in_scikit_learn():
    X, y = made_up(60, 8, shift=0.7)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=8, random_state=0)
    run = new_run(60)
    for stump in peer.fit(X, y).estimators_:
        run.judge(stump, stump.predict(X) != y)
    assert_allclose(run.betas, peer.estimator_weights_, rtol=1e-12)


def test_votes_follow_their_definitions():
    probas, weights = np.array([[[0.9, 0.1]], [[0.4, 0.6]]]), np.log([2, 8])
    assert_allclose(combine(probas, weights, "soft"), [[0.525, 0.475]])
    assert_allclose(combine(probas, weights, "hard"), [[0.2, 0.8]])
    assert_array_equal(combine(probas[:1], weights[:1], "hard"), probas[0])


@pytest.mark.parametrize(
    ("errors", "kept"),
    [([0] * 10, [9]), ([5], [0]), ([0, 0, 1, *[0] * 10], [2]), ([1, 1], [0]), ([1, 9], [0])],
)
def test_boosting_stops_at_half_the_weight_or_ten_faultless_draws(errors, kept):
    run = new_run(10)
    for draw, n_wrong in enumerate(errors):
        assert not run.stopped
        run.judge(draw, np.arange(10) < n_wrong)
    assert run.stopped
    assert run.members == kept


def test_bagging_is_the_mean_of_single_fits_on_its_bags():
    X, y = made_up(30, 12)
    model, X, seen = rows_seen(gj.SelectBaggingClassifier, X, y)
    singles = [gj.SelectClassifier(model.ranker, 3).fit(X[rows], y[rows]) for rows in list(seen)]
    assert len(singles) == 10
    assert_allclose(model.predict_proba(X), np.mean([s.predict_proba(X) for s in singles], axis=0))
    assert_array_equal(model.get_support(), np.any([s.get_support() for s in singles], axis=0))


def test_boosting_weighs_single_fits_by_their_error_on_all_rows():
    X, y = made_up(60, 12, shift=0.8)
    model, X, seen = rows_seen(gj.SelectBoostingClassifier, X, y)
    weights, betas, probas, hard_share = np.ones(60), [], [], []
    for rows in seen[: len(model.predictor_.ensemble.members)]:
        hard_share.append(weights[rows].mean() / weights.mean())
        probas.append(gj.SelectClassifier(model.ranker, 3).fit(X[rows], y[rows]).predict_proba(X))
        wrong = probas[-1].argmax(axis=1) != y
        betas.append(np.log(weights[~wrong].sum() / weights[wrong].sum()))
        weights[wrong] *= np.exp(betas[-1])
    assert len(betas) > 3
    assert min(hard_share[1:]) > 1.1
    assert_allclose(model.predict_proba(X), np.average(probas, axis=0, weights=betas))


@pytest.mark.parametrize("vote", ["soft", "hard"])
def test_a_first_member_with_no_error_stands_alone(vote):
    X, y = made_up(30, 8, shift=20)
    model = gj.SelectBoostingClassifier(size=2, vote=vote, random_state=0).fit(X, y)
    assert len(model.predictor_.ensemble.members) == 1
    assert model.predict_proba(X)[np.arange(30), y].min() > 0.95


@pytest.mark.parametrize("kind", [gj.SelectBaggingClassifier, gj.SelectBoostingClassifier])
@pytest.mark.parametrize("learner", ["knn", "logistic", "svm", DecisionTreeClassifier()], ids=str)
def test_draws_that_lack_a_class_are_handled(kind, learner):
    X = made_up(12, 8)[0]
    for y in ([0] * 11 + [1], [0] * 6 + [1] + [2] * 5):
        proba = kind(estimator=learner, random_state=0).fit(X, y).predict_proba(X)
        assert proba.shape[1] == len(set(y))
        assert_allclose(proba.sum(axis=1), 1)


@pytest.mark.parametrize("kind", [gj.SelectBaggingClassifier, gj.SelectBoostingClassifier])
def test_no_draw_splits_a_group(kind):
    X, y = made_up(45, 12, shift=0.8)
    groups = np.arange(45) % 15
    seen = rows_seen(kind, X, y, groups=groups)[2]
    assert len(seen) > 1
    for rows in seen:
        counts = np.bincount(rows, minlength=45)
        assert_array_equal(counts, counts[groups])
        assert counts.min() == 0


@pytest.mark.parametrize("n_samples", [6, 40])
def test_neighbours_taken_together_answer_as_each_does_alone(n_samples):
    rng = np.random.default_rng(n_samples)
    X = np.where(
        rng.random((n_samples + 9, 8)) < 0.1, np.nan, rng.integers(0, 4, (n_samples + 9, 8))
    )
    model = gj.SelectBaggingClassifier("roc", size=3, random_state=3)
    predictor = model.fit(X[9:], np.arange(n_samples) % 2).predictor_
    members = [member for member in predictor.ensemble.members if len(member.classes) == 2]
    together = replace(predictor.ensemble, members=members, weights=np.ones(len(members)))
    new = X[:9, predictor.required]
    alone = [member.outputs(new[:, member.genes], 2) for member in members]
    assert len({len(member.rule.points) for member in members}) > 1
    np.testing.assert_allclose(together.outputs(new), np.mean(alone, axis=0), atol=1e-13)

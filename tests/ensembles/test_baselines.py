import numpy as np
import pandas as pd
import pytest
from reference import dataset, reference_json, study_table
from sklearn.utils.estimator_checks import parametrize_with_checks

import genejury as gj

SMALL = reference_json("weka_subsets_small.json")
SELECTORS = {
    "cfs": gj.CFSSelector(),
    "cfs_no_local": gj.CFSSelector(locally_predictive=False),
    "consistency": gj.ConsistencySelector(),
    "interact": gj.InteractSelector(),
    "interact_then_cfs_local": gj.InteractSelector(locally_predictive=True),
}


def chosen(method, X, y):
    return SELECTORS[method].fit(X, y).get_support(indices=True).tolist()


@parametrize_with_checks(
    [gj.CFSSelector(), gj.ConsistencySelector(), gj.InteractSelector(), gj.E2Classifier()]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [*SMALL, "colon"])
def test_subsets_match_weka(name):
    expected = SMALL.get(name) or reference_json("weka_subsets.json")[name]
    X, y = dataset(name)
    assert {m: chosen(m, X, y) for m in expected} == {m: expected[m]["columns"] for m in expected}


@pytest.mark.parametrize(
    ("name", "sizes"), [("leukemia", [36, 1, 36]), ("lung", [40, 1, 40]), ("prostate", [89, 4, 73])]
)
def test_the_published_splits_give_the_published_sizes(name, sizes):
    train = study_table(name).query("split == 'train'")
    X, methods = train.iloc[:, 3:], ["cfs", "consistency", "interact_then_cfs_local"]
    subsets = {method: chosen(method, X, train["label"]) for method in methods}
    assert [len(subset) for subset in subsets.values()] == sizes
    weka = reference_json("weka_published_splits.json")[name]
    assert subsets["cfs"] == weka["cfs"]
    assert subsets["interact_then_cfs_local"] == weka["interact_then_cfs_local"]


@pytest.mark.parametrize("method", SELECTORS)
def test_shuffling_named_columns_changes_no_choice(method):
    X, y = dataset("edge2")
    table = pd.DataFrame(X).add_prefix("g")
    genes = SELECTORS[method].fit(table, y).genes_.tolist()
    assert SELECTORS[method].fit(table.iloc[:, ::-1], y).genes_.tolist() == genes


@pytest.mark.parametrize("method", SELECTORS)
def test_where_no_gene_has_a_cut_the_best_by_f_is_kept(method):
    X, y = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 2
    X[0, 0] = np.nan
    assert not gj.score_genes(X, y, "info_gain").any()
    assert chosen(method, X, y) == [gj.score_genes(X, y, "anova").argmax()]


def test_interact_drops_more_under_a_higher_threshold():
    X, y = dataset("wine")
    assert len(gj.InteractSelector(threshold=0.05).fit(X, y).genes_) < len(chosen("interact", X, y))
    with pytest.raises(gj.InputError, match="threshold"):
        gj.InteractSelector(threshold=0).fit(X, y)


def test_e2_grows_the_cfs_subset_only_for_more_training_accuracy():
    outcomes = set()
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(40, 60)), np.arange(40) % 2
        X[:, 0] += y * (1 + seed)
        alone = gj.SelectClassifier(gj.CFSSelector(), None, "svm").fit(X, y)
        merged = gj.E2Classifier().fit(X, y)
        assert set(alone.genes_) <= set(merged.genes_)
        grew = len(merged.genes_) > len(alone.genes_)
        assert np.sign(merged.score(X, y) - alone.score(X, y)) == grew
        outcomes.add(grew)
    assert outcomes == {False, True}


@pytest.mark.parametrize(
    "model", [gj.E2Classifier(size=4), gj.SelectClassifier(gj.ConsistencySelector(), None)]
)
def test_folds_fitted_together_equal_folds_fitted_alone(model):
    X, y = dataset("edge2")
    result = gj.evaluate(model, X, y, folds=3, repeats=1)
    for (train, test), proba in zip(result.splits, result.outputs, strict=True):
        np.testing.assert_allclose(model.fit(X[train], y[train]).predict_proba(X[test]), proba)

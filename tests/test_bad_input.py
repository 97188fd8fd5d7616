"""Bad input raises an InputError that names its cause."""

import numpy as np
import pandas as pd
import pytest
from oracles import made_up, named
from scipy.sparse import csr_array
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold

import genejury as gj

VALUES, Y = made_up(24, 8)
X = named(VALUES).set_axis([f"s{row}" for row in range(24)])
ROWS = np.arange(24)
ENTRANCES = {
    "score_genes": gj.score_genes,
    "counts": lambda X, y: gj.rank_genes(X, y, counts=np.ones((2, 24))),
    "classifier": gj.SelectClassifier().fit,
    "selector": gj.EnsembleSelector().fit,
    "evaluate": lambda X, y: gj.evaluate(gj.SelectClassifier(), X, y),
}
BAD_DATA = {
    "only one class, 'a'": (X, ["a"] * 24),
    "infinite values.*sample 's3' and gene 'g002'": (
        X.assign(g002=np.where(ROWS == 3, -np.inf, 1)),
        Y,
    ),
    "24 samples.*23 values": (X, Y[:-1]),
    r"24 samples.*\(24, 2\)|24 samples.*2 values": (X, np.eye(2)[Y]),
    "indexes of X and y disagree: row 0 is 's0' in X but 's23'": (X, pd.Series(Y, X.index[::-1])),
    "missing for sample 's?1'": (X, ["a", np.nan, *["a", "b"] * 11]),
    "missing for sample 's?2'": (X, pd.array([0, 1, None, *Y[3:]], dtype="Int64")),
    "mixes text and numbers": (X, np.array(["a", 1] * 12, dtype=object)),
    "24 different values.*sample names": (X, X.index),
    "not numbers: 'site'": (X.assign(site="liver"), Y),
    "not numbers: 'day'": (X.assign(day=pd.Timestamp(2020, 1, 1)), Y),
    "more than one column named 'g000'": (X.rename(columns={"g001": "g000"}), Y),
    r"shape \(24, 0\)": (X.iloc[:, :0], Y),
    "y is (missing|None)": (X, None),
}


@pytest.mark.parametrize("entrance", ENTRANCES)
@pytest.mark.parametrize("message", BAD_DATA)
def test_bad_data(entrance, message):
    with pytest.raises(gj.InputError, match=message):
        ENTRANCES[entrance](*BAD_DATA[message])


@pytest.mark.parametrize(
    ("message", "table", "y", "counts"),
    [
        ("sparse", csr_array(VALUES), Y, None),
        ("real numbers", VALUES * 1j, Y, None),
        (r"shape \(2, 23\)", X, Y, np.ones((2, 23))),
        ("whole numbers", X, Y, np.full(24, 0.5)),
        ("whole numbers", X, Y, ROWS - 1),
        ("whole numbers", X, Y, np.full(24, np.nan)),
        ("resample 1 add up to 0", X, Y, [ROWS, 0 * ROWS]),
        ("from 1 to 1,000,000", X, Y, np.full(24, 2**62)),
        ("3 rows but y has 2", X, [Y, Y], np.ones((3, 24))),
        ("indexes of X and counts", X, Y, pd.Series(ROWS)),
    ],
)
def test_bad_matrices_and_counts(message, table, y, counts):
    with pytest.raises(gj.InputError, match=message):
        gj.score_genes(table, y, counts=counts)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("Did you mean 'info_gain'", {"ranker": "InfoGain"}),
        ("several rankers in EnsembleSelector", {"ranker": ["roc", "chi2"]}),
        ("Wrap a model in SelectFromModel", {"ranker": LogisticRegression()}),
        ("an instance of", {"ranker": SelectKBest}),
        ("one number for each of the 8 genes", {"ranker": lambda X, y: [3, 1]}),
        ("depth must be", {"ranker": gj.MRMR(0), "size": "fisher"}),
        ("mRMR form", {"ranker": gj.MRMR(form="x")}),
        ("neighbours must be", {"ranker": gj.ReliefF(0)}),
        ("has no options", {"ranker__depth": 3}),
        ("Did you mean 'neighbours'", {"estimator__n_neighbors": 3}),
        ("Unknown estimator 'lr'", {"estimator": "lr"}),
        ("not for classes", {"estimator": LinearRegression()}),
        ("not a classifier", {"estimator": LogisticRegression}),
        ("neighbours must be", {"estimator": gj.KNN(2.5)}),
        ("ridge must be a number above 0", {"estimator": gj.Logistic(0)}),
        ("C must be", {"estimator": gj.SVM(C=-1)}),
        ("gamma must be", {"estimator": gj.SVM(gamma="scale")}),
        ("size.*not 0.1", {"size": 0.1}),
        ("size=None leaves the choice", {"size": None}),
        ("n_estimators must be", {"n_estimators": 0}),
        ("Unknown vote", {"vote": "majority"}),
        ("seed", {"random_state": -1}),
        ("number of jobs", {"n_jobs": 0}),
    ],
)
def test_bad_options_of_a_classifier(message, options):
    with pytest.raises(gj.InputError, match=message):
        gj.SelectBoostingClassifier().set_params(**options).fit(X, Y)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("rankers is empty", {"rankers": []}),
        ("Did you mean 'geomean'", {"aggregator": "geom.mean"}),
        ("n_resamples must be", {"n_resamples": -1}),
    ],
)
def test_bad_options_of_the_selector(message, options):
    with pytest.raises(gj.InputError, match=message):
        gj.EnsembleSelector(**options).fit(X, Y)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("Class 'True' has only 3 samples", {"y": ROWS < 3}),
        ("only 2 independent groups", {"groups": ROWS % 2 + 2 * Y}),
        ("group is missing for sample 's0'", {"groups": [None, *ROWS[1:]]}),
        ("indexes of X and groups", {"groups": pd.Series(ROWS)}),
        ("batch has 2 values", {"batch": [0, 1]}),
        ("folds must be", {"folds": 1}),
        ("own test samples 's9'", {"cv": [(ROWS[:10], ROWS[9:])]}),
        ("trains on the groups", {"cv": KFold(2), "groups": ROWS % 12}),
        ("no training rows of class '1'", {"cv": [(Y == 0, Y == 1)]}),
        ("use folds=", {"cv": 5}),
        ("not a classifier", {"model": gj.EnsembleSelector()}),
    ],
)
def test_bad_designs(message, options):
    with pytest.raises(gj.InputError, match=message):
        gj.evaluate(**{"model": gj.SelectClassifier(), "X": X, "y": Y} | options)


def test_bad_new_samples():
    model = gj.SelectClassifier().fit(X, Y)
    for use in (model.predict, gj.EnsembleSelector().fit(X, Y).transform):
        with pytest.raises(gj.InputError, match="infinite"):
            use(X.assign(g002=np.inf))
    with pytest.raises(gj.InputError, match="none of the model's classes"):
        model.score(X, Y.astype(str))


def test_a_cohort_brings_its_labels_or_is_asked_for_its_parts():
    cohort = gj.Cohort(X, pd.Series(Y, X.index), pd.DataFrame(), pd.DataFrame())
    assert (
        gj.score_genes(cohort, None, counts=ROWS).tolist()
        == gj.score_genes(X, Y, counts=ROWS).tolist()
    )
    with pytest.raises(gj.InputError, match=r"fit\(cohort.X, cohort.y\)"):
        gj.SelectClassifier().fit(cohort, None)

"""`compare` on survival and continuous outcomes."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from typer.testing import CliRunner

import genejury as gj
from genejury.cli.app import app
from genejury.outcomes.kinds import OUTCOMES

QUICK = {"folds": 3, "repeats": 1}
SMALL = gj.Grid(sizes=[1, 6], ensembles="none")
KINDS = pytest.mark.parametrize("kind", ["continuous", "survival"])


def planted(kind, seed=0, effect=1.0, n=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 40))
    signal = effect * X[:, :6].sum(axis=1)
    if kind == "continuous":
        return X, signal + rng.normal(size=n)
    return X, Surv.from_arrays(rng.random(n) < 0.7, rng.exponential(np.exp(-signal)))


@KINDS
def test_every_table_holds_the_scores_that_evaluate_gives(kind):
    X, y = planted(kind)
    design = {"groups": np.arange(60) // 2, "batch": np.arange(60) // 30, **QUICK}
    grid = gj.Grid(sizes=[1, 6], n_estimators=2)
    result = gj.compare(grid, X, y, **design)
    summary, metric = result.summary.set_index("model"), OUTCOMES[kind].metric
    for entry in grid.entries(kind):
        alone, row = gj.evaluate(entry.model, X, y, **design), summary.loc[entry.name]
        assert row[metric] == pytest.approx(alone.score)
        assert row[f"pooled_{metric}"] == pytest.approx(alone.pooled_score)
        assert all(row[own] == pytest.approx(getattr(alone, own)) for own in OUTCOMES[kind].metrics)
    assert result.table.max(axis=None) == result.nested["best_score"].item()
    pairs = result.tests.query("factor == 'model'")
    leads = [summary.loc[pairs[side], metric].to_numpy() for side in ("better", "worse")]
    np.testing.assert_allclose(pairs["difference"], leads[0] - leads[1], atol=1e-9)
    nested = np.average(result.nested_folds[metric], weights=alone.fold_weights)
    assert result.score == pytest.approx(nested) != result.nested_folds[metric].mean()
    assert result.score_interval[0] < result.score < result.score_interval[1]


@pytest.mark.parametrize(
    ("kind", "metric"),
    [(kind, metric) for kind in ("continuous", "survival") for metric in OUTCOMES[kind].metrics],
)
def test_each_metric_finds_the_better_model(kind, metric):
    grid = gj.Grid(OUTCOMES[kind].ranker, [1, 8], ensembles="none")
    result = gj.compare(grid, *planted(kind, n=200), metric=metric, repeats=1)
    assert " 8 " in result.best
    assert set(result.nested_folds["model"]) == {result.best}
    assert f"{result.best!r} beats" in repr(result)
    assert result.score_interval[0] < result.score < result.score_interval[1]


def test_on_noise_the_best_survival_model_is_flattered_and_the_nested_score_is_not():
    # Each model takes its own few genes, as unrelated signatures would.
    rankers = {f"g{gene}": lambda X, y, gene=gene: np.arange(40) == gene for gene in range(12)}
    grid = gj.Grid(rankers, 1, ensembles="none")
    runs = [gj.compare(grid, *planted("survival", seed, 0), **QUICK).nested for seed in range(20)]
    means = pd.concat(runs)[["score", "best_score"]].mean()
    assert means["score"] == pytest.approx(0.5, abs=0.035)
    assert means["best_score"] > 0.56


def test_one_split_of_survival_is_judged_by_the_jackknife():
    X, y = planted("survival", n=90)
    models = {alpha: CoxPHSurvivalAnalysis(alpha) for alpha in (1, 1000)}
    result = gj.compare(models, X, y, split=["train"] * 60 + ["test"] * 30, nested=False)
    risks, y = [model.fit(X[:60], y[:60]).predict(X[60:]) for model in models.values()], y[60:]

    def lead(kept):
        c = [concordance_index_censored(y["event"][kept], y["time"][kept], r[kept]) for r in risks]
        return c[0][0] - c[1][0]

    whole = abs(lead(slice(None)))
    error = np.sqrt(29 * np.var([lead(np.arange(30) != row) for row in range(30)]))
    assert result.tests["difference"].item() == pytest.approx(whole)
    assert result.tests["p"].item() == pytest.approx(2 * stats.t.sf(whole / error, 29))


@KINDS
def test_a_small_test_set_gets_no_test_and_says_so(kind):
    result = gj.compare(SMALL, *planted(kind), split=["train"] * 51 + ["test"] * 9)
    assert result.tests.empty
    assert "were not tested" in repr(result)
    assert "Not tested" in result.to_html()


@KINDS
def test_several_data_sets_are_averaged(kind):
    sets = {name: planted(kind, seed) for seed, name in enumerate("ab")}
    together = gj.compare(SMALL, sets, prepare=True, **QUICK)
    alone = [gj.compare(SMALL, *data, prepare=True, **QUICK).score for data in sets.values()]
    assert together.score == pytest.approx(np.mean(alone))


@KINDS
def test_the_command_uses_the_outcomes_own_defaults_and_words(kind, tmp_path):
    X, y = planted(kind)
    columns = {"time": y["time"], "event": y["event"] * 1} if y.dtype.names else {"outcome": y}
    table = pd.DataFrame(X).add_prefix("g").add_prefix("s", axis=0).assign(**columns)
    table.to_csv(tmp_path / "m.csv", index_label="sample")
    options = [f"--{name}={name}" for name in columns] + ["--folds=3", "--repeats=1"]
    command = ["compare", str(tmp_path / "m.csv"), "-o", str(tmp_path / "out"), *options]
    output = CliRunner().invoke(app, command, catch_exceptions=False).output
    facts = json.loads((tmp_path / "out/summary.json").read_text())
    assert (facts["outcome"], facts["n_models"]) == (kind, {"survival": 7, "continuous": 13}[kind])
    assert output.startswith(f"Nested {OUTCOMES[kind].words['metric']}")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    page = re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", page)
    assert not re.findall(r"AUC|\b[Cc]lass\w*", output + page)


def test_a_learner_says_that_whole_numbers_are_continuous():
    X, y = planted("continuous")
    grid = gj.Grid(sizes=[1, 6], learners="ridge", ensembles="none")
    assert gj.compare(grid, X, np.digitize(y, [-1, 1]), **QUICK).metric == "r2"


SURVIVAL, CONTINUOUS = planted("survival"), planted("continuous")
ONE_EVENT = Surv.from_arrays(np.isin(np.arange(60), [0, 50]), np.arange(60) + 1.0)
LAST_TEN = {"split": ["train"] * 50 + ["test"] * 10}


@pytest.mark.parametrize(
    ("models", "data", "options", "message"),
    [
        ({"a": Ridge(), "b": GaussianNB()}, CONTINUOUS, {}, "'a' is for a continuous outcome"),
        (gj.Grid(learners=["cox", "knn"]), SURVIVAL, {}, "one kind of outcome"),
        (gj.Grid(learners="cox", classifiers="cox"), SURVIVAL, {}, "two names"),
        ({"a": Ridge()}, SURVIVAL, {}, "Use a survival model"),
        (SMALL, ({"a": SURVIVAL, "b": CONTINUOUS},), {}, "data sets must all be"),
        (gj.Grid(ensembles="boosting"), SURVIVAL, {}, "Boosting is for classes"),
        (gj.Grid("roc"), SURVIVAL, {}, "'roc' is for classes"),
        ("dittman2015", SURVIVAL, {}, "needs classes, but these data are for survival"),
        ("seijo2016", CONTINUOUS, {}, "needs classes"),
        (SMALL, SURVIVAL, {"metric": "auc"}, "Choose from: c_index, uno_c"),
        (SMALL, (SURVIVAL[0], ONE_EVENT), LAST_TEN, "too few events for the nested"),
        (SMALL, SURVIVAL, {"split": ["train"] * 59 + ["test"]}, "no C-index"),
    ],
)
def test_bad_requests_are_refused(models, data, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.compare(models, *data, **options)

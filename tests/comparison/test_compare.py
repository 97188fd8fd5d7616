import json

import numpy as np
import pandas as pd
import pytest
from loopback import loopback_cluster
from scipy import stats
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import genejury as gj
from genejury.comparison import contest, shared_ranking
from genejury.comparison.presets import PRESETS, preset_from_names
from genejury.resampling.study import as_study

QUICK = {"folds": 3, "repeats": 2}
SMALL = gj.Grid(["anova", "roc"], [2, 12], "logistic", "none")


def planted(seed=0, effect=1.0, n=36):
    X, y = np.random.default_rng(seed).normal(size=(n, 50)), np.arange(n) % 2
    X[:, :6] += effect * y[:, None]
    return X, y


@pytest.fixture(scope="module")
def grid_result():
    grid = gj.Grid("anova", [2, 8], ["knn", "logistic"], ["none", "bagging"], n_estimators=3)
    return gj.compare(grid, *planted(), **QUICK)


@pytest.mark.parametrize("memory", [1 << 28, 0])
def test_every_model_gets_what_evaluate_gives_it(monkeypatch, memory):
    monkeypatch.setattr(shared_ranking, "_MOST_BYTES", memory)
    others = {
        "foreign": make_pipeline(SelectKBest(k=3), GaussianNB()),
        "signature": gj.SignatureClassifier(4),
        "selector": gj.SelectClassifier(gj.EnsembleSelector(["roc", "mrmr"]), 3),
    }
    ensembles = ["none", "bagging", "boosting"]
    grid = gj.Grid(
        ["info_gain", "mrmr"], [3, 6, "fisher"], "knn", ensembles, ["none", "min"], 2, others
    )
    X, y = planted()
    design = {"groups": np.arange(36) // 2, "batch": np.arange(36) // 18, "folds": 3, "repeats": 1}
    result = gj.compare(grid, X, y, inner_folds=2, **design)
    for entry in grid.entries():
        ours, alone = (
            result.evaluations["data"][entry.name],
            gj.evaluate(entry.model, X, y, **design),
        )
        pd.testing.assert_frame_equal(ours.predictions, alone.predictions)
        pd.testing.assert_frame_equal(ours.folds, alone.folds)


def test_cells_rank_each_resample_once():
    seen = []

    def ranker(X, y):
        seen.append(X.tobytes())
        return X[y == 1].mean(axis=0)

    grid = gj.Grid(ranker, [2, 5], ["knn", "logistic"], ["none", "bagging"], n_estimators=2)
    gj.compare(grid, *planted(), nested=False, **QUICK)
    assert len(seen) == len(set(seen)) == 6 * (1 + 2)


def test_the_nested_winner_is_the_best_on_inner_folds_of_the_training_rows():
    X, y = planted()
    result = gj.compare(SMALL, X, y, **QUICK)
    models = {entry.name: entry.model for entry in SMALL.entries()}
    folds = contest.nest(as_study(X, y), result.trials["data"].splits, 3, 0)
    for fold, row in zip(folds, result.nested_folds.itertuples(), strict=True):
        inner = {
            name: gj.evaluate(model, X, y, cv=fold.inner).auc for name, model in models.items()
        }
        assert inner[row.model] == pytest.approx(max(inner.values())) == row.inner_score
        assert row.auc == gj.evaluate(models[row.model], X, y, cv=[fold.outer]).auc
    assert result.nested_score == pytest.approx(result.nested_folds["auc"].mean())
    assert result.summary["picked"].sum() == pytest.approx(1)


@pytest.mark.parametrize("prepare", [False, True])
def test_test_samples_have_no_say_in_the_winner(prepare):
    X, y = planted()
    split = np.where(np.arange(36) < 26, "train", "test")
    before = gj.compare(SMALL, X, y, split=split, prepare=prepare)
    X[27:], y[27:] = X[27:] * 1e6, 1 - y[27:]
    after = gj.compare(SMALL, X, y, split=split, prepare=prepare)
    kept = ["model", "inner_score"]
    pd.testing.assert_frame_equal(before.nested_folds[kept], after.nested_folds[kept])
    first_test = [r.evaluations["data"]["roc 12 logistic"].outputs[0][0] for r in (before, after)]
    np.testing.assert_allclose(*first_test)


def test_on_noise_the_best_model_is_flattered_and_the_nested_score_is_not():
    grid = gj.Grid(["anova", "roc"], [1, 3, 20], "knn", "none")
    runs = [gj.compare(grid, *planted(seed, 0), folds=3, repeats=1).nested for seed in range(40)]
    means = pd.concat(runs)[["score", "best_score"]].mean()
    assert means["score"] == pytest.approx(0.5, abs=0.05)
    assert means["best_score"] > means["score"] + 0.05


def test_inner_folds_keep_groups_whole():
    study = as_study(*planted(), groups=np.arange(36) // 3)
    outer = gj.evaluate(gj.SelectClassifier(), *planted(), groups=study.groups, **QUICK).splits
    for fold in contest.nest(study, outer, 3, 0):
        for train, test in fold.inner:
            assert not set(study.groups[train]) & set(study.groups[test])
            assert sorted([*train, *test]) == sorted(fold.outer.train)


def test_copies_of_a_sample_never_meet_across_a_fold():
    X, y = np.random.default_rng(0).normal(size=(20, 400)), np.arange(20) % 2
    result = gj.compare(SMALL, np.tile(X, (2, 1)), np.tile(y, 2), **QUICK)
    for train, test in result.trials["data"].splits:
        assert not set(train % 20) & set(test % 20)
    assert "'0 = 20'" in result.notes[0]


def test_preparing_removes_a_difference_in_brightness():
    X, y = planted(effect=0)
    X = 2 ** (8 + X / 4 + np.linspace(0, 6, 50)) * (1 + y[:, None])
    raw, prepared = (
        gj.compare(SMALL, X, y, prepare=p, **QUICK).nested_score for p in (False, True)
    )
    assert raw > 0.95 > 0.75 > prepared


def test_a_cluster_gives_the_same_result_however_the_work_is_cut(monkeypatch, tmp_path):
    pytest.importorskip("distributed")
    sets, steps = {"first": planted(0), "second": planted(1)}, []
    here = gj.compare(SMALL, sets, progress=lambda *step: steps.append(step), **QUICK)
    monkeypatch.setattr(contest, "_TRAINING_SETS_PER_PIECE", 1)
    X, noise = planted()[0], np.random.default_rng(1).random(36)
    others = [X[:, 0] + noise, pd.DataFrame({"event": noise < 0.7, "time": np.exp(X[:, 0])})]
    grid = gj.Grid(sizes=[1, 4], ensembles="none")
    with loopback_cluster(tmp_path, workers=1) as cluster:
        for y in others:
            both = (gj.compare(grid, X, y, cluster=at, **QUICK) for at in (None, cluster.address))
            pd.testing.assert_frame_equal(*(result.nested_folds for result in both))
        there = gj.compare(
            SMALL, sets, cluster=cluster.address, progress=lambda *step: steps.append(step), **QUICK
        )
        tasks_run = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks_run.values()) >= 12
    pd.testing.assert_frame_equal(here.folds, there.folds)
    pd.testing.assert_frame_equal(here.nested_folds, there.nested_folds)
    assert steps.count((0, 48)) == steps.count((48, 48)) == 2


def test_tables_agree_with_the_folds(grid_result):
    folds = grid_result.folds
    means = folds.groupby("model")["auc"].mean()
    assert len(folds) == 8 * 6
    assert grid_result.table.loc[("knn", "8"), "bagging"] == means["anova 8 knn bagging"]
    assert means[grid_result.best] == means.max()
    sizes = grid_result.summary.set_index("model")["n_genes"]
    assert sizes["anova 8 knn"] == 8 < sizes["anova 8 knn bagging"]


def test_the_published_analysis_is_one_anova_for_each_classifier(grid_result):
    for classifier, folds in grid_result.folds.groupby("classifier"):
        expected = stats.f_oneway(*(group for _, group in folds.groupby("ensemble")["auc"]))
        row = grid_result.anova.set_index(["classifier", "source"]).loc[classifier, "between"]
        assert (row["F"], row["p"]) == pytest.approx(tuple(expected))


def test_a_factor_is_tested_on_its_means_over_the_other_factors(grid_result):
    by_fold = grid_result.folds.pivot_table("auc", ["repeat", "fold"], "size")
    row = grid_result.tests.set_index("factor").loc["size"]
    paired = stats.ttest_rel(by_fold[row["better"]], by_fold[row["worse"]])
    assert paired.statistic > 0
    assert row["p"] == pytest.approx(2 * stats.t.sf(paired.statistic / np.sqrt(1 + 6 / 2), 5))


@pytest.mark.parametrize("metric", ["auc", "error_rate", "mcc", "balanced_accuracy"])
def test_a_real_difference_is_found(metric):
    models = {
        "blind": gj.SelectClassifier(lambda X, y: np.arange(50), 5, "logistic"),
        "good": gj.SelectClassifier("anova", 5, "logistic"),
    }
    result = gj.compare(models, *planted(effect=2, n=80), metric=metric)
    assert result.best == "good"
    assert set(result.nested_folds["model"]) == {"good"}
    assert "'good' beats 'blind'" in repr(result)


@pytest.mark.parametrize(("n_datasets", "can_tell"), [(7, False), (8, True)])
def test_too_few_data_sets_for_holms_adjustment_are_named(n_datasets, can_tell):
    six_pairs = 6 * stats.wilcoxon(np.arange(1, n_datasets + 1)).pvalue
    datasets = {seed: planted(seed, n=12) for seed in range(n_datasets)}
    grid = gj.Grid("anova", [1, 2, 3, 4], "knn", "none")
    said = " ".join(gj.compare(grid, datasets, nested=False, folds=2, repeats=1).verdicts)
    assert ("models (which needs 8 data sets)" not in said) == can_tell == (six_pairs <= 0.05)


def test_a_score_from_one_split_says_how_few_samples_it_rests_on():
    result = gj.compare(SMALL, *planted(), split=["train"] * 34 + ["test"] * 2)
    assert "(from 2 test samples)" in result.headline[0]


@pytest.mark.parametrize("name", ["nested", "prepare", "equalise", "progress"])
def test_text_is_neither_a_switch_nor_a_function(name):
    with pytest.raises(gj.InputError, match=name):
        gj.compare(SMALL, *planted(), **{name: "no"})


def test_several_data_sets_are_judged_by_their_means():
    result = gj.compare(SMALL, {f"set{s}": planted(s) for s in range(5)}, nested=False, **QUICK)
    means = result.by_dataset.pivot(index="dataset", columns="model", values="auc").round(12)
    friedman = result.friedman.set_index("factor").loc["model"]
    assert friedman["p"] == pytest.approx(stats.friedmanchisquare(*means.T.to_numpy()).pvalue)
    pair = result.tests.query("factor == 'model'").iloc[2]
    assert pair["p"] == pytest.approx(stats.wilcoxon(means[pair.better] - means[pair.worse]).pvalue)
    assert "cannot detect a difference between" in repr(result)
    assert "no fair score" in repr(result)


def test_one_split_is_judged_by_mcnemar():
    X, y = planted(n=90)
    models = {size: gj.SelectClassifier("anova", size) for size in (1, 6)}
    result = gj.compare(models, X, y, split=["Train"] * 30 + ["TEST"] * 60, metric="error_rate")
    one, six = (m.fit(X[:30], y[:30]).predict(X[30:]) != y[30:] for m in models.values())
    expected = stats.binomtest(int(sum(one & ~six)), int(sum(one != six))).pvalue
    assert result.tests["p"].item() == pytest.approx(expected)
    assert result.tests["difference"].item() == pytest.approx(abs(one.mean() - six.mean()))


def test_presets_hold_the_papers_settings():
    cells = {entry.name: entry.model for entry in PRESETS["dittman2015"].models.entries()}
    assert len(cells) == 72
    assert cells["roc 200 logistic boosting"].estimator.ridge == 1e-8
    narrowed = preset_from_names(
        "dittman2015", {"classifiers": ["logistic"], "sizes": ["7"]}, [], "classes"
    )
    assert {(e.model.estimator.ridge, e.model.size) for e in narrowed.models.entries()} == {
        (1e-8, 7)
    }
    second = gj.compare("seijo2016", *planted(), nested=False)
    assert (second.metric, second.table.shape) == ("error_rate", (13, 1))
    assert set(zip(second.folds.n_train, second.folds.n_test, strict=True)) == {(24, 12)}


def test_saving_keeps_names_as_text_and_earlier_results_safe(tmp_path):
    models = {r"=$\frac{$": gj.SelectClassifier("anova", 2), "b": gj.SelectClassifier("roc", 2)}
    result = gj.compare(models, *planted(), **QUICK)
    result.save(tmp_path / "out")
    assert set(pd.read_csv(tmp_path / "out/folds.csv")["model"]) == {r"'=$\frac{$", "b"}
    assert (
        json.loads((tmp_path / "out/summary.json").read_text())["nested_score"]
        == result.nested_score
    )
    assert list((tmp_path / "out").rglob("tukey.png"))
    with pytest.raises(gj.InputError, match="earlier results"):
        result.save(tmp_path / "out")


def test_one_model_needs_no_nesting():
    result = gj.compare({"only": gj.SelectClassifier()}, *planted(), **QUICK)
    assert result.nested_score == pytest.approx(result.summary["auc"].item())
    assert result.tests.empty
    assert repr(result).startswith("The only model")


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({}, {}, "Give the models"),
        ("dittman", {}, "Did you mean 'dittman2015'"),
        ({"cfs": gj.CFSSelector()}, {}, "not a classifier"),
        (gj.Grid(sizes=[5, 5]), {}, "'5' twice"),
        (gj.Grid(rankers=[]), {}, "no rankers"),
        (gj.Grid(ensembles="baging"), {}, "Did you mean 'bagging'"),
        (gj.Grid(sizes=range(1, 200)), {}, "too many"),
        (gj.Grid(others={"roc 10 knn": GaussianNB()}), {}, "Two models"),
        (SMALL, {"metric": "accuracy"}, "Unknown metric"),
        (SMALL, {"split": ["train", "other"] * 18}, "'other'"),
        (SMALL, {"split": "split"}, "only a Cohort"),
        (SMALL, {"split": ["train"] * 35 + ["test"]}, "no AUC"),
        (SMALL, {"split": ["train"] * 2 + ["test"] * 34}, "too small for the nested"),
        (SMALL, {"split": ["train", "test"] * 18, "folds": 3}, "Give one"),
        (SMALL, {"batch": np.arange(36) % 2, "metric": "mcc"}, "telling the batches apart"),
    ],
)
def test_bad_requests_are_refused(models, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.compare(models, *planted(), **options)


def test_an_error_names_its_data_set():
    with pytest.raises(gj.InputError, match=r"Data set 'tiny'.*too few"):
        gj.compare(SMALL, {"fine": planted(), "tiny": planted(n=6)})

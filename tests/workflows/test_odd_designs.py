"""Small, lopsided and oddly named studies in the main job."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, planted
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import genejury as gj
from genejury.design.permutations import shuffles_of
from genejury.resampling.study import as_study

ROWS = np.arange(40)
CROSSED = (ROWS + ROWS // 2) % 2  # every pair lies across two batches, half of them each way round


def shifted(X, batch):
    return X + 3 * np.random.default_rng(0).normal(size=(batch.max() + 1, X.shape[1]))[batch]


def test_a_plain_difference_between_five_and_five_is_not_lost_among_ties():
    cohort = planted(n=10, effect=0)
    X = cohort.X + np.outer(cohort.y == "case", np.linspace(-6, 6, 120))
    test = gj.discover(X, cohort.y, repeats=1, permutations=39, kind="logs").permutation
    assert (test.null == test.observed).any()
    assert test.p == 1 / 40


def test_pairs_across_batches_trade_labels_and_keep_every_count():
    y, patient = ROWS[:16] % 2, ROWS[:16] // 2
    batch = np.r_[CROSSED[:12], 0, 0, 1, 1]
    shuffles = shuffles_of(as_study(np.eye(16), y, patient, batch))
    others = list(shuffles.all_others())
    assert len({tuple(labels) for labels in [y, *others]}) == shuffles.count() == 20 * 2 * 2
    for labels in [*others, shuffles.draw(np.random.default_rng(0))]:
        assert (np.bincount(patient, labels) == 1).all()
        assert (np.bincount(batch, labels) == np.bincount(batch, y)).all()


def test_balanced_pairs_across_batches_are_not_confounded():
    cohort = planted()
    options = {"groups": ROWS // 2, "repeats": 1, "permutations": 19}
    X = shifted(cohort.X, CROSSED)
    assert gj.discover(X, cohort.y, batch=CROSSED, **options).verdict == "signal"
    assert gj.discover(X, cohort.y, batch=ROWS % 2, **options).verdict == "confounded"


@pytest.mark.parametrize(
    ("y", "batch"),
    [
        (ROWS % 2, np.where(ROWS == 1, 0, ROWS % 2)),
        (np.where(ROWS < 28, ROWS % 2, 2), np.where(ROWS < 28, ROWS // 2 % 2, 2)),
    ],
    ids=["one stray sample", "a third class in a batch of its own"],
)
def test_no_signature_is_claimed_where_batches_keep_a_class_apart(y, batch):
    found = gj.discover(shifted(planted().X, batch), y, batch=batch, **QUICK)
    assert (found.verdict, found.genes, found.model) == ("confounded", [], None)
    summary = found.summary()
    assert (summary["mcc"], summary["recall"]) == (None, None)
    assert any("read(classes=" in worry for worry in summary["worries"]) == (y.max() == 2)


def test_a_model_that_has_learnt_the_batches_is_a_worry():
    cohort = planted(effect=0)
    batch = np.where(ROWS < 12, ROWS // 4, ROWS)  # batches of one cannot be corrected
    X = cohort.X + 2 * np.outer((ROWS >= 12) * (ROWS % 2), np.ones(120))
    worries = gj.discover(X, cohort.y, batch=batch, **QUICK).summary()["worries"]
    assert "partly learnt the batches" in worries[0]


def test_a_signal_whose_interval_includes_chance_is_a_worry():
    found = gj.discover(planted(effect=0), repeats=1, permutations=19)
    lucky = replace(found, verdict="signal")
    assert "interval of the AUC includes 0.5" in lucky.summary()["worries"][0]


def test_the_classes_of_small_batches_meet_in_the_folds():
    cohort, batch = planted(n=56), np.arange(56) // 4
    found = gj.discover(cohort, batch=batch, **QUICK)
    for _, test in found.evaluation.splits:
        assert sorted(batch[test[test % 2 == 0]]) == sorted(batch[test[test % 2 == 1]])
    assert found.auc > 0.9


def test_samples_with_one_name_must_be_grouped():
    cohort = planted()
    X, y = cohort.X.set_axis([f"p{row // 2}" for row in ROWS]), cohort.y.to_numpy()
    with pytest.raises(gj.InputError, match=r"share a name.*groups=X\.index"):
        gj.discover(X, y, **QUICK)
    assert gj.discover(X, y, groups=X.index, **QUICK).paired


def test_a_forced_number_is_a_name_and_not_a_column():
    cohort, ids = planted(), np.arange(120)[::-1]
    X, features = cohort.X.set_axis(ids, axis=1), cohort.features.set_axis(ids)
    assert (
        "5" in gj.discover(replace(cohort, X=X, features=features), force_genes=[5], **QUICK).genes
    )


def test_the_model_of_an_array_predicts_arrays(tmp_path):
    X, y = planted().X.to_numpy(), planted().y.to_numpy()
    found = gj.discover(X, y, exclude_features="x0", **QUICK)
    found.model.save(tmp_path / "model.json")
    expected = found.estimator.predict_proba(found.cohort.X)
    np.testing.assert_allclose(gj.load_model(tmp_path).predict_proba(X), expected)


@pytest.mark.parametrize(("effect", "warns"), [(0, True), (2, False)])
def test_a_model_says_that_its_run_found_no_signal(effect, warns, tmp_path):
    gj.discover(planted(effect=effect), repeats=1, permutations=19).model.save(tmp_path / "m.json")
    notes = gj.predict(tmp_path / "m.json", planted(n=6).X).notes
    assert any("found no signal" in note for note in notes) == warns


def test_copies_in_a_test_set_count_once_and_take_their_patient_out():
    cohort, new = planted(genes=400), planted(n=20, genes=400, effect=0.5)
    twice = gj.Cohort(*(pd.concat([t, t]) for t in (new.X, new.y, new.samples)), new.features)
    once, doubled = (gj.discover(cohort, test_set=t, **QUICK).external for t in (new, twice))
    assert doubled.auc_interval == pytest.approx(once.auc_interval, abs=0.01)
    new.X.iloc[0] = cohort.X.iloc[0]
    grouped = replace(new, groups=pd.Series(ROWS[:20] // 2, new.X.index))
    assert gj.discover(cohort, test_set=grouped, **QUICK).external.n_samples == 18


def test_a_test_set_whose_batches_are_its_classes_says_so():
    split = np.where(ROWS < 28, "train", "test")
    batch = np.where(ROWS < 28, ROWS // 2 % 2, 2 + ROWS % 2)
    found = gj.discover(planted(), batch=batch, split=split, **QUICK)
    assert any("batches differ" in note for note in found.external.notes)


def test_a_split_of_a_comparison_parts_neither_groups_nor_copies():
    cohort, split = planted(genes=400), np.where(ROWS < 29, "train", "test")
    models = {"one": gj.SelectClassifier(size=2)}
    with pytest.raises(gj.InputError, match="both the training and the test"):
        gj.compare(
            models, replace(cohort, groups=pd.Series(ROWS // 2, cohort.X.index)), split=split
        )
    cohort.X.iloc[38] = cohort.X.iloc[0]
    ((train, _),) = gj.compare(models, cohort, split=split).trials["data"].splits
    assert train.tolist() == list(range(1, 29))


def test_one_huge_value_marks_its_sample():
    cohort = planted()
    X = cohort.X.astype("float32")
    X.iloc[3] *= 1e30
    assert "sample03" in set(gj.discover(X, cohort.y, **QUICK).flagged["sample"])


def test_folds_that_all_agree_give_a_difference_no_interval():
    row = gj.discover(planted(effect=6), **QUICK).comparisons.set_index("name").loc["t_test"]
    assert row["difference"] == 0
    assert row[["low", "high", "p"]].isna().all()


def test_patients_with_many_samples_widen_the_interval():
    cohort, model = planted(effect=6), gj.SelectClassifier(size=4)
    even, uneven = ROWS % 20, np.where(ROWS < 20, ROWS, ROWS % 2)
    lows = [gj.evaluate(model, cohort, groups=g, repeats=1).auc_interval[0] for g in (even, uneven)]
    assert lows[1] < lows[0] - 0.1


def test_an_outcome_prints_as_the_command_does():
    model = gj.discover(planted(), **QUICK).model
    assert repr(gj.predict(model, planted(n=6).X)).startswith("Predicted 6 samples")


@pytest.mark.parametrize("method", ["signature", "select"])
@pytest.mark.parametrize("unseen", [np.nan, 0])
def test_a_gene_seen_in_three_samples_is_neither_chosen_nor_tested(method, unseen):
    cohort = planted(effect=1)
    X = np.rint(2 ** (cohort.X + 8))
    X["g9"] = np.r_[9000, 20, 9100, [unseen] * 37]  # two cases, far above one control
    found = gj.discover(X, cohort.y, method=method, **QUICK)
    ranking = found.ranking.set_index("gene")
    assert "g9" not in found.genes
    assert ranking.loc["g9", "rank"] > 60
    assert np.isnan(ranking.loc["g9", "q_value"])


def test_over_a_hundred_classes_raise_no_warning(monkeypatch):
    monkeypatch.setattr("genejury.evaluation.baselines.RANDOM_SETS", 1)  # or they take seconds
    X, y = np.random.default_rng(0).normal(size=(204, 2)), np.arange(204) % 102
    found = gj.discover(X, y, method="select", max_genes=1, folds=2, **QUICK)
    assert found.signature.filter(like="detected_").shape == (1, 102)


def test_a_held_out_batch_is_centred_like_the_others():
    cohort, batch = planted(n=60), np.arange(60) // 20
    found = gj.discover(
        cohort.X - 8 * (batch == 2)[:, None], cohort.y, batch=batch, normalise="none", **QUICK
    )
    assert (found.batches["auc"] > 0.95).all()


def test_a_model_that_knows_only_the_site_validates_as_chance():
    def study(n, seed):
        cohort = planted(n=n, effect=0, seed=seed)
        site = (cohort.y == "case").to_numpy() ^ (np.arange(n) % 10 < 2)
        return cohort.X + 4 * np.outer(site, np.arange(120) < 10), cohort.y, site

    model, (X, y, site) = gj.discover(*study(80, 0)[:2], **QUICK).model, study(400, 1)
    found = gj.validate(model, X, y, batch=site)
    assert found.pooled_auc == gj.validate(model, X, y).auc > 0.75
    assert found.auc_interval[0] < 0.5 < found.auc_interval[1]
    assert found.sensitivity.value + found.specificity.value == pytest.approx(1, abs=0.05)
    assert found.brier > gj.validate(model, X, y).brier
    assert gj.validate(model, X, y, batch=y).auc is None


def test_options_reach_a_classifier_object_or_are_refused():
    found = gj.discover(planted(), method=gj.SignatureClassifier(), max_genes=2, **QUICK)
    assert (len(found.genes), found.settings.max_genes) == (2, 2)
    assert gj.discover(planted(), method=gj.SignatureClassifier(3), **QUICK).settings.max_genes == 3
    with pytest.raises(gj.InputError, match="max_genes would have no effect"):
        gj.discover(planted(), method=gj.SelectClassifier(), max_genes=2, **QUICK)


def test_a_discovery_can_be_pickled():
    found = gj.discover(planted(), repeats=1, permutations=19)
    assert pickle.loads(pickle.dumps(found)).summary() == found.summary()


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_search_keeps_the_groups_and_batches(in_pipeline):
    cohort, batch, model = planted(effect=1), ROWS // 20, gj.SignatureClassifier(5, random_state=0)
    search = GridSearchCV(model, {"max_genes": [5]}, cv=2)
    design = {"groups": ROWS // 4, "batch": batch, "folds": 2, "repeats": 1}
    plain, searched = (
        gj.evaluate(one, shifted(cohort.X, batch), cohort.y, **design)
        for one in (model, Pipeline([("search", search)]) if in_pipeline else search)
    )
    np.testing.assert_allclose(np.vstack(searched.outputs), np.vstack(plain.outputs), atol=1e-9)


def test_a_wrapper_that_cannot_pass_on_the_groups_says_so():
    vote = VotingClassifier([("own", gj.SignatureClassifier())], voting="soft")
    with pytest.warns(UserWarning, match="VotingClassifier cannot pass groups"):
        gj.evaluate(vote, planted(), groups=ROWS // 4, folds=2, repeats=1)

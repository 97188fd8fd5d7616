import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import close, counts, exported, fitted
from reference import study_table

import genejury as gj
from genejury import InputError

X, Y = counts()
NEW, TRUTH = counts(20, seed=1)


def marked(model, table, mark, **options):
    return model.predictions(table, **options).marks[mark].tolist()


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda t: t.iloc[:, ::-1].assign(extra=1.0, note="text"),
        lambda t: t.T,
        lambda t: t.T.reset_index(),
        lambda t: t.astype("Int64"),
        lambda t: pl.from_pandas(t.reset_index()),
        lambda t: pl.from_pandas(t.T.reset_index()),
    ],
)
def test_genes_are_found_by_name_in_any_frame(reshaped):
    close(exported().predict_proba(reshaped(NEW)), fitted("recipe").predict_proba(NEW))


def test_a_path_is_read(tmp_path):
    NEW.T.to_csv(tmp_path / "new.csv")
    close(exported().predict_proba(tmp_path / "new.csv"), fitted("recipe").predict_proba(NEW))


def test_absent_genes_are_named_with_their_near_matches():
    renamed = NEW.rename(columns={"Gene0": "GENE-0", "Gene1": "Gene1.12"}).drop(columns="Gene2")
    with pytest.raises(InputError, match="lacks 3 of") as refusal:
        exported("knn").predict(renamed)
    assert "'Gene0', 'Gene1', 'Gene2'." in str(refusal.value)
    assert "'GENE-0' for 'Gene0'; 'Gene1.12' for 'Gene1'." in str(refusal.value)
    with pytest.raises(InputError, match="lacks 8 of the model's 8"):
        exported("knn").predict(NEW.add_prefix("x"), fill_absent=True)


def test_a_filled_gene_is_at_its_training_average_and_the_rows_are_marked():
    lacking = NEW.drop(columns="Gene0")
    at_mean = fitted("knn").predict_proba(NEW.assign(Gene0=X["Gene0"].mean()))
    close(exported("knn").predict_proba(lacking, fill_absent=True), at_mean)
    assert all(marked(exported("knn"), lacking, "genes_filled", fill_absent=True))
    # This model reads a gap as below detection, which an absent gene is not.
    parts = exported("totals").explain(lacking, fill_absent=True)
    close(parts.query("gene == 'Gene0'")["contribution"], np.zeros(len(NEW)))


def test_too_few_reference_genes_are_refused():
    model = exported()
    others = [gene for gene in X if gene not in model.genes_]
    assert "has 115 of them" in model.predictions(NEW.drop(columns=others[:5])).notes[0]
    for kept in NEW[model.genes_], NEW.drop(columns=others[:13]):
        with pytest.raises(InputError, match=r"on 120 genes.*needs 108"):
            model.predict(kept, fill_absent=True)
    panel = exported("panel")
    close(panel.predict_proba(NEW[panel.required_genes_]), fitted("panel").predict_proba(NEW))
    with pytest.raises(InputError, match="normalises each sample on"):
        panel.predict(NEW.drop(columns=np.setdiff1d(panel.required_genes_, panel.genes_)[0]))


@pytest.mark.parametrize("gap", [np.nan, 0])
@pytest.mark.parametrize("name", ["recipe", "totals"])
def test_a_sample_without_its_reference_genes_gets_no_call_and_stops_no_other(name, gap):
    holed = NEW.copy()
    holed.loc["patient-1-3", ~X.columns.isin(exported(name).genes_)] = gap
    with pytest.raises(InputError, match="'patient-1-3' cannot be normalised"):
        exported(name).predict(holed.loc[["patient-1-3"]])
    is_whole, model = holed.index != "patient-1-3", exported(name)
    assert marked(model, holed, "unmeasured") == list(~is_whole)
    assert model.predict(holed)[3] is None
    assert np.isnan(model.predict_proba(holed)[3]).all()
    close(model.predict_proba(holed)[is_whole], model.predict_proba(NEW[is_whole]))
    assert gj.validate(model, holed, counts(len(NEW), seed=1)[1]).n_scored == len(NEW) - 1


@pytest.mark.parametrize("with_training", [True, False])
@pytest.mark.parametrize("name", ["recipe", "panel", "knn", "logistic", "svm"])
def test_logs_are_refused_for_counts_but_brightness_is_not(name, with_training):
    model = exported(name) if with_training else gj.export_model(fitted(name))
    logs = np.log2(NEW + 1)
    for other in logs, logs.iloc[0], np.log10(NEW + 1), logs - logs.mean():
        with pytest.raises(InputError, match="another kind"):
            model.predict(other)
    for factor in 12, 1 / 12:
        assert not any(marked(model, NEW * factor, "another_kind"))
    assert marked(model, pd.concat([logs[:1], NEW[1:3]]), "another_kind") == [True, False, False]


@pytest.mark.parametrize(
    "estimator", [gj.SignatureClassifier(8, normalise="none"), gj.SelectClassifier("anova", 8)]
)
def test_counts_are_refused_for_logs_and_brighter_logs_are_marked(estimator):
    model = gj.export_model(estimator.fit(np.log2(X + 1), Y), np.log2(X + 1))
    for other in NEW, NEW.iloc[0]:
        with pytest.raises(InputError, match="trained on logged values"):
            model.predict(other)
    assert all(marked(model, np.log2(12 * NEW + 1), "far"))


@pytest.mark.parametrize("spread", [0.3, 1])
@pytest.mark.parametrize(
    "estimator",
    [gj.SelectClassifier("anova", 30), gj.SignatureClassifier(1), gj.SignatureClassifier(8)],
)
def test_ratios_are_refused_for_log_ratios(estimator, spread):
    logs, new = (spread * (np.log2(table + 1) - np.log2(X + 1).mean()) for table in (X, NEW))
    model = gj.export_model(estimator.fit(logs, Y), logs)
    assert not any(marked(model, new, "another_kind"))
    for ratios in 2**new, 2 ** new.iloc[0]:
        with pytest.raises(InputError, match="another kind"):
            model.predict(ratios)


def test_a_case_whose_signature_genes_are_all_raised_is_not_taken_for_ratios():
    logs = np.log2(X + 1) - np.log2(X + 1).mean()
    model = gj.export_model(gj.SignatureClassifier(3).fit(logs, Y), logs)
    case = logs[:1].assign(**dict.fromkeys(model.genes_, 1.2))
    close(model.predict_proba(case[model.genes_]), model.predict_proba(case))


@pytest.mark.parametrize("name", ["recipe", "knn", "logistic"])
def test_few_like_samples_are_far_but_most_scrambled_ones_are(name):
    like = counts(400, seed=2)[0]
    scrambled = pd.DataFrame(np.random.default_rng(0).permuted(like, axis=1), columns=X.columns)
    assert np.mean(marked(exported(name), like, "far")) < 0.03
    assert np.mean(marked(exported(name), scrambled, "far")) > 0.6


def test_brightness_is_marked_only_where_the_model_cannot_remove_it():
    close(exported().predict_proba(12 * NEW), exported().predict_proba(NEW))
    assert not any(marked(exported(), 12 * NEW, "far"))
    assert all(marked(exported("knn"), 12 * NEW, "far") + marked(exported("knn"), NEW / 12, "far"))


def test_a_sample_with_no_signature_values_is_marked():
    holed = NEW[:2].copy()
    holed.iloc[0] = np.nan
    assert marked(exported("svm"), holed, "mostly_missing") == [True, False]


def test_prostate_test_rows_are_classified_though_twelve_times_brighter():
    table = study_table("prostate")
    train, test = (table[table["split"] == part] for part in ("train", "test"))
    genes = train.drop(columns=["sample", "label", "split"])
    estimator = gj.SignatureClassifier(random_state=0).fit(genes, train["label"])
    assert np.mean(gj.export_model(estimator, genes).predict(test) == test["label"]) > 0.8


def test_an_unseen_or_unnamed_batch_is_left_uncorrected_and_marked():
    batch = np.repeat([1, 2], 20)
    shifted = X.assign(Gene0=X["Gene0"] * batch)
    estimator = gj.SignatureClassifier(8, random_state=0).fit(shifted, Y, batch=batch)
    model = gj.export_model(estimator, shifted, batch=batch)
    given = ["1", "2.0", "3", None]
    close(model.predict_proba(NEW[:4], given), estimator.predict_proba(NEW[:4], [1, 2, 3, 3]))
    assert marked(model, NEW[:4], "batch_uncorrected", batch=given) == [False, False, True, True]
    assert all(marked(model, NEW, "batch_uncorrected"))
    assert not any(marked(exported(), NEW, "batch_uncorrected"))


@pytest.mark.parametrize(("cell", "message"), [(np.inf, "infinite"), ("n/a", "not numbers")])
def test_a_bad_cell_is_refused_with_its_gene(cell, message):
    with pytest.raises(InputError, match=f"{message}.*'Gene1'"):
        exported().predict(NEW.assign(Gene1=cell))


@pytest.mark.parametrize(("name", "n_classes", "gaps"), [("recipe", 2, 0), ("logistic", 3, 0.05)])
def test_contributions_add_up_to_the_prediction(name, n_classes, gaps):
    model = exported(name, n_classes, gaps)
    new = counts(6, seed=1, n_classes=n_classes, gaps=gaps)[0]
    score = model.explain(new).groupby(["sample", "class"])["contribution"].sum().unstack()
    odds = np.exp(score.reindex(index=new.index, columns=model.classes_, fill_value=0))
    close(odds.div(odds.sum(axis=1), axis=0), model.predict_proba(new))


@pytest.mark.parametrize("name", ["knn", "boosting"])
def test_other_models_have_no_formula(name):
    assert not exported(name).is_linear
    with pytest.raises(InputError, match="no formula"):
        exported(name).formula()


def test_a_repeated_name_resolves_as_in_training_or_is_refused(tmp_path):
    def named(table, *copies):
        return table.set_axis([*copies, *table.columns[len(copies) :]], axis=1)

    estimator = gj.SelectClassifier("anova", 8).fit(named(X, "A", "A.2", "A.3"), Y)
    model, explicit = gj.export_model(estimator), named(NEW, "A", "A.2", "A.3")
    repeating = named(NEW, "A", "A", "A")
    repeating.T.to_csv(tmp_path / "same.csv")
    repeating.T[::-1].to_csv(tmp_path / "turned.csv")
    for table in repeating, tmp_path / "same.csv", explicit.iloc[:, ::-1].assign(**{"Gene3.2": 1}):
        close(model.predict_proba(table), estimator.predict_proba(explicit))
    for table, reason in [
        (repeating.iloc[:, ::-1], "training data's order"),
        (tmp_path / "turned.csv", "training data's order"),
        (named(NEW, "A", "A", "A", "Gene3", "A"), "4 times and the training data 3"),
        (named(NEW, "A", "A", "A", "Gene3", "Gene3"), "2 times and the training data 1"),
        (named(NEW, "A", "A.1", "A.2"), "from .1"),
    ]:
        with pytest.raises(InputError, match=f"unclear which gene.*{reason}"):
            model.predict(table, fill_absent=True)


def test_a_ratio_that_rounds_to_zero_is_still_a_ratio():
    logs, new = (np.log2(table + 1) - np.log2(X + 1).mean() for table in (X, NEW))
    model = gj.export_model(gj.SelectClassifier("anova", 30).fit(logs, Y), logs)
    with pytest.raises(InputError, match="another kind"):
        model.predict((2**new).assign(faint=0.0))

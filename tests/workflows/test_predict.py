from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from cohorts import planted

import genejury as gj
from genejury.io.cohort import take_samples
from genejury.io.gene_ids import find_regrouped
from genejury.model.probes import with_probes
from genejury.workflows.pool import match_test_set

A, B = planted(seed=0), planted(seed=1)
GENES = A.X.columns


def named(cohort, genes, **features):
    genes = pd.Index(genes)
    return replace(
        cohort, X=cohort.X.set_axis(genes, axis=1), features=pd.DataFrame(features, genes)
    )


@cache
def model(pattern="g{}", portable=False):
    X = named(A, map(pattern.format, range(len(GENES)))).X
    return gj.export_model(gj.SignatureClassifier(5, portable=portable).fit(X, A.y), X)


@cache
def graded():
    fitted = gj.SignatureRegressor(5).fit(A.X, A.X["g0"].rank() // 14 + 1)
    return gj.export_model(fitted, provenance={"grades": {"low": 1, "a": 2, "b": 2, "high": 3}})


@pytest.mark.parametrize(
    ("trained", "new"),
    [("g{}", "G{}"), ("ENSG{:011}.4", "ENSG{:011}.12"), ("P{0:05};Q{0:05}", "O{0:05};Q{0:05}")],
)
def test_ids_are_found_in_another_form_and_either_way_round(trained, new):
    same, X = (named(B, map(form.format, range(len(GENES)))).X for form in (trained, new))
    found = model(trained).predictions(X.T if "ENS" in new else X)
    assert np.array_equal(found.proba, model(trained).predict_proba(same))
    assert "in another form" in found.notes[0]


def test_a_protein_group_is_matched_only_where_no_other_is_as_close():
    wanted = ["P10636-2;P10636-6", "P02741", "P11111;P22222", "P33333", "P44444", "k__A;g__B"]
    names = ["P10636-6", "A0A0B4J2D5;P02741", "P11111", "P22222", "P33333;P44444", "k__A"]
    assert find_regrouped(wanted, names) == {"P10636-2;P10636-6": 0, "P02741": 1}
    assert find_regrouped(["P11111", "P11111;P22222"], ["P11111"]) == {}


def test_regrouped_proteins_are_pooled():
    old, new = ([form.format(k) for k in range(len(GENES))] for form in ("P{:05}", "P{:05};O99999"))
    assert np.array_equal(gj.pool([named(A, old), named(B, new)]).X, np.vstack([A.X, B.X]))


def test_the_annotation_serves_where_no_id_is_the_models():
    chip = named(B, "probe_" + GENES, symbol=GENES)
    assert np.array_equal(model().predict_proba(chip), model().predict_proba(B))


def test_a_map_of_several_ids_gives_a_portable_model_one_answer_on_any_scale():
    X = np.exp(pd.concat([B.X.add_prefix("a"), A.X.add_prefix("b")], axis=1) / B.X.std().max())
    pairs = pd.Series([*GENES, *GENES], X.columns)
    plain, logged = (gj.predict(model(portable=True), x, gene_map=pairs) for x in (X, np.log(X)))
    assert plain.table.equals(logged.table)


def test_an_adapted_model_with_probes_opens_again(tmp_path):
    chip = {gene: [f"{gene}_at"] for gene in GENES}
    trained = with_probes(model(portable=True), replace(A, probes=(chip,)))
    adapted = gj.adapt_model(trained, B.X.drop(columns=GENES.difference(trained.genes_)[:9]))
    adapted.save(tmp_path / "model.json")
    assert gj.load_model(tmp_path).predict_proba(B) == pytest.approx(adapted.predict_proba(B))


def test_a_test_sets_missing_values_do_not_change_the_training_genes():
    training, test = match_test_set(A, replace(B, X=B.X.assign(g0=np.nan).drop(columns="g1")))
    assert training.X.equals(A.X.drop(columns="g1"))
    assert test.X["g0"].isna().all()


def test_a_signature_gene_with_no_value_is_named():
    gene = model().genes_[0]
    assert f"genes: {gene!r}" in model().predictions(B.X.assign(**{gene: np.nan})).notes[0]


def test_an_undeclared_patient_counts_once_in_a_validation():
    rows = np.repeat(np.arange(len(B.X)), 3)
    names = pd.Index([f"run{k}" for k in range(len(rows))])
    y = B.y.sample(frac=1, random_state=0).iloc[rows].set_axis(names).mask(names == "run0")
    donors = pd.Series([f"D{row}" for row in rows], names)
    runs = replace(B, X=B.X.iloc[rows].set_axis(names), y=y, samples=donors.to_frame("Donor ID"))
    found, declared, declined = (
        gj.predict(model(), cohort).validation.score_interval
        for cohort in (runs, replace(runs, groups=donors), replace(runs, declined={"group"}))
    )
    assert found == pytest.approx(declared)
    assert np.ptp(found) > 1.3 * np.ptp(declined)
    one_class = take_samples(runs, (y == y.iloc[1]).to_numpy())
    assert gj.predict(model(), one_class).validation.score is None


def test_grades_are_read_as_in_training(tmp_path):
    B.X.assign(grade=np.resize(["high", "B", "low", "a"], len(B.X))).to_csv(tmp_path / "new.csv")
    found = gj.predict(graded(), tmp_path / "new.csv", outcome="grade")
    assert found.table["outcome"][:4].tolist() == [3, 2, 1, 2]
    assert list(found.predictions.explain()) == ["sample", "gene", "contribution"]


def test_another_kind_of_outcome_and_a_switch_in_words_are_refused():
    with pytest.raises(gj.InputError, match="the options give classes"):
        gj.predict(graded(), B)
    with pytest.raises(gj.InputError, match="adapt= takes True or False"):
        gj.predict(model(), B, adapt="no")


@pytest.mark.parametrize(("impute", "marked"), [("mean", [True, True]), ("low", [False, True])])
def test_values_below_detection_mark_a_sample_only_if_it_has_no_other(impute, marked):
    predictor = model().predictor
    preparation = replace(predictor.preparation, impute=impute)
    X = B.X[:2].assign(**dict.fromkeys(model().genes_, np.nan))
    X.loc[X.index[0], model().genes_[0]] = 0.0
    found = replace(model(), predictor=replace(predictor, preparation=preparation)).predictions(X)
    assert found.marks["mostly_missing"].tolist() == marked

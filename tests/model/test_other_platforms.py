import numpy as np
import pandas as pd
import pytest
from made_up import close, counts, exported, fitted

import genejury as gj
from genejury import InputError

X, Y = counts()
NEW, TRUTH = counts(60, seed=1)
PROBES = {f"{number}_at": gene for number, gene in enumerate(X)}


def on_an_array(table):
    """Logs, with a gain and an offset for each gene."""
    rng = np.random.default_rng(5)
    return np.log2(table + 1) * rng.uniform(0.6, 1, 120) + rng.normal(0, 1, 120)


@pytest.mark.parametrize("form", ["dictionary", "reversed", "wide file"])
def test_a_gene_map_translates_ids(form, tmp_path):
    table = pd.DataFrame({"about": "a gene", "symbol": X.columns, "probe": list(PROBES)})
    table.to_csv(tmp_path / "map.csv", index=False)
    forms = {"dictionary": PROBES, "reversed": table.iloc[:, 1:], "wide file": tmp_path / "map.csv"}
    outcome = gj.predict(exported(), NEW.set_axis(list(PROBES), axis=1).T, gene_map=forms[form])
    close(outcome.predictions.proba, fitted("recipe").predict_proba(NEW))
    assert outcome.table["sample"].tolist() == NEW.index.tolist()


def test_several_ids_of_a_gene_are_averaged_and_other_genes_keep_their_names():
    split = NEW.assign(a=NEW["Gene0"] - 3, b=NEW["Gene0"] + 3).drop(columns="Gene0")
    outcome = gj.predict(exported(), split, gene_map={"a": "Gene0", "b": "Gene0", "c": "Gene1"})
    close(outcome.predictions.proba, fitted("recipe").predict_proba(NEW))
    assert "averaged for 'Gene0'" in outcome.notes[0]
    with pytest.raises(InputError, match="No row of the gene map links"):
        gj.predict(exported(), split, gene_map={"a": "TP53"})


@pytest.mark.parametrize("name", ["recipe", "panel", "knn", "svm", "prepared"])
def test_adapting_carries_a_model_to_another_platform(name, tmp_path):
    other = on_an_array(NEW)
    outcome = gj.predict(exported(name), other.iloc[:, 59::-1], adapt=True, fill_absent=True)
    assert np.mean(outcome.table["prediction"] == TRUTH.to_numpy()) > 0.85
    assert outcome.table["marks"].str.contains("adapted").all()
    assert "depends on the other samples" in " ".join(outcome.describe())

    adapted = gj.adapt_model(exported(name), other)
    adapted.save(tmp_path / "model.json")
    alone = gj.load_model(tmp_path / "model.json").predict_proba(other.iloc[7])
    close(alone, adapted.predict_proba(other)[7:8])


@pytest.mark.parametrize("name", ["recipe", "logistic", "prepared"])
def test_adapting_to_the_training_data_changes_next_to_nothing(name):
    adapted = gj.adapt_model(exported(name), X.iloc[:, ::-1])
    np.testing.assert_allclose(adapted.predict_proba(X), fitted(name).predict_proba(X), atol=1e-6)


def test_an_absent_or_constant_gene_is_given_its_training_average_when_adapting():
    expected = fitted("logistic").predict_proba(X.assign(Gene0=X["Gene0"].mean()))
    for table in X.drop(columns="Gene0"), X.assign(Gene0=7.0):
        result = gj.predict(exported("logistic"), table, adapt=True, fill_absent=True).predictions
        np.testing.assert_allclose(result.proba, expected, atol=1e-9)
        assert result.marks["genes_filled"].all()
    with pytest.raises(InputError, match="lacks 1 of"):
        gj.predict(exported(), X.drop(columns="Gene0"), adapt=True)


def test_adapting_needs_a_cohort_and_the_training_spread():
    with pytest.raises(InputError, match="at least 10 samples"):
        gj.adapt_model(exported(), NEW[:9])
    with pytest.raises(InputError, match="with the training matrix"):
        gj.adapt_model(gj.export_model(fitted("logistic")), NEW)

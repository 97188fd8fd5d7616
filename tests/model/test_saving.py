import json
import re

import numpy as np
import pandas as pd
import pytest
from made_up import ESTIMATORS, close, counts, exported, fitted
from reference import FIXTURES
from sklearn.naive_bayes import GaussianNB

import genejury as gj
from genejury import InputError

X, Y = counts()
NEW = counts(12, seed=1)[0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path, force=True)
    return gj.load_model(path)


@pytest.mark.parametrize(("n_classes", "gaps"), [(2, 0.0), (3, 0.05)])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_loaded_model_predicts_as_the_fitted_one_together_and_alone(name, n_classes, gaps, path):
    estimator = fitted(name, n_classes, gaps)
    model = reloaded(exported(name, n_classes, gaps), path)
    new = counts(6, seed=1, n_classes=n_classes, gaps=gaps)[0]
    expected = estimator.predict_proba(new)
    close(model.predict_proba(new), expected)
    close(np.vstack([model.predict_proba(sample) for _, sample in new.iterrows()]), expected)
    assert model.predict(new).tolist() == estimator.predict(new).tolist()
    assert model.genes_.tolist() == estimator.genes_.tolist()
    assert model.required_genes_.tolist() == estimator.required_genes_.tolist()
    assert model.to_json() == path.read_text()
    assert "patient" not in model.to_json()


@pytest.mark.parametrize("name", ["recipe", "knn", "logistic", "svm"])
def test_version_1_files_predict_what_they_did_when_they_were_written(name, path):
    def table(file):
        return pd.read_csv(FIXTURES / "models" / file, index_col=0)

    new, expected = table("new_samples.csv"), table(f"v1_{name}.csv")
    model = gj.load_model(FIXTURES / "models" / f"v1_{name}.json")
    batch = new.pop("batch")
    close(model.predict_proba(new, batch), expected.filter(like="p_"))
    assert model.predict(new, batch).tolist() == expected["prediction"].tolist()
    model.save(path)
    assert '"version": 2' in path.read_text()
    close(gj.load_model(path).predict_proba(new, batch), expected.filter(like="p_"))


@pytest.mark.parametrize("labels", [[0, 1], [1.0, 2.0], [False, True], ["é", "癌"], ["1", "01"]])
def test_labels_keep_their_type(labels, path):
    estimator = gj.SelectClassifier("anova", 4).fit(X, labels * 20)
    gj.save_model(estimator, path)
    called = gj.load_model(path).predict(NEW).tolist()
    assert list(map(repr, called)) == list(map(repr, estimator.predict(NEW).tolist()))


def test_a_model_of_an_array_takes_an_array_of_that_width(path):
    estimator = gj.SignatureClassifier(5, random_state=0).fit(X.to_numpy(), Y.to_numpy())
    model = reloaded(gj.export_model(estimator, X.to_numpy()), path)
    close(model.predict_proba(NEW.to_numpy()), estimator.predict_proba(NEW.to_numpy()))
    with pytest.raises(InputError, match="120 genes without names"):
        model.predict(NEW.to_numpy()[:, 1:])
    with pytest.raises(InputError, match="an array has no names"):
        exported().predict(NEW.to_numpy())


def test_numbers_serve_as_gene_names(path):
    numbered = X.set_axis(range(500, 620), axis=1)
    estimator = gj.SelectClassifier("anova", 4).fit(numbered, Y)
    model = reloaded(gj.export_model(estimator, numbered), path)
    close(model.predict_proba(numbered.iloc[:, ::-1]), estimator.predict_proba(numbered))


def test_a_model_of_constant_genes_can_be_saved(path):
    flat = X * 0 + 1
    estimator = gj.SignatureClassifier(random_state=0).fit(flat, Y)
    model = reloaded(gj.export_model(estimator, flat), path)
    close(model.predict_proba(flat), estimator.predict_proba(flat))


def test_the_cut_off_is_frozen_and_counts_as_positive(path):
    cutoff = np.sort(exported().predict_proba(NEW)[:, 0])[2]
    options = {"positive": "healthy", "cutoff": cutoff, "provenance": {"seed": 1}}
    model = reloaded(gj.export_model(fitted("recipe"), **options), path)
    assert (model.predict(NEW) == "healthy").sum() == len(NEW) - 2
    assert (model.positive, model.cutoff, model.provenance["seed"]) == ("healthy", cutoff, 1)


def test_a_batch_named_after_its_one_sample_is_not_stored():
    batch = [X.index[0], *["a", "a", "b"] * 13]
    estimator = gj.SignatureClassifier(5, random_state=0).fit(X, Y, batch=batch)
    model = gj.export_model(estimator, X, batch=batch)
    assert "patient" not in model.to_json()
    close(model.predict_proba(X, batch), estimator.predict_proba(X, batch))


def test_a_normalisation_gene_costs_little_more_than_its_name_and_one_number():
    wide, y = counts(20, n_genes=3000)
    model = gj.export_model(gj.SignatureClassifier(normalise="total").fit(wide, y))
    assert len(model.to_json()) < 40 * len(model.required_genes_)


@pytest.mark.parametrize("foreign", [GaussianNB(), gj.SelectClassifier("anova", 4, GaussianNB())])
def test_a_foreign_estimator_cannot_be_saved(foreign, path):
    with pytest.raises(InputError, match="GaussianNB cannot be saved"):
        gj.save_model(foreign.fit(X, Y), path)
    assert not path.exists()


def test_saving_refuses_bad_options_and_replaces_a_file_only_by_force(path):
    with pytest.raises(InputError, match="not fitted"):
        gj.save_model(gj.SignatureClassifier(), path)
    with pytest.raises(InputError, match=r"'sick', which is no class.*'healthy', 'tumour'"):
        gj.save_model(fitted("knn"), path, positive="sick")
    with pytest.raises(InputError, match="needs `positive`"):
        gj.save_model(fitted("knn", 3, 0.05), path, cutoff=0.3)
    gj.save_model(fitted("knn"), path)
    with pytest.raises(InputError, match="exists already"):
        gj.save_model(fitted("svm"), path)
    gj.save_model(fitted("svm"), path, force=True)
    assert '"svm"' in path.read_text()


def places(value, trail=()):
    """The way to every field, and to the first item of every list."""
    inner = enumerate(value[:1]) if isinstance(value, list) else ()
    for key, item in value.items() if isinstance(value, dict) else inner:
        if key != "provenance":
            yield (*trail, key)
            yield from places(item, (*trail, key))


REMOVED = object()


def damaged(text, trail, value):
    content = holder = json.loads(text)
    for key in trail[:-1]:
        holder = holder[key]
    if value is REMOVED:
        del holder[trail[-1]]
    else:
        holder[trail[-1]] = value
    return content


@pytest.mark.parametrize("name", ["recipe", "knn", "svm"])
def test_every_change_is_refused_and_without_a_checksum_none_breaks_prediction(name, path):
    text = (FIXTURES / "models" / f"v1_{name}.json").read_text()
    new = pd.read_csv(FIXTURES / "models/new_samples.csv", index_col=0)
    for trail in places(json.loads(text)):
        for value in REMOVED, None, "x", -1, 10**400, 0.5, [], [[1]], {}, float("nan"):
            content = damaged(text, trail, value)
            if content == json.loads(text) or (trail, value) == (("checksum",), None):
                continue
            path.write_text(json.dumps(content))
            with pytest.raises(InputError) as refusal:
                gj.load_model(path)
            if "changed since" in str(refusal.value):  # well-formed, so it works or says why not
                path.write_text(json.dumps({**content, "checksum": None}))
                try:
                    total = gj.load_model(path).predict_proba(new).sum(axis=1)
                except InputError:
                    continue
                close(total, 1)


@pytest.mark.parametrize(
    ("trail", "value", "message"),
    [
        (["version"], 3, "version 3, which is newer"),
        (["committee", "members", 0, "genes", 0], 99, r"members\[0\].genes must be"),
        (["committee", "members", 0, "rule", "weights", 0], [1.0], r"weights must be 2 x \d"),
        (["committee", "members", 0, "rule", "intercept", 0], "1", "intercept must be"),
        (["committee", "members", 0, "rule", "intercept", 0], True, "intercept must be"),
        (["preparation", "centre", 0], None, "centre must be"),
        (["preparation", "knee"], float("inf"), "Infinity"),
        (["preparation", "colour"], 1, "colour is not a field"),
        (["cutoff"], 1.5, "cutoff must be at most 1"),
    ],
)
def test_the_error_names_the_field_at_fault(trail, value, message, path):
    content = damaged(exported().to_json(), trail, value)
    path.write_text(json.dumps({**content, "checksum": None}))
    with pytest.raises(InputError, match=message):
        gj.load_model(path)


def test_a_cut_off_or_foreign_file_is_refused(path):
    text = exported().to_json()
    cuts = [text[:length] for length in range(0, len(text) - 1, 211)]
    for content in [*cuts, "[" * 10**5 + '"genejury-model"', '["genejury-model"]', X.to_csv()]:
        path.write_text(content)
        with pytest.raises(InputError, match=r"damaged|not a genejury model|empty"):
            gj.load_model(path)


def test_a_file_that_another_tool_laid_out_anew_still_loads(path):
    text = json.dumps(json.loads(exported().to_json()), indent=4, sort_keys=True)
    path.write_text(re.sub(r"(\d)\.0(?=,?\n)", r"\1", text), encoding="utf-8-sig")
    close(gj.load_model(path.parent).predict_proba(NEW), exported().predict_proba(NEW))


def test_the_schema_page_documents_every_field():
    page = (FIXTURES.parents[1] / "docs/model-format.md").read_text()
    for name in "recipe", "knn", "svm":
        keys = {trail[-1] for trail in places(json.loads(exported(name).to_json()))} - {0}
        assert {key for key in keys if f"`{key}`" not in page} == set()


def test_the_spread_of_vast_training_values_does_not_overflow():
    X = np.random.default_rng(0).normal(size=(20, 5))
    model = gj.SelectClassifier("anova", 5).fit(X, np.arange(20) % 2)
    spread = gj.export_model(model, X * 1e300).training.spread
    np.testing.assert_allclose(spread, X.std(axis=0) * 1e300)

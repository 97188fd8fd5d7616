"""What the page says, for every verdict and design."""

import gc
import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import report_cases as cases
from PIL import Image

import genejury as gj
from genejury.report import assay
from genejury.report.citations import WORKS
from genejury.report.layout import count_grid
from genejury.report.methods_paragraph import methods_paragraph
from genejury.report.warnings import about_all as warnings


def words(markup):
    markup = re.sub(r"<(style|script)>.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def first_screen(name):
    return words(cases.html(name).split("<nav>")[0])


@pytest.mark.parametrize("name", cases.CASES)
def test_every_shape_of_result_gives_a_whole_page(name):
    page = cases.html(name)
    assert not re.search(r"\bnan\b|=None|\bNone%", words(page), flags=re.IGNORECASE)
    assert page.count("<figcaption>") == page.count("<figure") > 0
    assert all(s.startswith(("data:", "#")) for s in re.findall(r'(?:src|href)="([^"]*)', page))
    methods, references = page.split('class="methods">')[1].split("</section>")[0].split("</p>")
    cited = re.findall(r"[A-Z][\w-]+(?: et al\.| and [A-Z]\w+)? (?:19|20)\d\d", words(methods))
    assert {WORKS[label] for label in cited} == set(
        map(words, re.findall("<li>.*?</li>", references))
    )


@pytest.mark.parametrize(
    ("verdict", "said", "unsaid"),
    [
        ("signal", ["signal? Yes", "prediction? AUC", "G0", "one cohort"], ["Do not publish"]),
        ("no_signal", ["None found", "None to rely on", "Do not publish"], ["? AUC", "G0"]),
        ("too_few", ["Cannot tell", "Too few samples", "None to rely on"], ["? AUC", "G0"]),
        ("confounded", ["Cannot tell", "No AUC is given", "No genes"], ["Cross-validated"]),
        ("untested", ["Not tested", "may be chance findings"], ["Yes"]),
    ],
)
def test_the_first_screen_claims_no_more_than_the_verdict(verdict, said, unsaid):
    assert cases.result(verdict).verdict == verdict
    text = first_screen(verdict)
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []


def test_a_confounded_study_shows_no_gene_and_no_score_anywhere():
    assert not re.search(r"\bG\d+\b|AUC \d", words(cases.html("confounded")))
    assert list(cases.result("confounded").figures()) == ["pca"]


def test_selected_genes_come_with_their_cautions_and_the_formula():
    text = words(cases.html("signal"))
    assert "effects of selected genes are optimistic" in text
    assert "convincing even on pure noise" in text
    assert words(html.escape(cases.result("signal").model.formula())) in text
    assert "has no formula" in words(cases.html("bagged"))
    assert "cannot be saved" in words(cases.html("foreign"))


def test_a_panel_shows_its_rival_its_test_and_its_reference_genes():
    result = cases.result("designed")
    whole = result.comparisons.set_index("name").loc["whole_profile", "auc"]
    assert f"whole profile the AUC is {whole:.3f}" in first_screen("designed")
    assert f"test samples: AUC {result.external.auc:.3f}" in first_screen("designed")
    (reference,) = set(result.model.required_genes_) - set(result.genes)
    assert f"{reference} reference" in words(cases.html("designed"))


def test_a_poor_test_or_a_better_rival_is_a_warning():
    result = cases.result("designed")
    scores = replace(result.external.performance, score=0.2)
    poor = replace(result, external=replace(result.external, performance=scores))
    beaten = replace(result, comparisons=result.comparisons.assign(high=-0.01))
    level = replace(result, comparisons=result.comparisons.assign(high=0.01))
    assert any("test samples, 0.20, is below" in warning for warning in warnings(poor))
    assert any("clearly better" in warning for warning in warnings(beaten))
    assert not any("clearly better" in warning for warning in warnings(level))


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("signal", ["2 repeats of", "5-fold", "at most 8", "19 permutations"], ["batch", "group"]),
        ("no_signal", ["stopped the permutations", "Besag"], ["999 permutations"]),
        ("too_few", ["3-fold", "other arrangements"], ["Besag"]),
        ("four_classes", ["each class against the rest", "F-test"], ["cut-off"]),
        ("designed", ["sensitivity of 90%", "one batch", "covariates (age)", "Obuchowski"], []),
        ("bagged", ["10 bootstrap samples", "top 40 genes by area", "5-nearest"], ["damping"]),
        ("foreign", ["GaussianNB()", "information gain", "No permutation"], ["Dittman"]),
    ],
)
def test_the_methods_follow_the_settings(name, said, unsaid):
    text = methods_paragraph(cases.result(name))
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"method": "ensemble", "ranker": "anova,roc"}, "(ANOVA F; area under the ROC curve)"),
        ({"method": "select-boosting", "ranker": "anova"}, "up to 10 rounds of boosting"),
    ],
)
def test_the_methods_name_the_papers_ensembles(options, said):
    result = gj.discover(cases.cohort(genes=30), repeats=1, permutations=0, **options)
    assert said in methods_paragraph(result)


def test_fold_assignments_are_those_of_the_predictions():
    rows = cases.html("signal").split('id="fold-table"')[1].split("<tr>")[2:]
    shown = {cells[0]: cells[2:4] for cells in (words(row).split() for row in rows)}
    folds = cases.result("signal").predictions.pivot(
        index="sample", columns="repeat", values="fold"
    )
    assert shown == {sample: [str(fold) for fold in row] for sample, row in folds.iterrows()}


def test_the_page_stays_small_however_many_and_long_the_names():
    data = cases.cohort(genes=3000)
    genes = [f"{number}{'<&' * 300}" for number in range(3000)]
    features = pd.DataFrame({f"note {n}": ["'" * 2000] * 3000 for n in range(6)}, genes)
    data = replace(data, X=data.X.set_axis(genes, axis=1), features=features, notes=genes)
    page = gj.discover(data, repeats=1, permutations=0).to_html()
    assert len(page.encode()) < 2_000_000
    assert "of 3,000 rows; ranking.csv has them all" in page


def test_a_confusion_figure_stays_small_however_many_the_classes():
    table = np.random.default_rng(0).random((200, 200))
    names = [f"class {number}" for number in range(200)]
    plate, _ = count_grid(None, table, [], names, names)
    assert len(plate.svg()) < 500_000


@pytest.mark.parametrize("name", ["signal", "compared"])
def test_saving_writes_the_same_page_and_each_figure_twice(name, tmp_path):
    result = cases.result(name)
    result.save(tmp_path / "out")
    assert gc.isenabled()
    assert (tmp_path / "out/report.html").read_text("utf-8") == cases.html(name)
    names = re.findall(r'id="figure-(\w+)"', cases.html(name))
    files = {path.name for path in (tmp_path / "out/figures").iterdir()}
    assert files == {f"{name}.{ending}" for name in names for ending in ("svg", "png")}
    with Image.open(tmp_path / "out/figures" / f"{names[0]}.png") as image:
        assert image.width >= 690


def test_a_comparison_leads_with_the_nested_score_or_says_that_it_has_none():
    result = cases.result("compared")
    assert f"prediction? AUC {result.nested_score:.3f}" in first_screen("compared")
    assert result.provenance["data"]["matrix_sha256"] in cases.html("compared")
    assert "No fair score" in first_screen("compared_on_several")


@pytest.mark.parametrize("name", ["hostile", "confounded", "compared_on_several"])
def test_a_notebook_gets_the_answers_with_no_script_or_style_sheet(name):
    view = cases.result(name)._repr_html_()
    assert "Warnings" in view
    assert not re.search("<script|<style|<img src=x", view)


def test_the_manual_names_every_key_of_the_summary():
    manual = (Path(__file__).parents[2] / "docs/report.md").read_text("utf-8")
    assert [key for key in cases.result("designed").summary() if f"`{key}`" not in manual] == []


def test_a_class_from_one_individual_gets_no_score_and_no_folds():
    data = cases.cohort()
    donors = pd.DataFrame({"donor": np.where(data.y == "case", "D1", "D2")}, data.X.index)
    text = words(gj.discover(replace(data, samples=donors), repeats=1).to_html())
    assert "come from one individual" in text
    assert not re.search(r"\bG\d+\b|AUC \d|Fold assignments", text)


def test_only_a_batch_of_one_class_is_named_as_such():
    batch = ["May"] * 18 + ["June"] * 14 + ["May", "July"] * 4
    result = gj.discover(cases.cohort(), batch=batch, repeats=1, permutations=0)
    assert "A batch of one class only gets no AUC: 'July'." in warnings(result)


def test_a_model_of_all_genes_is_no_signature():
    sets = {"raised": [f"G{gene}" for gene in range(6)]}
    data = cases.cohort(genes=60, effect=3, names=sets["raised"])
    found = gj.discover(data, max_genes="all", gene_sets=sets, repeats=1, permutations=0)
    text = words(found.to_html())
    assert "1 stands out" in text
    assert "was fitted to the top 25 genes by t-test; differences" in text
    assert not re.search(r"(?i)(the|of) signature|random (set|genes do)|Folds:|chosen afresh", text)


def test_cohorts_that_are_standardised_are_said_to_be():
    parts = {name: cases.cohort(24, 30, effect=2.5, seed=seed) for seed, name in enumerate("AB")}
    found = gj.discover(parts, portable=False, max_genes=2, permutations=0)
    text = methods_paragraph(found)
    assert "logged if need be, and standardised on its own samples" in text
    assert not re.search("not normalised|not transformed|Nadeau", text)
    assert "at least 10 samples at a time" in assay.sentences(found)[0]


def test_duplicates_are_not_called_groups():
    data = cases.cohort()
    data.X.iloc[2] = data.X.iloc[0]
    found = gj.discover(data, max_genes=4, repeats=1, permutations=9)
    assert found.copies == [["s0", "s2"]]
    assert "group" not in methods_paragraph(found)


def test_halves_that_agree_are_no_evidence_without_a_signal():
    caution = "any agreement may be chance"
    assert caution in words(cases.html("no_signal"))
    assert caution not in words(cases.html("signal"))


def test_a_score_near_chance_is_not_called_predicting_well():
    found = replace(cases.result("no_signal"), verdict="untested", permutation=None)
    scores = found.comparisons.assign(auc=found.score)
    assert "predicting well" not in " ".join(warnings(replace(found, comparisons=scores)))

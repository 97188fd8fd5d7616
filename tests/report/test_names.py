"""Names and nouns, the assay, and what is said when there is no signal or several cohorts."""

import base64
import html
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import report_cases as cases

import genejury as gj
from genejury.cli.findings import show_findings
from genejury.errors import listed
from genejury.io.nouns import noun_of
from genejury.report import assay, wording
from genejury.report.methods_paragraph import methods_paragraph, sample_changes
from genejury.report.names import Names
from genejury.report.warnings import about_all

LINEAGE = "d__Bacteria;p__Firmicutes;c__Clostridia;f__Lachnospiraceae;"


def words(markup):
    markup = re.sub(r"<(style|script)\b.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def shown(ids, **annotation):
    return Names(pd.DataFrame(annotation, ids), ids).of(ids)


@cache
def named():
    """Metabolites, with a user's own text that says gene."""
    data = cases.cohort(genes=30, classes=("control", "gene therapy"))
    features = pd.DataFrame({"Label": [f"acid {n}" for n in range(30)]}, data.X.columns)
    options = {"repeats": 1, "permutations": 0, "max_genes": 8, "feature_name": "metabolite"}
    return gj.discover(replace(data, features=features), panel=True, **options)


def test_a_symbol_stands_alone_unless_it_is_shared_or_absent():
    names = shown(["p1", "p2", "p3", "p4", "p5"], symbol=["A", "A", "B", "---", None])
    assert names == ["A (p1)", "A (p2)", "B", "p4", "p5"]
    assert shown(["p1"], chromosome=["X"]) == ["p1"]


def test_a_description_loses_its_end_and_says_so():
    long = "Amyloid beta (A4) precursor-like protein 2, transcript variant 1"
    cystatin, amyloid = shown(["a", "b"], description=["CST3 Cystatin C (amyloid)", long])
    assert cystatin == "CST3 Cystatin C"
    assert amyloid.cut(20) == "Amyloid beta (A4) p…"


def test_a_taxon_goes_by_its_last_named_rank():
    ends = ["g__Blautia", "g__Dorea;s__longicatena", "g__;s__"]
    assert shown([LINEAGE + end for end in ends]) == [*ends[:2], "f__Lachnospiraceae;g__;s__"]
    assert shown(["OTU1", "OTU2"], Taxon=[LINEAGE + ends[0]] * 2)[1] == "g__Blautia (OTU2)"
    twins = shown([LINEAGE + "g__Blautia", "d__Bacteria;f__Other;g__Blautia"])
    assert [name.cut(19) for name in twins] == ["…iraceae;g__Blautia", "…__Other;g__Blautia"]


@pytest.mark.parametrize(
    ("ids", "form", "given", "expected"),
    [
        (["TP53", "H55933"], None, None, "genes"),
        (["cg13878093", "cg26845838"], None, None, "CpGs"),
        (["P02511;E9PJL7", "sp|O94919|ENDD1_HUMAN"], None, None, "proteins"),
        (["s__Vibrio_furnissii", LINEAGE], None, None, "taxa"),
        (["1", "2"], "MZmine", None, "metabolites"),
        (["IL6", "TNF"], "Olink (wide table)", None, "proteins"),
        (["cg13878093"], None, "probe", "probes"),
    ],
)
def test_the_noun_follows_the_option_the_ids_or_the_format(ids, form, given, expected):
    data = replace(cases.cohort(), X=pd.DataFrame(columns=ids), format=form)
    assert noun_of(data, given).many == expected


@pytest.mark.parametrize(
    "forms",
    [
        ("taxon", "taxa", "Taxa"),
        ("CpG", "CpGs", "CpGs"),
        ("miRNA", "miRNAs", "miRNAs"),
        ("antibody", "antibodies", "Antibodies"),
        ("mass", "masses", "Masses"),
        ("species", "species", "Species"),
    ],
)
def test_a_given_noun_may_be_singular_or_plural(forms):
    for given in forms[0], forms[1], f"{forms[0]}, {forms[1]}":
        noun = noun_of(cases.cohort(), given)
        assert (noun.one, noun.many, noun.cap_many) == forms


def test_names_and_the_noun_are_everywhere_but_in_the_users_text_and_the_references(capsys):
    result = named()
    page, references = re.split(r'<ul class="references">', result.to_html())
    show_findings(result)
    terminal, figures = capsys.readouterr().out, re.findall(r'svg\+xml;base64,([^"]*)', page)
    drawn = " ".join(words(base64.b64decode(figure).decode()) for figure in figures)
    for text in words(page), words(result._repr_html_()), terminal, drawn:
        assert "acid 0" in text
        assert "metabolites" in text
        assert "gene therapy" in text
        assert not re.findall(r".{20}\b[Gg]enes?\b(?! th).{20}", text)
    assert not re.search(r"\bG\d", drawn + page.split('id="formula"')[1].split("</pre>")[0])
    assert "Selection bias in gene extraction" in references
    assert "G0" in result.summary()["genes"]


def test_the_assay_is_all_that_the_model_reads():
    result = named()
    table = result.assay
    assert sorted(table["gene"]) == sorted(result.model.required_genes_)
    assert table["name"].tolist() == [gene.replace("G", "acid ") for gene in table["gene"]]
    assert table["role"].tolist() == ["signature"] * len(result.genes) + ["reference"]
    assert result.panel_trial is None


def test_a_model_with_many_references_gives_the_score_of_its_panel():
    result = cases.result("signal")
    first = result.evaluation.splits[:5]
    scores = []
    for train, test in first:
        X, y = result.cohort.X, result.cohort.y
        panel = gj.SignatureClassifier(8, panel=True, random_state=0)
        proba = panel.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])[:, 0]
        is_case = (y.iloc[test] == "case").to_numpy()
        scores.append(np.mean(proba[is_case, None] > proba[~is_case]))
    warning, panel = assay.sentences(result)
    assert "alone will not do" in warning
    assert f"its AUC is {np.mean(scores):.3f}" in panel


@pytest.mark.parametrize("name", ["no_signal", "too_few"])
def test_without_a_signal_nothing_reads_as_if_it_had_worked(name, capsys):
    result = cases.result(name)
    show_findings(result)
    page = words(cases.html(name).split('id="repeat"')[0])
    for text in page, capsys.readouterr().out:
        assert not re.findall(r".{20}(?:[Tt]he signature|What to measure|genejury predict)", text)
    assert "we put forward no signature" in methods_paragraph(result)
    assert 'id="formula"' not in cases.html(name)
    assert set(result.assay["role"]) == {"selected and reference", "reference"}


def test_cohorts_are_neither_batches_nor_folds_of_one_cohort():
    text = words(cases.html("pooled").split('id="repeat"')[0])
    assert "in 3 cohorts" in text
    assert not re.findall(r".{20}(?:[Bb]atch|\d-fold|first repeat|are from one cohort)", text)


def test_the_methods_tell_of_samples_left_out_and_classes_merged():
    table = cases.cohort(20, 5, classes=["a", "b", "c", "QC"])
    table = table.X.assign(label=table.y)
    data = gj.read(table, label="label", classes={"ab": ["a", "b"], "c": "c"}, exclude_samples="s0")
    assert sample_changes(data) == [
        "Beforehand, we left out 1 sample by name and 5 samples of other classes ('QC').",
        "The labels 'b', 'a' were merged into the class 'ab'.",
    ]
    parts = {name: cases.cohort(8, 20, seed=seed) for seed, name in enumerate("ABC")}
    parts["C"] = cases.cohort(8, 20, classes=["case"], seed=2)
    (sentence,) = sample_changes(gj.pool(parts))
    assert sentence.startswith("Beforehand, we left out the cohort C (which has only one class")


def test_confused_classes_are_named_before_any_label_is_doubted():
    data = cases.cohort(75, 30, classes=list("ABCDE"), effect=5)
    data.X.loc[data.y == "E", "G12":"G15"] -= 4.5  # E now looks much like A
    result = gj.discover(data, repeats=2, permutations=0)
    assert re.search("mistaken: (A for E|E for A)", wording.findings(result).prediction[1])
    confusion, doubt = (
        [phrase in warning for warning in about_all(result)].index(True)
        for phrase in ("often mistakes", "Check their labels")
    )
    assert confusion < doubt


def test_a_listed_path_can_be_copied_but_a_control_code_is_spelt_out():
    assert listed([r"D:\new\x.d", "a\nb"]) == r"'D:\new\x.d', 'a\nb'"


def test_the_methods_tell_that_cells_were_summed():
    genes = cases.cohort(n=120, genes=30).X.round().astype(int)
    sheet = pd.DataFrame(
        {"donor": np.arange(120) % 12, "status": ["ill", "well"] * 60}, genes.index
    )
    data = gj.read(genes, samples=sheet, label="status", pseudobulk="donor")
    found = gj.discover(data, folds=2, repeats=1, permutations=0)
    assert "Summed 120 cells by 'donor' to 12 samples" in methods_paragraph(found)

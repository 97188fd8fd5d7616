"""The page, the figures and the sentences for survival."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from survival_cases import study

import genejury as gj


def run(X, y, **options):
    return gj.discover(X, y, **{"max_genes": 4, "repeats": 1, "permutations": 19, **options})


@cache
def result(name):
    X, y = study(effect=0 if name == "no_signal" else 1)
    if name == "confounded":
        return run(X, y, batch=y["event"] * (1 + (y["time"] > y["time"][y["event"]].median())))
    if name == "designed":
        rows = np.arange(len(X))
        split = np.where(rows < 56, "train", "test")
        return run(X, y, batch=rows % 2, split=split, permutations=0)
    return run(X, y)


def words(html):
    return re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)


@pytest.mark.parametrize("name", ["signal", "no_signal", "confounded", "designed"])
def test_no_page_speaks_of_classes_or_shows_an_undefined_number(name):
    found = result(name)
    assert found.verdict == name.replace("designed", "untested")
    text = words(found.to_html()) + repr(found)
    assert not re.findall(r"(?i)\b(?:class|classes|labels|cut-off|sensitivity|nan|inf|ROC)\b", text)
    assert ("Kaplan-Meier" in text) == (name != "confounded")
    assert ("log-rank p" in text) == (name == "designed")
    assert ("Batches are pooled" in text) == (name == "designed")


def test_without_a_signal_a_notebook_claims_nothing():
    text = words(result("no_signal")._repr_html_())
    assert "Not shown to beat chance" in text
    assert "part by chance" in text


def test_the_numbers_at_risk_are_those_of_the_predictions():
    found, axes = result("signal"), Figure().subplots()
    gj.plot_kaplan_meier(found, ax=axes)
    expected = [
        str((found.predictions.query("risk_group == @group")["time"] >= tick).sum())
        for group in ("low", "high")
        for tick in axes.get_xticks()
    ]
    assert [text.get_text() for text in axes.texts] == ["At risk", *expected]
    assert axes.get_legend().get_texts()[-1].get_text() == "Permutation p = 0.05"


def test_only_an_effect_that_changes_with_time_draws_a_warning():
    X, y = study(n=300)
    rng, gene = np.random.default_rng(5), X["G0"].to_numpy() - 8
    early = rng.exponential(np.exp(-2.5 * gene))
    y = y.assign(event=True, time=np.where(early < 0.5, early, 0.5 + rng.exponential(1, 300)))
    warnings = " ".join(run(X, y, permutations=0).summary()["worries"])
    assert "risk's effect changes with time" in warnings
    assert "The effect of 'G0' changes" in warnings
    assert "changes with time" not in " ".join(result("signal").summary()["worries"])


def test_the_manual_names_every_key_that_survival_adds():
    docs = Path(__file__).parents[2] / "docs"
    text = "".join((docs / page).read_text("utf-8") for page in ("survival.md", "report.md"))
    assert not set(result("designed").summary()) - set(re.findall(r"`(\w+)", text))

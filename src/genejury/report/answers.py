"""The five questions that the first screen answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genejury.errors import counted
from genejury.report import unjudged, wording
from genejury.report.tables import shortened

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_GENES_NAMED = 10
_STEADY = 0.8

_VERDICTS = {
    "signal": "Yes",
    "no_signal": "None found",
    "too_few": "Cannot tell",
    "confounded": "Cannot tell",
    "untested": "Not tested",
}


class Answer(NamedTuple):
    """`short` is the answer at a glance, and `section` the part of the page that has more."""

    question: str
    short: str
    sentences: list[str]
    section: str = ""
    names: tuple[str, ...] = ()
    in_lines: bool = False


def first_screen(found: Discovery) -> tuple[list[Answer], list[str]]:
    """Four answers, and the warnings together with the limits of any such study."""
    text = wording.findings(found)
    short = _VERDICTS[found.verdict] + " (borderline)" * found.is_borderline
    signal = Answer("Is there a signal?", short, [text.headline, *found.undeclared.notes])
    if found.confounded:
        return [
            signal,
            Answer("How good is the prediction?", "Unknown", text.prediction),
            Answer("Which genes?", "None", [text.signature]),
            Answer("How stable?", "Not judged", ["There is no gene list to judge."]),
        ], [unjudged.explain(found).remedy, *text.warnings]
    return [
        signal._replace(section="signal"),
        _prediction(found, text.prediction[:2]),
        _genes(found, [text.signature]),
        _stability(found),
    ], _with_limits(found, text.warnings)


def _prediction(found: Discovery, sentences: list[str]) -> Answer:
    metric, chance = found.study.outcome.words["metric"], found.study.outcome.chance
    sentences.insert(1, f"For the {metric}, {chance:g} is chance and 1 is perfect.")
    short = f"{metric} {found.score:.{3 if found.score >= 0.995 else 2}f}"
    may_be_chance = found.verdict == "untested" and found.score_interval[0] <= chance
    if may_be_chance or found.verdict in ("no_signal", "too_few"):
        short, sentences = "Not shown to beat chance", sentences[:2]
    for score in found.comparisons.loc[found.comparisons["name"] == "whole_profile", found.metric]:
        sentences.append(
            f"That is for the panel; with the whole profile the {metric} is {score:.3f}."
        )
    if found.external is not None:
        sentences.append(f"On the test samples: {wording.external_sentences(found)[0]}")
    return Answer("How good is the prediction?", short, sentences, "prediction")


def _genes(found: Discovery, sentences: list[str]) -> Answer:
    short = counted(len(found.genes), "gene")
    if found.verdict in ("no_signal", "too_few"):
        return Answer("Which genes?", "None to rely on", sentences, "genes")
    if found.verdict == "untested":
        sentences.append("Without the test, such genes may be chance findings.")
    names = [shortened(gene, 32) for gene in found.genes[:_GENES_NAMED]]
    if len(found.genes) > len(names):
        names.append(f"and {len(found.genes) - len(names):,} more")
    return Answer("Which genes?", short, sentences, "genes", tuple(names))


def _stability(found: Discovery) -> Answer:
    sentences = [wording.stability_sentence(found)]
    if np.isnan(found.stability):
        return Answer("How stable?", "Undefined", sentences, "stability")
    steady = int((found.signature["frequency"] >= _STEADY - 1e-9).sum())
    sentences.append(
        f"Chosen in at least {_STEADY:.0%} of folds: {steady:,} of "
        f"{counted(len(found.genes), 'gene')}."
    )
    return Answer("How stable?", f"{found.stability:.2f} of 1", sentences, "stability")


def _with_limits(found: Discovery, warnings: list[str]) -> list[str]:
    if found.verdict == "untested":
        warnings.insert(0, "Run the permutation test before you rely on any of this.")
    if found.verdict in ("no_signal", "too_few"):
        warnings.insert(
            0, "Do not publish these genes as a signature, however good the plots look."
        )
    elif found.external is None:
        warnings.append(
            "These results are from one cohort. Test in another, and expect lower scores."
        )
    return warnings or ["None of the checks raised a warning."]

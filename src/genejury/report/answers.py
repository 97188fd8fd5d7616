"""The five questions that the first screen answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genejury.errors import counted
from genejury.report import wording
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


def title(found: Discovery) -> str:
    classes = found.study.levels.tolist()
    if found.positive is None:
        names = [shortened(name, 30) for name in classes]
        return wording.in_words(names) if len(names) <= 5 else f"{len(names):,} classes"
    case, control = (shortened(classes[n], 60) for n in (found.positive, 1 - found.positive))
    return f"{case} versus {control}"


def answers(found: Discovery) -> list[Answer]:
    """All but what should worry the reader, which is `concerns`."""
    short = _VERDICTS[found.verdict] + " (borderline)" * found.is_borderline
    signal = Answer("Is there a signal?", short, [wording.headline(found), *found.undeclared.notes])
    if found.confounded:
        return [
            signal,
            Answer("How good is the prediction?", "Unknown", wording.prediction_sentences(found)),
            Answer("Which genes?", "None", [wording.signature_sentence(found)]),
            Answer("How stable?", "Not judged", ["There is no gene list to judge."]),
        ]
    return [signal._replace(section="signal"), _prediction(found), _genes(found), _stability(found)]


def _prediction(found: Discovery) -> Answer:
    sentences = wording.prediction_sentences(found)[:2]
    sentences.insert(1, "An AUC of 0.5 is chance, and 1 is perfect.")
    short = f"AUC {found.auc:.2f}"
    if found.auc >= 0.995:
        short = f"AUC {found.auc:.3f}"
    is_level = found.verdict == "untested" and found.auc_interval[0] <= 0.5
    if is_level or found.verdict in ("no_signal", "too_few"):
        short, sentences = "Not shown to beat chance", sentences[:2]
    for auc in found.comparisons.loc[found.comparisons["name"] == "whole_profile", "auc"]:
        sentences.append(f"That is for the panel; with the whole profile the AUC is {auc:.3f}.")
    if found.external is not None:
        sentences.append(f"On the test samples: {wording.external_sentences(found)[0]}")
    return Answer("How good is the prediction?", short, sentences, "prediction")


def _genes(found: Discovery) -> Answer:
    short, sentences = counted(len(found.genes), "gene"), [wording.signature_sentence(found)]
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


def concerns(found: Discovery) -> list[str]:
    """The worries, and the limits of any such study."""
    said = wording.warnings(found)
    if found.lone_class is not None:
        return ["No analysis can mend this: measure several individuals of each class.", *said]
    if found.confounded:
        return ["No analysis can mend this: measure each class in the same batches.", *said]
    if found.verdict == "untested":
        said.insert(0, "Run the permutation test before you rely on any of this.")
    if found.verdict in ("no_signal", "too_few"):
        said.insert(0, "Do not publish these genes as a signature, however good their plots look.")
    elif found.external is None:
        said.append("All of this comes from one cohort. Expect less in another, and test it there.")
    return said or ["None of the checks raised a doubt."]

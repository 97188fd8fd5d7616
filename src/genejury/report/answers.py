"""The five questions that the first screen answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from genejury.report import assay, questions, unjudged, wording
from genejury.report.kinds import report_of
from genejury.report.names import names_of, noun_of
from genejury.report.phrases import is_standardised, is_unproven, selects, weighs_all

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_GENES_NAMED, _LONGEST_NAME = 10, 36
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


def first_screen(found: Discovery, text: wording.Findings) -> tuple[list[Answer], list[str]]:
    """Four answers, and the warnings together with the limits of any such study."""
    short = _VERDICTS[found.verdict] + " (borderline)" * found.is_borderline
    signal = Answer("Is there a signal?", short, [text.headline, *found.undeclared.notes])
    if found.confounded:
        noun = noun_of(found)
        return [
            signal,
            Answer("How good is the prediction?", "Unknown", text.prediction),
            Answer(f"Which {noun.many}?", "None", [text.signature]),
            Answer("How stable?", "Not judged", [f"There is no {noun.one} list to judge."]),
        ], [unjudged.explain(found).remedy, *text.warnings]
    return [
        signal._replace(section="signal"),
        _prediction(found),
        _genes(found, [text.signature]),
        _stability(found),
    ], _with_limits(found, [*text.warnings])


def _prediction(found: Discovery) -> Answer:
    metric, chance = found.study.outcome.words["metric"], found.study.outcome.chance
    sentences = wording.score_sentences(found)
    sentences.append(f"For the {metric}, {chance:g} is chance and 1 is perfect.")
    short = f"{metric} {found.score:.{3 if found.score >= 0.995 else 2}f}"
    may_be_chance = found.verdict == "untested" and found.score_interval[0] <= chance
    if may_be_chance or is_unproven(found):
        short = "Not shown to beat chance"
    else:
        sentences += report_of(found).prediction_sentences()[:1]
    for score in found.comparisons.loc[found.comparisons["name"] == "whole_profile", found.metric]:
        sentences.append(
            f"That is for the panel; with the whole profile the {metric} is {score:.3f}."
        )
    if found.external is not None:
        sentences.append(f"On the test samples: {wording.external_sentences(found)[0]}")
    return Answer("How good is the prediction?", short, sentences, "prediction")


def _genes(found: Discovery, sentences: list[str]) -> Answer:
    noun = noun_of(found)
    question = f"Which {noun.many}?"
    if is_unproven(found):
        return Answer(question, "None to rely on", sentences, "genes")
    if weighs_all(found):
        return Answer(question, f"All {noun.count(len(found.genes))}", sentences, "genes")
    if assay.n_others(found) > assay.FEW_REFERENCES or is_standardised(found):
        sentences = assay.sentences(found)[:1]
    if found.verdict == "untested":
        sentences.append(f"Without the test, such {noun.many} may be chance findings.")
    names = [name.cut(_LONGEST_NAME) for name in names_of(found).of(found.genes[:_GENES_NAMED])]
    if len(found.genes) > len(names):
        names.append(f"and {len(found.genes) - len(names):,} more")
    return Answer(question, noun.count(len(found.genes)), sentences, "genes", tuple(names))


def _stability(found: Discovery) -> Answer:
    sentences = [wording.stability_sentence(found)]
    if not selects(found):
        short = "Does not apply" if weighs_all(found) else "Undefined"
        return Answer("How stable?", short, sentences, "stability")
    if is_unproven(found):
        sentences.append("Folds share most of their samples, so even chance findings recur.")
        return Answer("How stable?", "Not judged", sentences, "stability")
    if short := questions.shared_in_short(found):
        sentences = [*questions.halves_sentences(found), *sentences]
        return Answer("How stable?", short, sentences, "stability")
    steady = int((found.signature["frequency"] >= _STEADY - 1e-9).sum())
    sentences.append(
        f"Chosen in at least {_STEADY:.0%} of folds: {steady:,} of "
        f"{noun_of(found).count(len(found.genes))}."
    )
    return Answer("How stable?", f"{found.stability:.2f} of 1", sentences, "stability")


def _with_limits(found: Discovery, warnings: list[str]) -> list[str]:
    if found.verdict == "untested":
        warnings.insert(0, "Run the permutation test before you rely on any of this.")
    if is_unproven(found):
        genes = noun_of(found).many
        warnings.insert(
            0, f"Do not publish these {genes} as a signature, however good the plots look."
        )
    elif found.external is None and found.study.cohorts is None:
        warnings.append(
            "These results are from one cohort. Test in another, and expect lower scores."
        )
    return warnings or ["None of the checks raised a warning."]

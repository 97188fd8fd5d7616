"""The findings in plain words, for the terminal and the page alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genejury.design.confounding import classes_apart
from genejury.errors import counted, listed
from genejury.metrics.confidence import LEVEL
from genejury.model.scale import LAST_CYCLE
from genejury.preprocess.outliers import suspect_classes

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_MANY_PERFECT = 10
_UNSTABLE = 0.4
_SMALL_CLASS = 10
_POOLED_LEAD = 0.05
_FEWEST_PER_CLASS, _GOOD_RECALL = 2, 0.9


def in_words(names: list[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _label(name: object) -> str:
    """A class's name before a number, which it must not run into."""
    return f"{name}:" if str(name)[-1:].isdigit() else str(name)


def p_text(p: float) -> str:
    return f"{p:.3g}" if p < 0.1 else f"{p:.2f}"


def unit_words(found: Discovery) -> str:
    """The scale of effects and of plotted values."""
    if found.preparation.kind == "ct":
        return f"in cycles before {LAST_CYCLE:g}"
    return "in the file's units" if found.preparation.kind == "logs" else "on a log2 scale"


def headline(found: Discovery) -> str:
    """Whether there is a signal, none, or too few samples to tell."""
    test = found.permutation
    if found.lone_class is not None:
        return (
            f"Too few samples to tell whether there is a signal: all {found.lone_class} samples "
            "come from one individual, and count as one observation however many they are."
        )
    if found.confounded:
        return (
            "No signature: batch and class cannot be told apart (they are confounded), so any "
            "difference between the classes may be a difference between batches."
        )
    if test is None:
        return "Signal not tested: the permutation test was left out."
    smallest = f"the smallest possible here is {p_text(test.smallest_p)}"
    if found.verdict == "too_few":
        lacking = "samples" if test.design_p > LEVEL else "permutations"
        return (
            f"Too few {lacking} to tell whether there is a signal: p = {p_text(test.p)}, and "
            f"{smallest}."
        )
    figures = f"(permutation p = {p_text(test.p)}; {smallest})."
    if found.verdict == "signal":
        doubt = ", but the evidence is borderline" * found.is_borderline
        return f"There is a signal{doubt}: the genes predict the class better than chance {figures}"
    if found.is_borderline:
        return (
            "No signal was found, but the evidence is borderline: shuffled labels seldom do as "
            f"well {figures}"
        )
    return f"No signal was found: shuffled labels can be predicted about as well {figures}"


def preparation_sentences(found: Discovery) -> list[str]:
    """What was done to the values."""
    equalising = found.depth.treatment if found.depth else ""
    return [*filter(None, [equalising]), *found.preparation.describe()]


def data_sentence(found: Discovery) -> str:
    study = found.study
    classes = ", ".join(f"{_label(name)} {size:,}" for name, size in found.class_sizes.items())
    design = [
        counted(len(np.unique(column)), *nouns)
        for column, *nouns in ((study.groups, "group"), (study.batch, "batch", "batches"))
        if column is not None
    ]
    within = f" in {' and '.join(design)}" if design else ""
    return (
        f"{counted(len(study.labels), 'sample')} ({classes}){within}, "
        f"{counted(study.matrix.n_genes, 'gene')}."
    )


def prediction_sentences(found: Discovery) -> list[str]:
    """How well the procedure predicts."""
    evaluation, (low, high) = found.evaluation, found.auc_interval
    if found.lone_class is not None:
        return ["No AUC is given: no model can be tested on a new individual of every class."]
    if found.confounded:
        return ["No AUC is given: there are too few pairs of different classes within a batch."]
    first = f"Cross-validated AUC {found.auc:.3f} (95% interval {low:.2f} to {high:.2f})"
    if found.study.batch is not None:
        first += f" within batches, {evaluation.pooled_auc:.3f} pooled"
    sentences = [f"{first}; MCC {evaluation.mcc:.2f}, Brier score {evaluation.brier:.3f}."]
    if found.positive is None:
        recalls = ", ".join(
            f"{_label(name)} {recall:.0%}" for name, recall in found.recalls.items()
        )
        return [*sentences, f"Recall by class: {recalls}.{batch_handling(found)}"]
    case, rates = found.study.levels[found.positive], found.rates
    ppv, npv = ("undefined" if np.isnan(rates[k]) else f"{rates[k]:.0%}" for k in ("ppv", "npv"))
    whose = "a" if found.settings.prevalence else "this study's"
    guess = "a guess, which --positive settles; " * found.outcome.positive_guessed
    return [
        *sentences,
        f"With {case} as the positive class ({guess}cut-off {found.cutoff:.3g}): sensitivity "
        f"{rates['sensitivity']:.0%}, specificity {rates['specificity']:.0%}."
        + batch_handling(found),
        f"At {whose} prevalence of {100 * rates['prevalence']:.3g}% {case}: positive predictive "
        f"value {ppv}, negative {npv}.",
    ]


def batch_handling(found: Discovery) -> str:
    """To follow the rates of calls; empty without batches."""
    if found.study.batch is None:
        return ""
    if found.evaluation.is_adjusted:
        return " These are adjusted for batch."
    return " Batches are pooled."


def stability_sentence(found: Discovery) -> str:
    if np.isnan(found.stability):
        return "Stability is undefined: every fold kept all the genes."
    shuffled = found.shuffled_stability
    beside = "" if np.isnan(shuffled) else f", against {shuffled:.2f} with shuffled labels"
    return f"Stability {found.stability:.2f} (1 is the same genes in every fold){beside}."


def signature_sentence(found: Discovery) -> str:
    size, read = len(found.genes), len(found.estimator.required_genes_)
    if not size:
        return "No genes are put forward."
    reads = f"; the model reads {read:,} in all, to normalise each sample" if read > size else ""
    if found.verdict in ("no_signal", "too_few"):
        return (
            f"The {counted(size, 'best gene')} may be chance findings, and not a signature{reads}."
        )
    return f"The signature has {counted(size, 'gene')}{reads}."


def comparison_sentences(found: Discovery) -> list[str]:
    """One for each other model on the same folds."""
    sentences = []
    for row in found.comparisons.dropna(subset="auc").itertuples():
        if row.name == "depth" and found.depth is not None and found.depth.is_equalised:
            sentences.append(f"{row.model}, before the samples were made alike: AUC {row.auc:.3f}.")
            continue
        lead = "the genes add" if row.name == "clinical_and_genes" else "the signature's lead is"
        limits = "" if np.isnan(row.low) else f" (95% interval {row.low:+.3f} to {row.high:+.3f})"
        sentences.append(f"{row.model}: AUC {row.auc:.3f}; {lead} {row.difference:+.3f}{limits}.")
    return [] if found.confounded else sentences


def batch_sentences(found: Discovery) -> list[str]:
    """One for each batch, as predicted by a model of the others."""
    if found.batches is None:
        return []
    rows = found.batches[["batch", "auc", "note"]].itertuples(index=False)
    return [
        f"{name}: " + (f"no AUC ({note})." if note else f"AUC {auc:.3f}.")
        for name, auc, note in rows
    ]


def external_sentences(found: Discovery) -> list[str]:
    """The one evaluation on the test samples."""
    if (test := found.external) is None:
        return []
    said = []
    if test.auc is not None and test.auc_interval is not None:
        low, high = test.auc_interval
        said.append(
            f"AUC {test.auc:.3f} (95% interval {low:.2f} to {high:.2f}) on "
            f"{counted(test.n_scored, 'sample')}"
            + (
                "."
                if test.auc_within_batches is None
                else f" within batches, {test.pooled_auc:.3f} pooled."
            )
        )
    if test.brier is None:
        return [
            *said,
            *test.notes,
            *["--adapt and --allow-shift are options of genejury predict."] * test.shifted,
        ]
    right = ", ".join(f"{rate.right} of {rate.n} {name}" for name, rate in test.recall.items())
    right += ", adjusted for batch" * test.rates_adjusted_for_batch
    return [*said, f"Called right: {right}. Brier score {test.brier:.3f}.", *test.notes]


def warnings(found: Discovery) -> list[str]:
    """What a reviewer would ask about, the gravest first."""
    return [
        *_of_depth(found),
        *_of_design(found),
        *_of_scores(found),
        *_of_genes(found),
        *_of_samples(found),
    ]


def _of_depth(found: Discovery) -> list[str]:
    if (depth := found.depth) is None or not depth.predicts_class:
        return []
    auc = found.comparisons.set_index("name").loc["depth", "auc"]
    cause = (
        "Sequencing depth or brightness, or the number of detected genes, differs between the "
        f"classes (p = {p_text(depth.p)}; AUC {auc:.2f} from these alone)."
    )
    if depth.is_equalised:
        return [
            f"{cause} {depth.treatment} The verdict, the scores and the genes rest on what is "
            "left. --no-equalise keeps the values as they are."
        ]
    if not found.settings.equalise or found.settings.normalise == "none":
        return [f"{cause} The samples were not made alike, so any signal may be that alone."]
    return [
        f"{cause} The samples were normalised, and showed no detection limit to equalise. Check "
        "that the classes were not processed apart. If instead most of these genes truly move "
        "with the class, normalising hides that: use --normalise none."
    ]


def _of_design(found: Discovery) -> list[str]:
    said = []
    if (
        found.batches is not None
        and found.confounded
        and len(found.class_sizes) > 2
        and len(apart := classes_apart(found.study))
    ):
        said.append(
            f"No batch holds {listed(apart)} beside the other classes. To compare those that do "
            "share batches, keep them alone with --classes."
        )
    if found.evaluation.pooled_auc > found.auc + _POOLED_LEAD:
        said.append(
            "The pooled AUC is well above that within batches, so the model has partly learnt "
            "the batches. Do not quote the pooled AUC."
        )
    if found.verdict == "signal" and found.auc_interval[0] < 0.5:
        said.append(
            "The study is too small to say how well the genes predict: the interval of the AUC "
            "includes 0.5."
        )
    if found.verdict == "no_signal" and found.auc_interval[1] >= 0.75:
        said.append(
            "The study is too small to rule a signal out: the true AUC may be as high as "
            f"{found.auc_interval[1]:.2f}."
        )
    name, size = min(found.class_sizes.items(), key=lambda item: item[1])
    if size < _SMALL_CLASS:
        said.append(f"Class {name} has only {counted(size, 'sample')}, so its rates are rough.")
    if suspects := suspect_classes(found.study.levels):
        said.append(
            f"The samples of {listed(suspects)} look like quality controls, blanks or pools, which "
            "are easy to tell apart and flatter the result. Leave such a class out with --classes."
        )
    if found.batches is not None and not found.confounded:
        lone = found.batches[found.batches["note"].str.startswith("holds only")]
        if len(lone):
            said.append(f"A batch of one class only gets no AUC: {listed(lone['batch'])}.")
    if found.model is None and not found.confounded:
        said.append("There is no model.json: a classifier from another library cannot be saved.")
    return said


def _of_scores(found: Discovery) -> list[str]:
    if found.verdict not in ("signal", "untested"):
        return []
    said, test = [], found.external
    if test is not None and test.auc is not None and test.auc < found.auc_interval[0]:
        said.append(
            f"The AUC on the test samples, {test.auc:.2f}, is below the cross-validated interval. "
            "Quote it too: new samples may be more like these."
        )
    rivals = found.comparisons[~found.comparisons["name"].isin(["clinical_and_genes", "depth"])]
    for row in rivals[rivals["high"] < 0].itertuples():
        said.append(f"Another model did clearly better. {row.model}: AUC {row.auc:.2f}.")
    return said


def _of_genes(found: Discovery) -> list[str]:
    if found.confounded:
        return []
    said = []
    if found.n_perfect >= max(_MANY_PERFECT, len(found.genes) / 2) or found.n_perfect > len(
        found.genes
    ):
        said.append(
            f"{counted(found.n_perfect, 'gene')} each separate a class perfectly, so the choice "
            "among them is largely arbitrary. Check that the classes were not processed apart."
        )
    if found.verdict in ("no_signal", "too_few"):
        return said
    if found.stability < _UNSTABLE:
        said.append(
            "The gene list changes much from fold to fold: rely on the genes that most folds "
            "select."
        )
    n_classes, budget = len(found.class_sizes), found.settings.max_genes
    if (
        n_classes > 2
        and budget is not None
        and budget < _FEWEST_PER_CLASS * n_classes
        and np.mean(list(found.recalls.values())) < _GOOD_RECALL
    ):
        said.append(
            f"{counted(budget, 'gene')} may be too few to tell {n_classes} classes apart. Try a "
            "larger --max-genes before you doubt the labels."
        )
    others = found.comparisons.set_index("name")
    if others.loc["random", "auc"] >= found.auc - 0.02:
        said.append(
            f"Random gene sets of this size reach an AUC of {others.loc['random', 'auc']:.2f}, so "
            "predicting well does not make these genes special."
        )
    if "clinical" in others.index and not (
        others.loc["clinical_and_genes", "p"] <= LEVEL
        and others.loc["clinical_and_genes", "difference"] > 0
    ):
        said.append("The genes add nothing clear to the covariates.")
    return said


def _of_samples(found: Discovery) -> list[str]:
    said = []
    if found.copies:
        said.append(
            f"{counted(sum(map(len, found.copies)), 'sample')} are copies or near-copies of each "
            f"other, such as {listed(found.copies[0], 3)}. Each set was kept together, and counts "
            "once."
        )
    templates = {
        "conflicting copy": "Copies with different labels: {}. Check these labels.",
        "outlier": "Outlying samples: {}. They were kept; --exclude-samples leaves them out.",
        "misclassified": "Misclassified in nearly every repeat: {}. Check their labels, but do not "
        "drop a sample for this alone: that flatters the result.",
    }
    for doubt, template in templates.items():
        if len(samples := found.flagged.loc[found.flagged["doubt"] == doubt, "sample"].unique()):
            said.append(template.format(listed(samples)))
    return said

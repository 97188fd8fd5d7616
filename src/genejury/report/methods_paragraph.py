"""The methods paragraph of the main job, written from the model and the tests really run."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from genejury.ensembles.boosting import SelectBoostingClassifier
from genejury.ensembles.select import SelectBaggingModel, SelectModel
from genejury.ensembles.selector import EnsembleSelector
from genejury.errors import counted, in_words
from genejury.estimators.prepared import Prepared
from genejury.io.nouns import Noun
from genejury.learners.resolve import LEARNERS
from genejury.rankers.names import RANKERS
from genejury.report import cohorts
from genejury.report.citations import aggregator_words
from genejury.report.kinds import REPORTS, report_of
from genejury.report.names import batch_noun_of, noun_of
from genejury.report.outcome import Methods
from genejury.report.phrases import has_groups, is_unproven, p_text, selects, weighs_all
from genejury.report.topics import TOPICS
from genejury.report.wording import data_sentence, preparation_sentences
from genejury.signature.estimators import Signature
from genejury.signature.procedure import WIDER

if TYPE_CHECKING:
    from genejury.io.cohort import Cohort
    from genejury.workflows.discover.result import Discovery

_METHODS = {  # subclasses first
    "select-boosting": SelectBoostingClassifier,
    "select-bagging": SelectBaggingModel,
    "select": SelectModel,
}
# The reader's notes, which may begin with a cohort's name.
_LEFT_OUT = re.compile(r"(.*?: )?Left out ([\d,]+ samples?) (.+?): ['\"].*")
_COHORT_LEFT_OUT = re.compile(r"Left out the cohort (.+), which (.+)\.")
_MERGED = re.compile(r"(.*?: )?Merged the labels (.+) into (the class .+)")
_COMBINED = re.compile(r"(.*?: )?(Collapsed [\d,]+ probes|Summed [\d,]+ cells)")
_REASONS = {
    r"^named in \S+": "by name",
    r"^of classes not in \S+": "of other classes",
}


def opening(found: Discovery) -> str:
    analysed = (
        f"We analysed {data_sentence(found).removesuffix('.')}, with genejury "
        f"{found.provenance['versions']['genejury']} (seed {found.provenance['seed']})."
    )
    return " ".join([analysed, *sample_changes(found.cohort)])


def sample_changes(cohort: Cohort) -> list[str]:
    """Which samples and cohorts were left out, and which classes were merged."""
    left_out, merges = [], []
    for note in cohort.notes:
        if merged := _MERGED.fullmatch(note):
            merges.append("{}The labels {} were merged into {}".format(*merged.groups("")))
        elif whole := _COHORT_LEFT_OUT.fullmatch(note):
            left_out.append("the cohort {} (which {})".format(*whole.groups()))
        elif dropped := _LEFT_OUT.fullmatch(note):
            study, samples, reason = dropped.groups("")
            for as_noted, in_prose in _REASONS.items():
                reason = re.sub(as_noted, in_prose, reason)
            left_out.append(f"{samples} {reason}" + f" (in {study[:-2]})" * bool(study))
    return [f"Beforehand, we left out {in_words(left_out)}.", *merges] if left_out else merges


def methods_paragraph(found: Discovery) -> str:
    own, noun = report_of(found).methods(), noun_of(found)
    stability = f"Stability was measured over the folds' {noun.many} (Nogueira et al. 2018)."
    sentences = [
        opening(found),
        *_preparation(found),
        _model(found, own),
        _cross_validation(found),
        own.scoring,
        *[own.interval] * (found.cohorts is None),
        own.further,
        _permutation(found),
        _conclusion(found),
        _baselines(found, own.baseline_test),
        *[stability] * selects(found),
        f"Each {noun.one} was tested by {own.gene_test}. The q-values are over all tested "
        f"{noun.many} (Benjamini and Hochberg 1995).",
        *(sentence for topic in TOPICS.values() for sentence in topic.methods(found)),
    ]
    if found.external is not None:
        samples = counted(found.external.n_scored, "further sample")
        model = "The frozen model was"
        if found.settings.adapt:
            model = (
                f"After its {noun.many} were re-standardised on the test samples, without their "
                "outcomes, the model was"
            )
        sentences.append(f"{model} tested on {samples}{own.test_interval}.")
    return " ".join(sentences)


def _preparation(found: Discovery) -> list[str]:
    sentences = [
        f"{own.source} defined the {role}."
        for role, own in (("groups", found.undeclared.group), ("batches", found.undeclared.batch))
        if own is not None
    ]
    sentences += [note for note in found.cohort.notes if _COMBINED.match(note)]
    if found.depth is not None and found.depth.is_equalised:
        sentences.append(
            f"Depth and detection varied with {found.study.outcome.words['outcome']}, so they were "
            "equalised across samples before any model was fitted."
        )
    sentences += preparation_sentences(found)
    if found.preparation.normalise == "quotient" and len(found.preparation.reference):
        sentences.append(
            "The typical sample was the geometric mean of the training samples, as in DESeq "
            "(Anders and Huber 2010)."
        )
    return sentences


def _model(found: Discovery, own: Methods) -> str:
    model: Any = found.estimator
    model = model.model if isinstance(model, Prepared) else model
    if not isinstance(model, Signature):
        selection = selection_sentence(model, found.study.outcome.kind, noun_of(found))
        return selection or f"The model was {_one_line(model)}."
    return _recipe(found, model, own.weighing)


def _recipe(found: Discovery, model: Signature, weighing: str) -> str:
    noun, outcome, size = noun_of(found), found.study.outcome, model.max_genes
    preference = f", with a preference for variable {noun.many}"
    if model.portable:
        preference = (
            f", within {batch_noun_of(found).many} and discounted for heterogeneity between them "
            "(DerSimonian and Laird 1986)"
        ) * (found.study.batch is not None)
    usual = outcome.default_budget()
    most = size if isinstance(size, int) else usual * (WIDER if size else 1)
    sentences = [
        f"{noun.cap_many} were ranked by their association with {outcome.words['outcome']} after "
        f"damping the strongest factors that they share{preference}, and at most {most:,} were "
        "picked in turn, each penalised for redundancy with those before it."
    ]
    if size == "auto":
        sentences.append(
            "Forward selection kept the fewest of these that explained nearly as much, and at "
            f"most {usual:,}."
        )
    sentences.append(f"They were weighted by {weighing}.")
    if size == "all":
        sentences.append(
            f"Before that calibration, a ridge regression on all {noun.many} was added to their "
            "score, with a weight that followed how well it predicted left-out training samples."
        )
    if model.portable:
        sentences.append("The weights allowed for differences between cohorts and platforms.")
        if found.study.batch is not None:
            sentences.append(
                f"Inner folds held out whole {batch_noun_of(found).many} if they could."
            )
    if model.force_genes is not None:
        sentences.append(f"{noun.cap_many} named in advance were always kept.")
    if model.panel:
        sentences.append(f"The panel's reference {noun.many} counted toward its size.")
    return " ".join(sentences)


def selection_sentence(model: Any, kind: str, noun: Noun) -> str | None:
    """One of the papers' methods in words, for that `kind` of outcome; None for any other."""
    model = model.model if isinstance(model, Prepared) else model
    method = next((name for name, own in _METHODS.items() if isinstance(model, own)), None)
    if method is None:
        return None
    if model.size is None:
        genes = f"the {noun.many} selected"
    elif isinstance(model.size, int):
        genes = f"the top {noun.count(model.size)}"
    elif model.size == "fisher":
        genes = f"the top {noun.many} (up to the Fisher-ratio threshold)"
    elif hasattr(model.size, "most"):
        genes = (
            f"the top {noun.many} (up to the Fisher-ratio threshold, {model.size.most:,} at most)"
        )
    else:
        genes = f"the top {noun.many} (size {model.size!r})"
    learner = _learner(model.estimator, REPORTS[kind].learners)
    fit = f"{learner} was fitted to {genes} by {_ranker(model.ranker, kind)}"
    if method == "select-bagging":
        return (
            f"In each of {counted(model.n_estimators, 'bootstrap sample')}, {fit}, and their "
            "outputs were averaged (Select-Bagging; Dittman et al. 2014)."
        )
    if method == "select-boosting":
        return (
            f"In each of up to {counted(model.n_estimators, 'round')} of boosting by resampling, "
            f"{fit}, and they were joined by a weighted {model.vote} vote (Select-Boosting; "
            "Dittman et al. 2015)."
        )
    return f"{fit[0].upper()}{fit[1:]}."


def _ranker(ranker: Any, kind: str) -> str:
    if isinstance(ranker, EnsembleSelector):
        several = [_ranker(own, kind) for own in ranker.rankers_for(kind)]
        bags = f", on {counted(ranker.n_resamples, 'resample')}" if ranker.n_resamples else ""
        return (
            f"an ensemble of rankers ({'; '.join(several)}){bags}, after Seijo-Pardo et al. 2016, "
            f"merged by {aggregator_words(ranker.aggregator)}"
        )
    if isinstance(ranker, str):
        return RANKERS[ranker].summary
    return getattr(ranker, "__name__", None) or _one_line(ranker)


def _learner(estimator: Any, phrases: dict[str, str]) -> str:
    learner = LEARNERS[estimator]() if isinstance(estimator, str) else estimator
    for name, phrase in phrases.items():
        if type(learner) is LEARNERS[name]:
            return phrase.format_map(vars(learner))
    return f"the model {_one_line(learner)}"


def _one_line(model: Any) -> str:
    return " ".join(repr(model).split())


def _cross_validation(found: Discovery) -> str:
    if found.cohorts is not None:
        return cohorts.validation_sentence(found)
    study, repeats = found.study, found.evaluation.n_repeats
    folds = len(found.evaluation.splits) // repeats
    sentences = [
        f"The whole procedure, preprocessing and {noun_of(found).one} selection included, was "
        f"repeated inside each fold of {counted(repeats, 'repeat')} of stratified {folds}-fold "
        "cross-validation (Ambroise and McLachlan 2002)."
    ]
    if study.groups is not None:
        units = ["a group"] * has_groups(found)
        units += ["a set of duplicates"] * bool(found.copies)
        sentences.append(f"The samples of {' or '.join(units)} were always kept in one fold.")
    return " ".join(sentences)


def _permutation(found: Discovery) -> str:
    if (test := found.permutation) is None:
        return "No permutation test was run."
    shuffles, words = counted(len(test.null), "permutation"), found.study.outcome.words
    how = f" within {batch_noun_of(found).many}" * (found.study.batch is not None)
    if found.study.groups is not None:
        how += f", respecting {'groups' if has_groups(found) else 'duplicates'}"
    over = f"{counted(test.repeats, 'repeat')} of cross-validation"
    over = over if found.cohorts is None else "the held-out cohorts"
    return (
        "Significance was tested by rerunning the procedure under "
        f"{f'all {len(test.null):,} other arrangements' if test.exact else shuffles} of the "
        f"{words['labels']}{how}, with the mean {words['statistic']} over {over} as the statistic"
        + "; a sequential rule stopped the permutations (Besag and Clifford 1991)"
        * test.stopped_early
        + "."
    )


def _conclusion(found: Discovery) -> str:
    genes = noun_of(found).count(len(found.genes))
    if found.permutation is None or not is_unproven(found):
        return f"The final model, fitted on all these samples, uses {genes}."
    result = "found no signal" if found.verdict == "no_signal" else "was too small to show a signal"
    chance = f"; the {genes} selected on all samples may be chance findings" * selects(found)
    return (
        f"The test {result} (p = {p_text(found.permutation.p)}), so we put forward no signature "
        f"and no model{chance}."
    )


def _baselines(found: Discovery, test: str) -> str:
    noun = noun_of(found)
    names, words = set(found.comparisons["name"]), found.study.outcome.words
    top = f"as many top {noun.many}"
    if weighs_all(found):
        size = found.comparisons.set_index("name").loc["t_test", "n_genes"]
        top = f"the top {noun.count(round(size))}"
    lists = [
        f"{top} by {test}",
        *[f"{len(found.random_scores)} random sets of that size"] * bool(found.random_scores),
        *["each given list"] * ("published" in names),
    ]
    regression = words["regression"].removeprefix("ridge ")
    judged = "by the corrected resampled t-test (Nadeau and Bengio 2003)"
    if found.cohorts is not None:
        judged = "as the overall score was, with a jackknife error within each cohort"
    text = (
        f"On the same folds, ridge {regression} was fitted to {in_words(lists)}; "
        f"differences in {words['metric']} were judged {judged}."
    )
    if "as_published" in names:
        text += " Published coefficients were also applied unchanged to the normalised log values."
        text += " That score got an intercept and a slope in each training fold." * (
            found.metric == "r2"
        )
    if "depth" in names:
        text += f" Depth and the number of detected {noun.many} were modelled alone."
    if "clinical" in names:
        text += (
            f" The covariates ({', '.join(found.settings.covariates)}) were modelled alone and "
            "with the model's pre-validated score (Tibshirani and Efron 2002); any missing value "
            "took the training fold's mean."
        )
    if found.panel_trial is not None:
        text += f" A panel with a few reference {noun.many} was also scored"
        text += ", on the first repeat." if found.evaluation.n_repeats > 1 else "."
    if found.batches is not None:
        text += " Each batch was also predicted by a model of the others, where possible."
    return text

"""The methods paragraph of the main job, written from the model and the tests really run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from genejury.ensembles.boosting import SelectBoostingClassifier
from genejury.ensembles.select import SelectBaggingClassifier, SelectClassifier
from genejury.ensembles.selector import EnsembleSelector
from genejury.errors import counted
from genejury.estimators.prepared import PreparedClassifier
from genejury.learners.learner import KNN
from genejury.learners.logistic import Logistic
from genejury.learners.resolve import LEARNERS
from genejury.rankers.names import RANKERS
from genejury.report.wording import data_sentence, in_words, preparation_sentences
from genejury.signature.estimators import SignatureClassifier
from genejury.signature.fitting import INNER_FOLDS

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery


def methods_paragraph(found: Discovery) -> str:
    version = found.provenance["versions"]["genejury"]
    opening = (
        f"We analysed {data_sentence(found).removesuffix('.')}, with genejury {version} "
        f"(seed {found.provenance['seed']})."
    )
    if found.lone_class is not None:
        return (
            f"{opening} All samples of {found.lone_class} came from one individual, so no "
            "signature and no AUC were reported."
        )
    if found.confounded:
        return (
            f"{opening} Class followed batch so closely that the two could not be told apart, so "
            "no signature and no AUC were reported."
        )
    steps = (
        _design,
        _preparation,
        _model,
        _validation,
        _permutation,
        _yardsticks,
        _genes,
        _test_set,
    )
    return " ".join([opening, *filter(None, (step(found) for step in steps))])


def _design(found: Discovery) -> str:
    said = [
        f"{own.source} defined the {role}."
        for role, own in (("groups", found.undeclared.group), ("batches", found.undeclared.batch))
        if own is not None
    ]
    if found.depth is not None and found.depth.is_equalised:
        said.append(
            "Depth and detection differed between the classes, so the samples were made alike in "
            "them before any model was fitted."
        )
    return " ".join(said)


def _preparation(found: Discovery) -> str:
    notes = " ".join(preparation_sentences(found))
    return notes.replace("probabilistic quotients", "probabilistic quotients; Dieterle et al. 2006")


def _model(found: Discovery) -> str:
    model: Any = found.estimator
    model = model.model if isinstance(model, PreparedClassifier) else model
    if isinstance(model, SignatureClassifier):
        said = _recipe(model)
    elif isinstance(model, SelectClassifier):
        said = _selection(model)
    else:
        said = f"The model was {_one_line(model)}."
    size = counted(len(found.genes), "gene")
    return f"{said} The final model, fitted on all these samples, weighs {size}."


def _recipe(model: SignatureClassifier) -> str:
    forced = " Genes named in advance were always kept." if model.force_genes is not None else ""
    panel = " The panel's reference genes were counted in this budget." if model.panel else ""
    return (
        "Genes were ranked by their association with the class after damping the strongest "
        "factors that they share, with a preference for variable genes, and at most "
        f"{model.max_genes:,} were picked in turn, each discounted for repeating those before it."
        f"{forced}{panel} They were weighed by a ridge-penalised linear discriminant, whose "
        f"probabilities were calibrated on up to {INNER_FOLDS} inner folds."
    )


def _selection(model: SelectClassifier) -> str:
    if model.size is None:
        genes = "the genes selected"
    elif isinstance(model.size, int):
        genes = f"the top {counted(model.size, 'gene')}"
    elif model.size == "fisher":
        genes = "the top genes (up to the Fisher-ratio threshold)"
    elif hasattr(model.size, "most"):
        genes = f"the top genes (up to the Fisher-ratio threshold, {model.size.most:,} at most)"
    else:
        genes = f"the top genes (size {model.size!r})"
    fit = f"{_learner(model.estimator)} was fitted to {genes} by {_ranker(model.ranker)}"
    if isinstance(model, SelectBaggingClassifier):
        return (
            f"In each of {counted(model.n_estimators, 'bootstrap sample')}, {fit}, and their "
            "probabilities were averaged (Select-Bagging; Dittman et al. 2015)."
        )
    if isinstance(model, SelectBoostingClassifier):
        return (
            f"In each of up to {counted(model.n_estimators, 'round')} of boosting by resampling, "
            f"{fit}, and they were joined by a weighted {model.vote} vote (Select-Boosting; "
            "Dittman et al. 2015)."
        )
    return f"{fit[0].upper()}{fit[1:]}."


def _ranker(ranker: Any) -> str:
    if isinstance(ranker, EnsembleSelector):
        several = ranker.rankers if isinstance(ranker.rankers, list | tuple) else [ranker.rankers]
        bags = f", on {counted(ranker.n_resamples, 'resample')}" if ranker.n_resamples else ""
        return (
            f"an ensemble of rankers ({'; '.join(map(_ranker, several))}){bags}, merged by the "
            f"{ranker.aggregator} aggregator (Seijo-Pardo et al. 2016)"
        )
    if isinstance(ranker, str):
        return RANKERS[ranker].summary
    return getattr(ranker, "__name__", None) or _one_line(ranker)


def _learner(estimator: Any) -> str:
    learner = LEARNERS[estimator]() if isinstance(estimator, str) else estimator
    if isinstance(learner, KNN):
        return f"a {learner.neighbours}-nearest-neighbour classifier"
    if isinstance(learner, Logistic):
        return f"a logistic regression (ridge {learner.ridge:g})"
    if estimator == "svm":
        return f"a support vector machine (radial kernel, C = {vars(learner)['C']:g})"
    return f"the classifier {_one_line(learner)}"


def _one_line(model: Any) -> str:
    return " ".join(repr(model).split())


def _validation(found: Discovery) -> str:
    study, repeats = found.study, int(found.evaluation.repeats[-1]) + 1
    folds = len(found.evaluation.splits) // repeats
    said = [
        "The whole procedure, preprocessing and gene selection included, was repeated inside "
        f"each fold of {counted(repeats, 'repeat')} of stratified {folds}-fold cross-validation "
        "(Ambroise and McLachlan 2002)."
    ]
    if study.groups is not None:
        units = ["a group"] * (found.cohort.groups is not None)
        units += ["a set of near-copies"] * bool(found.copies)
        said.append(f"The samples of {' or '.join(units)} were always kept in one fold.")
    area = "The area under the ROC curve (AUC)"
    area += ", the mean of each class against the rest," if found.positive is None else ""
    area += " counted only pairs of samples from one batch and" if study.batch is not None else ""
    said.append(
        f"{area} was averaged over folds. Its 95% interval is a score interval (Newcombe 2006) "
        "widened for the fact that each sample both trains and tests."
    )
    said.append(_cutoff(found))
    if study.batch is not None:
        said.append(
            "The other scores were computed with batches pooled, and after removing each batch's "
            "effect on the predictions by least squares on class and batch within each fold; we "
            "report the worse of each pair, and the "
            f"{'adjusted' if found.evaluation.is_adjusted else 'pooled'} rates, which had the "
            "lower balanced accuracy."
        )
    return " ".join([*said, "Net benefit was read from decision curves (Vickers and Elkin 2006)."])


def _cutoff(found: Discovery) -> str:
    if found.positive is None:
        return "Each sample was given the class with the highest probability for its share."
    rule = "that class's share of the training samples"
    for rate in ("sensitivity", "specificity"):
        if (wanted := getattr(found.settings, rate)) is not None:
            rule = f"chosen on inner folds for a {rate} of {100 * wanted:g}%"
    return (
        f"The positive class was {found.study.levels[found.positive]}, and the cut-off was "
        f"{rule} ({found.cutoff:.3g} in the final model)."
    )


def _permutation(found: Discovery) -> str:
    if (test := found.permutation) is None:
        return "No permutation test was run."
    shuffles = counted(len(test.null), "permutation")
    how = " within batches" * (found.study.batch is not None)
    how += ", respecting groups" if found.study.groups is not None else ""
    return (
        "Significance was tested by rerunning the procedure under "
        f"{f'all {len(test.null):,} other arrangements' if test.exact else shuffles} of the labels"
        f"{how}, with the mean AUC over {counted(test.repeats, 'repeat')} of cross-validation as "
        "the statistic"
        + "; a sequential rule stopped the permutations (Besag and Clifford 1991)"
        * test.stopped_early
        + "."
    )


def _yardsticks(found: Discovery) -> str:
    names = set(found.comparisons["name"])
    statistic = "t" if found.positive is not None else "F"
    lists = [
        f"as many top genes by {statistic}-test",
        f"{len(found.random_scores)} random gene sets of that size",
        *["a given gene list"] * ("published" in names),
    ]
    said = (
        f"On the same folds, ridge logistic regression was fitted to {in_words(lists)}; "
        "differences in AUC were judged by the corrected resampled t-test (Nadeau and Bengio 2003)."
    )
    if "depth" in names:
        said += " Depth and the number of detected genes were modelled alone."
    if "clinical" in names:
        said += (
            " Covariates were modelled alone and with the signature's pre-validated score "
            "(Tibshirani and Efron 2002)."
        )
    if found.batches is not None:
        said += (
            " Each batch was also predicted by a model of the others, where the classes allowed."
        )
    return said


def _genes(found: Discovery) -> str:
    within = " within batches" if found.study.batch is not None else ""
    within = " within groups" if found.paired else within
    within += ", after averaging replicates" if found.study.groups is not None else ""
    several = ", for the class that differed most from the rest (Bonferroni-adjusted)"
    return (
        "Stability was measured over the folds' gene sets (Nogueira et al. 2018). Each gene was "
        f"tested by a moderated t-test (Smyth 2004){within}{several * (found.positive is None)}, "
        "whose p-value was raised to allow for skew"
        + " and to no less than its rate under permuted labels" * found.pooled_null
        + ", and q-values are over all tested genes (Benjamini and Hochberg 1995)."
    )


def _test_set(found: Discovery) -> str:
    if (test := found.external) is None:
        return ""
    interval = {
        "delong": ", with the AUC's interval from its placement values (DeLong et al. 1988)",
        "delong_and_score": ", with an interval for the AUC that holds both DeLong's (DeLong et "
        "al. 1988) and the score interval",
        "hoeffding": ", with the AUC's interval from Hoeffding's bound",
    }.get(test.auc_method or "", "")
    return f"The frozen model was tested on {counted(test.n_scored, 'untouched sample')}{interval}."

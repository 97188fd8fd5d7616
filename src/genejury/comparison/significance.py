"""Which differences between models, or between a factor's levels, are more than chance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Split, mean_of_defined
from genejury.comparison.grid import Entry
from genejury.comparison.tables import stacked
from genejury.evaluation.result import Evaluation
from genejury.metrics import statistics
from genejury.metrics.adjustment import matched_rows

T_TEST = "corrected resampled t-test"
WILCOXON = "Wilcoxon signed-rank test"
SIGN = "sign test on test errors"
JACKKNIFE = "paired jackknife t-test of the {}"

_FEWEST_FOR_JACKKNIFE = 10  # independent test samples, each with an event if there is censoring
_MOST_TUKEY_GROUPS = 15
_TEST_COLUMNS = ["factor", "better", "worse", "difference", "low", "high", "p", "p_holm", "test"]


class Evidence(NamedTuple):
    """(models, observations) scores, and the test that suits those observations.

    They are the folds of one data set, the means of several, or the samples of one test set.
    `sign` is 1 where higher is better.
    """

    scores: Floats
    test: str
    sign: int
    held_out_ratio: float = 0.0


def fold_values(evaluation: Evaluation, metric: str) -> Floats:
    """A value for each fold, NaN where it has no score, whose plain mean is the reported score.

    C and R squared weigh their folds, so each fold's distance from the score is scaled by its
    weight. The variance of these values is then that of a weighted mean, as the t-test needs.
    """
    if metric != evaluation.metric:
        scores = evaluation.performance.by_fold[metric]
        return scores + (evaluation.mean(metric) - mean_of_defined(scores))  # RMSE is pooled
    scores, weights = evaluation.fold_scores, evaluation.fold_weights
    return scores + (weights / weights[~np.isnan(scores)].mean() - 1) * (scores - evaluation.score)


def one_split_evidence(evaluations: Sequence[Evaluation]) -> Evidence:
    """What the test samples of a single split show. It does not depend on the chosen metric."""
    outcome = evaluations[0].study.outcome
    if "error_rate" in outcome.metrics:
        return Evidence(_errors_by_unit(evaluations), SIGN, -1)
    return Evidence(_jackknife_values(evaluations), JACKKNIFE.format(outcome.words["metric"]), 1)


def _jackknife_values(evaluations: Sequence[Evaluation]) -> Floats:
    """(models, test samples or groups) pseudo-values of the main score, centred on that score.

    There are none if the test set is too small for them to be trusted.
    """
    study, (train, test) = evaluations[0].study, evaluations[0].splits[0]
    units = test if study.groups is None else study.groups[test]
    has_event = study.outcome.columns(study.labels[test]).get("event", np.ones(len(test))) > 0
    none = np.empty((len(evaluations), 0))
    if len(np.unique(units[has_event])) < _FEWEST_FOR_JACKKNIFE:
        return none
    outputs = np.array([evaluation.outputs[0] for evaluation in evaluations])
    labels = np.tile(study.labels, (len(evaluations), 1))
    left_out = np.transpose(
        [
            study.outcome.scores(labels, outputs[:, kept], Split(train, test[kept]), study.batch)[0]
            for kept in (units != unit for unit in np.unique(units))
        ]
    )
    spread = (left_out.shape[1] - 1) * (left_out.mean(axis=1, keepdims=True) - left_out)
    values = spread + [[evaluation.score] for evaluation in evaluations]
    return none if np.isnan(values).any() else values


def _errors_by_unit(evaluations: Sequence[Evaluation]) -> Floats:
    """(models, test samples or groups) errors in one split; a row's mean is its error rate.

    With batches, only samples that are matched across all classes within a batch count.
    """
    study, test = evaluations[0].study, evaluations[0].tested
    wrong = np.array([evaluation.calls != study.labels[test] for evaluation in evaluations])
    if study.batch is not None:
        matched = matched_rows(study.labels[test], study.batch[test])
        test, wrong = test[matched], wrong[:, matched]
    units = np.unique(test if study.groups is None else study.groups[test], return_inverse=True)[1]
    errors = np.array([np.bincount(units, row) for row in wrong])
    return errors * errors.shape[1] / max(len(test), 1)


def _by_factor(scores: Floats, models: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The scores of each factor's levels, averaged over the other factors; then of the models."""
    table = pd.DataFrame(scores, index=models.index)
    for factor in models.columns:
        levels = table.groupby(models[factor], sort=False).mean().drop(index="", errors="ignore")
        if len(levels) < len(models) - (models[factor] == "").sum():
            yield factor, levels
    if len(table) > 1:
        yield "model", table


def paired_tests(evidence: Evidence, models: pd.DataFrame) -> pd.DataFrame:
    """Every pair of levels of each factor, and every pair of models.

    `difference` is by how much the better one leads, with a 95% interval where the test has one.
    `p_holm` allows for all pairs within the factor, so it holds for a pair picked afterwards.
    """
    tables = []
    for factor, levels in (
        _by_factor(evidence.scores, models) if evidence.scores.shape[1] > 1 else ()
    ):
        merit = evidence.sign * levels.to_numpy()
        order = np.argsort(-merit.mean(axis=1).round(12), kind="stable")
        table = _test_pairs(statistics.pair_differences(merit[order]), evidence)
        better, worse = (levels.index[order[side]] for side in np.triu_indices(len(order), 1))
        adjusted = statistics.holm(table["p"].to_numpy())
        tables.append(table.assign(factor=factor, better=better, worse=worse, p_holm=adjusted))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.assign(test=evidence.test).reindex(columns=_TEST_COLUMNS)


def _test_pairs(differences: Floats, evidence: Evidence) -> pd.DataFrame:
    if evidence.test not in (WILCOXON, SIGN):
        return statistics.corrected_t_test(differences, evidence.held_out_ratio)
    test = statistics.wilcoxon if evidence.test == WILCOXON else statistics.sign_test
    return pd.DataFrame({"difference": differences.mean(axis=1), "p": test(differences)})


def friedman_tests(evidence: Evidence, models: pd.DataFrame) -> pd.DataFrame:
    """Across several data sets: whether each factor, or the model, matters at all."""
    rows = [
        (factor, len(levels) - 1, *statistics.friedman(levels.to_numpy()))
        for factor, levels in _by_factor(evidence.scores, models)
        if evidence.test == WILCOXON
    ]
    return pd.DataFrame(rows, columns=["factor", "df", "chi_squared", "p"])


def _published_groups(scores: Floats, entries: Sequence[Entry]) -> dict[str, dict[str, Floats]]:
    """For each classifier, each ensemble's fold scores; if ensembles do not vary, each model's."""
    panels: dict[str, dict[str, Floats]] = {}
    for entry, row in zip(entries, scores, strict=True):
        if entry.levels:
            groups = panels.setdefault(entry.levels["classifier"], {})
            groups[entry.levels["ensemble"]] = np.r_[groups.get(entry.levels["ensemble"], []), row]
    if not any(len(groups) > 1 for groups in panels.values()):
        panels = {"all": {entry.name: row for entry, row in zip(entries, scores, strict=True)}}
    usable = scores.shape[1] > 1
    return {name: g for name, g in panels.items() if usable and 1 < len(g) <= _MOST_TUKEY_GROUPS}


def published_analysis(scores: Floats, entries: Sequence[Entry]) -> tuple[pd.DataFrame, ...]:
    """One-way ANOVA, Tukey's pairs and Tukey's intervals from (models, folds) scores.

    As in Dittman et al. (2015), each classifier has an analysis of its own, with the ensemble as
    the factor. Where ensembles do not vary, up to 15 models are the groups.
    """
    anova, pairs, intervals = {}, {}, {}
    for classifier, groups in _published_groups(scores, entries).items():
        names, values = np.array(list(groups)), np.array(list(groups.values()))
        means, tukey = statistics.tukey_hsd(values)
        first, second = (names[side] for side in np.triu_indices(len(names), 1))
        anova[classifier] = statistics.one_way_anova(values)
        pairs[classifier] = pd.DataFrame({"first": first, "second": second}).join(tukey)
        intervals[classifier] = pd.DataFrame({"group": names}).join(means)
    return tuple(stacked(tables, "classifier") for tables in (anova, pairs, intervals))

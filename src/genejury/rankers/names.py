"""The table of built-in rankers. Reading it loads none of their code."""

from typing import NamedTuple


class Entry(NamedTuple):
    """`target` is a function of `Resamples`, or a `Ranker` class, in that module of `rankers`."""

    module: str
    target: str
    summary: str


RANKERS = {
    "info_gain": Entry("mdl", "info_gain", "information gain"),
    "gain_ratio": Entry("mdl", "gain_ratio", "gain ratio"),
    "symmetric_uncertainty": Entry("mdl", "symmetric_uncertainty", "symmetric uncertainty"),
    "chi2": Entry("mdl", "chi2", "chi-squared"),
    "roc": Entry("roc", "roc", "area under the ROC curve"),
    "signal_to_noise": Entry("moments", "signal_to_noise", "signal-to-noise ratio"),
    "anova": Entry("moments", "anova", "ANOVA F"),
    "moderated_t": Entry("moderated", "moderated_t", "moderated t"),
    "relieff": Entry("relieff", "ReliefF", "ReliefF"),
    "mrmr": Entry("mrmr", "MRMR", "minimum redundancy, maximum relevance"),
}


PAPERS_JURY = ("chi2", "info_gain", "mrmr", "relieff")
"""The rankers that Seijo-Pardo et al. (2016) merge."""

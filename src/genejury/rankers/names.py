"""The table of built-in rankers. Reading it loads none of their code."""

from typing import NamedTuple


class RankerEntry(NamedTuple):
    """`target` is a function of `Resamples`, or a `Ranker` class, in that module of `rankers`."""

    module: str
    target: str
    summary: str


RANKERS = {
    "info_gain": RankerEntry("mdl", "info_gain", "information gain"),
    "gain_ratio": RankerEntry("mdl", "gain_ratio", "gain ratio"),
    "symmetric_uncertainty": RankerEntry("mdl", "symmetric_uncertainty", "symmetric uncertainty"),
    "chi2": RankerEntry("mdl", "chi2", "chi-squared"),
    "roc": RankerEntry("roc", "roc", "area under the ROC curve"),
    "signal_to_noise": RankerEntry("moments", "signal_to_noise", "signal-to-noise ratio"),
    "anova": RankerEntry("moments", "anova", "ANOVA F"),
    "moderated_t": RankerEntry("moderated", "moderated_t", "moderated t"),
    "relieff": RankerEntry("relieff", "ReliefF", "ReliefF"),
    "mrmr": RankerEntry("mrmr", "MRMR", "minimum redundancy, maximum relevance"),
    "correlation": RankerEntry("correlation", "correlation", "Pearson's correlation"),
    "cox": RankerEntry("cox", "cox", "the Cox score test"),
}


PAPERS_JURY = ("chi2", "info_gain", "mrmr", "relieff")
"""The rankers that Seijo-Pardo et al. (2016) merge."""

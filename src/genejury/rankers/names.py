"""The table of built-in rankers. Reading it loads none of their code."""

from typing import NamedTuple

from genejury.outcomes.suitability import CLASSES, CONTINUOUS, SURVIVAL


class RankerEntry(NamedTuple):
    """`target` is a function of `Resamples`, or a `Ranker` class, in that module of `rankers`."""

    module: str
    target: str
    summary: str
    kinds: tuple[str, ...] = CLASSES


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
    "correlation": RankerEntry(
        "correlation", "correlation", "Pearson's correlation", CONTINUOUS + SURVIVAL
    ),
    "spearman": RankerEntry(
        "correlation", "spearman", "Spearman's correlation", CONTINUOUS + SURVIVAL
    ),
    "cox": RankerEntry("cox", "cox", "the Cox score test", SURVIVAL),
}

DEFAULT_RANKER = {"classes": "info_gain", "continuous": "correlation", "survival": "cox"}
DEFAULT_JURY = {
    "classes": ("chi2", "info_gain", "mrmr", "relieff"),
    "continuous": ("correlation", "spearman"),
    "survival": ("cox", "correlation", "spearman"),
}
"""The rankers to merge for each kind of outcome. Those for classes are Seijo-Pardo et al.'s."""

"""What to say of a study whose outcome is confounded, and which so gets no score and no genes."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

NO_GENES = "No genes are put forward."


class Unjudged(NamedTuple):
    headline: str
    no_score: str
    remedy: str
    methods: str
    no_figure: str


def explain(found: "Discovery") -> Unjudged:
    """The outcome follows either the batches or one individual."""
    outcome, metric = (found.study.outcome.words[key] for key in ("outcome", "metric"))
    result = f"so no signature and no {metric} were reported."
    lacking = f"and {outcome} are confounded, so there are no genes and no {metric}"
    if (lone := found.lone_class) is not None:
        return Unjudged(
            f"Too few samples to tell whether there is a signal: all {lone} samples come from one "
            "individual, and count as one observation however many they are.",
            f"No {metric} is given: a model cannot be tested on a new {lone} individual.",
            f"No analysis can correct this: measure several {lone} individuals.",
            f"All samples of {lone} came from one individual, {result}",
            f"the individual {lacking}",
        )
    return Unjudged(
        f"No signature: the batch and {outcome} cannot be told apart (they are confounded), so "
        f"whatever seems to predict {outcome} may be a difference between batches.",
        f"No {metric} is given: {outcome} varies too little within batches.",
        f"No analysis can correct this: measure again with {outcome} balanced across batches.",
        f"The batches followed {outcome} so closely that the two could not be told apart, {result}",
        f"the batch {lacking}",
    )

"""Each cohort as predicted from the others, and how the genes agree between cohorts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genejury.errors import counted, listed, option
from genejury.metrics.confidence import LEVEL
from genejury.report.names import names_of, noun_of
from genejury.report.outcome import Caption
from genejury.report.phrases import p_text, with_interval
from genejury.report.tables import Table, make_table

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

FOREST_GENES = 25
_MOST_IN_TABLE = 100


def score_sentences(found: Discovery) -> list[str]:
    """The headline of a run on several cohorts, and what it says of a new one."""
    cohorts, metric = found.cohorts, found.study.outcome.words["metric"]
    assert cohorts is not None
    if (expected := found.new_cohort_interval) is None:
        return [
            " ".join(_each_cohort(found)),
            f"Their mean is {with_interval(found.score, found.score_interval, 2)}. Two cohorts "
            "cannot show how much cohorts differ, so a third may fall outside this interval.",
        ]
    return [
        f"With each of {len(cohorts):,} cohorts predicted from the others, the mean {metric} is "
        f"{with_interval(found.score, found.score_interval, 2)}.",
        f"In one new cohort like these, expect {expected[0]:.2f} to {expected[1]:.2f}; these "
        f"ranged from {cohorts['score'].min():.2f} to {cohorts['score'].max():.2f}.",
    ]


def _each_cohort(found: Discovery) -> list[str]:
    assert found.cohorts is not None
    names, metric = list(found.study.cohort_kinds), found.study.outcome.words["metric"]
    sentences = []
    for row in found.cohorts.itertuples():
        others = [name for name in names if name != row.cohort]
        source = others[0] if len(others) == 1 else "the others"
        sentences.append(
            f"{row.cohort} ({counted(row.n, 'sample')}), predicted from {source}: {metric} "
            f"{with_interval(row.score, (row.low, row.high), 2)}."
        )
    return sentences


def agreement_sentence(found: Discovery) -> str:
    table = found.cohort_effects
    if table is None or not len(table):
        return ""
    alike = (table["agreeing"] == table.filter(regex="^effect_").count(axis=1)).sum()
    return (
        f"For {alike:,} of {noun_of(found).count(len(table))}, the effect has one direction in "
        f"every cohort that detects it. For {(table['heterogeneity_p'] <= LEVEL).sum():,}, it "
        "differs between cohorts by more than chance. They were picked on these cohorts, so they "
        "will agree less in new ones."
    )


def warnings(found: Discovery) -> list[str]:
    words, said = found.study.outcome.words, list(found.cohort.warnings)
    for name, depth in found.cohort_depths.items():
        remedy = (
            f"{depth.treatment} {option('equalise', False)} keeps the values as they are."
            if depth.is_equalised
            else "Its samples were not equalised; check that all were processed in the same way."
        )
        said.append(
            f"In the cohort {name}, depth or the number of detected {noun_of(found).many} varies "
            f"with {words['outcome']} (p = {p_text(depth.p)}). {remedy}"
        )
    if (cohorts := found.cohorts) is not None and found.verdict == "signal":
        failed = cohorts.loc[cohorts["low"] <= found.study.outcome.chance, "cohort"]
        if len(failed):
            said.append(f"The prediction is not shown to beat chance in {listed(failed)}.")
    return said


def score_table(found: Discovery) -> Table:
    assert found.cohorts is not None
    outcome = found.study.outcome
    headings = {"cohort": "Cohort", "n": "Samples", "score": outcome.words["metric"]}
    headings |= {"low": "From", "high": "To"}
    headings |= {
        name: own.words[0].upper() + own.words[1:]
        for name, own in outcome.metrics.items()
        if name in found.cohorts
    }
    return make_table(found.cohorts[list(headings)].rename(columns=headings), whole="cohorts.csv")


def effect_table(found: Discovery) -> Table:
    assert found.cohort_effects is not None
    headings = {
        "gene": noun_of(found).cap_one,
        "mean": "Mean",
        "low": "From",
        "high": "To",
        "i2": "I²",
    }
    headings |= {"heterogeneity_p": "Heterogeneity p"}
    headings |= {f"effect_{name}": f"In {name}" for name in found.study.cohort_kinds}
    formats = dict.fromkeys(headings.values(), "+.2f") | {"I²": ".0%", "Heterogeneity p": ".2g"}
    frame = found.cohort_effects[list(headings)]
    frame = frame.assign(gene=names_of(found).of(frame["gene"])).rename(columns=headings)
    return make_table(frame, formats, "cohort_effects.csv", _MOST_IN_TABLE)


def captions(found: Discovery) -> dict[str, Caption]:
    if found.cohorts is None:
        return {}
    drawn = {
        "cohorts": Caption(
            "Each cohort, predicted from the others",
            "A line is a 95% interval. No cohort took part in the model that scored it.",
        )
    }
    if found.genes:
        drawn["cohort_effects"] = Caption(
            f"Each {noun_of(found).one}'s effect in each cohort",
            "One travels well if its marks lie together on one side of zero."
            + f" Shows the best {FOREST_GENES}." * (len(found.genes) > FOREST_GENES),
        )
    return drawn


def sections(found: Discovery) -> dict[str, list[str]]:
    """Sentences for the terminal, under their headings. Two cohorts are both in the headline."""
    if found.cohorts is None:
        return {}
    each = [] if found.new_cohort_interval is None else _each_cohort(found)
    return {"Between cohorts": [*each, *filter(None, [agreement_sentence(found)])]}


def validation_sentence(found: Discovery) -> str:
    """For the methods paragraph, in place of the sentence on folds."""
    scored = (
        "one sample at a time, with no correction for its cohort"
        if found.settings.portable
        else "after standardising it on its own samples, without their outcomes"
    )
    return (
        "Each cohort was held out in turn. The whole procedure, preprocessing and selection "
        f"included, was run on the others, and the held-out cohort was scored {scored}."
    )


def methods(found: Discovery) -> list[str]:
    if found.cohorts is None or found.agreement is None:
        return []
    interval = (
        "does not allow for differences between cohorts"
        if found.new_cohort_interval is None
        else "and the prediction interval for a new cohort are Student's, with each cohort as one "
        "observation, widened where sampling within the cohorts implies more"
    )
    return [
        f"The overall score is the unweighted mean over cohorts. Its interval {interval}. The "
        "upper limit was raised, since the final model has more training samples.",
        f"Each {noun_of(found).one}'s effect in each cohort ({found.agreement.measure}) was pooled "
        "by a random-effects model (DerSimonian and Laird 1986), and heterogeneity was measured by "
        "Cochran's Q and I² (Higgins and Thompson 2002).",
    ]

"""Which figures a result has, and how to read each."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import genejury
from genejury.errors import InputError, check_choice, check_type
from genejury.report import views
from genejury.report.tables import shortened
from genejury.report.wording import batch_handling

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

HEAT_MAP_GENES, VALUE_GENES, FREQUENCY_GENES, CURVE_CLASSES = 50, 25, 25, 20

TITLES = {
    "permutation": "Against shuffled labels",
    "baselines": "Against simpler models",
    "roc": "ROC curve",
    "confusion": "Calls by class",
    "calibration": "Calibration",
    "decision_curve": "Decision curve",
    "heat_map": "Heat map",
    "gene_values": "Each gene by class",
    "size_curve": "AUC against size",
    "frequencies": "Selection frequency",
    "ranker_agreement": "Agreement between rankers",
    "pca": "Principal components",
}


class Caption(NamedTuple):
    title: str
    guide: str


def _lacking(found: Discovery, name: str) -> str:
    """Why there is no such figure; empty if there is one."""
    if found.confounded and name != "pca":
        cause = "batch" if found.lone_class is None else "individual"
        return f"{cause} and class are confounded, so no genes and no AUC are put forward"
    if name == "permutation" and found.permutation is None:
        return "the permutation test was left out"
    if name == "size_curve" and len(found.size_curve) < 2:
        return "the method was not run at several sizes"
    if name in ("heat_map", "gene_values", "frequencies") and not found.genes:
        return "no gene was selected"
    if name == "ranker_agreement" and views.list_length(found) < 2:
        return "there are too few genes to rank"
    return ""


def require(found: Discovery, name: str) -> None:
    check_type(found, genejury.Discovery, "the result of genejury.discover")
    if reason := _lacking(found, check_choice("figure", name, TITLES)):
        raise InputError(f"This result has no {name} figure: {reason}.")


def captions(found: Discovery) -> dict[str, Caption]:
    """For each figure that `found` has, by the name of its file."""
    guides = _prediction_guides(found) | _gene_guides(found)
    return {
        name: Caption(title, guides[name])
        for name, title in TITLES.items()
        if not _lacking(found, name)
    }


def _prediction_guides(found: Discovery) -> dict[str, str]:
    case = "each class against the rest"
    if len(found.study.levels) > CURVE_CLASSES:
        case = f"each of the first {CURVE_CLASSES} classes against the rest"
    if found.positive is not None:
        case = f"{shortened(found.study.levels[found.positive], 60)} as the positive class"
    has_batches, handling = found.study.batch is not None, batch_handling(found)
    within, pooled = (", within batches", " Batches are pooled.") if has_batches else ("", "")
    stopped = found.permutation is not None and found.permutation.stopped_early
    counts = ", with the mean count in a repeat" if len(found.study.levels) <= 4 else ""
    return {
        "permutation": "A signal puts the line to the right of nearly all shuffles."
        + (" Shuffling stopped early, as so many did as well." if stopped else ""),
        "baselines": "Further right is better; random genes that do as well mean that these "
        "genes are not special.",
        "roc": f"Nearer the top left is better; {case}{within}, with a band for the middle 80% "
        "of folds.",
        "confusion": f"Each row shows how a class was called{counts}; the diagonal is right."
        + handling,
        "calibration": "Points on the diagonal mean that the probabilities can be taken at face "
        f"value; bars are 95% intervals.{pooled}",
        "decision_curve": "The model helps where it lies above acting on all and on none; "
        f"{case}, at this study's class shares.{handling}",
        "size_curve": "Where the curve flattens, more genes add little. Picking the best size "
        "from it would flatter that size."
        + " These models are normalised on the whole profile, not a panel." * found.settings.panel
        + " They have no forced genes." * (found.settings.force_genes is not None),
    }


def _gene_guides(found: Discovery) -> dict[str, str]:
    study, n_rows = found.study, len(views.shown_samples(found.study))
    n_samples, n_genes = study.matrix.values.shape
    some = f" Uses {n_rows:,} of the {n_samples:,} samples." if n_rows < n_samples else ""

    def best(most: int) -> str:
        return f" Shows the best {most} of {len(found.genes):,} genes." * (len(found.genes) > most)

    ranked = f" Compared on this method's best {views.MOST_RANKED:,} genes."
    ranked *= n_genes > views.MOST_RANKED
    varying = min(views.PCA_GENES, int(found.preparation.usable.sum()))
    batches = ", by class (left) and batch (right), before batch correction"
    return {
        "heat_map": "Red is high and blue low. The genes were picked for these samples, so such "
        f"a map looks convincing even on pure noise.{best(HEAT_MAP_GENES)}{some}",
        "gene_values": "A dot is a sample, and a bar the median. These genes were "
        f"picked for differing, so expect less of it in new samples.{best(VALUE_GENES)}{some}",
        "frequencies": "A gene near 1 was chosen whichever samples were held out; the "
        f"{FREQUENCY_GENES} most frequent are shown, at most.",
        "ranker_agreement": "Low numbers mean that the list depends on the method. High ones are "
        f"no proof: rankers agree on noise too, and F breaks their ties.{ranked}{some}",
        "pca": f"Close samples are alike in the {varying:,} most variable genes, chosen without "
        f"labels{'' if study.batch is None else batches}.{some}",
    }

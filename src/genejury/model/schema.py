"""A model's contents as JSON's plain types, and back with every field checked."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from genejury.arrays import Ints
from genejury.errors import InputError
from genejury.model.ensemble import VOTES, Ensemble, Member
from genejury.model.fields import Fields
from genejury.model.mix import ClassMix
from genejury.model.predictor import Predictor
from genejury.model.preparation import IMPUTATIONS, NORMALISATIONS, RANKS, Preparation
from genejury.model.probes import decode_probes, encode_probes
from genejury.model.rules import Linear, LinearScore, Neighbours, Rule, SupportVectors
from genejury.model.scale import KINDS, Scale
from genejury.model.summary import TrainingSummary
from genejury.outcomes.classes.calls import ClassCalls, as_classes
from genejury.outcomes.continuous.intervals import PredictionIntervals
from genejury.outcomes.outcome import Readout
from genejury.outcomes.survival.curves import RiskCurves

if TYPE_CHECKING:
    from genejury.model.model import Model

RULES: dict[type, str] = {
    Linear: "linear",
    LinearScore: "score",
    Neighbours: "neighbours",
    SupportVectors: "svm",
}

_ABOVE_ZERO = sys.float_info.min
# Stored for the signature alone: of a reference gene, only its typical value matters.
_PER_GENE = ("fill", "low", "high", "centre", "spread", "scale")


def encode(model: Model) -> dict[str, Any]:
    """Arrays are left as they are, for the writer to turn into lists."""
    ensemble, mix = model.predictor.ensemble.take(model.signature), model.training.mix
    return {
        # Without this field, the outcome is classes.
        **({} if isinstance(model.readout, ClassCalls) else {"outcome": model.readout.kind}),
        **{name.removesuffix("_"): value for name, value in vars(model.readout).items()},
        "genes": model.genes_,
        "committee": {
            "vote": ensemble.vote,
            "weights": ensemble.weights,
            "members": [_encode_member(member) for member in ensemble.members],
        },
        "preparation": _encode_preparation(model),
        "training": _own_fields(model.training) | {"mix": mix and _own_fields(mix)},
        "adapted_to": model.adapted_to,
        "always_adapts": model.always_adapts,
        "namesakes": model.namesakes,
        "n_columns": model.n_columns,
        "columns": model.columns,
        "probes": encode_probes(model) or None,
        "required_genes": model.required_genes_,
    }


def _own_fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _encode_member(member: Member) -> dict[str, Any]:
    rule = {"type": RULES[type(member.rule)], **_own_fields(member.rule)}
    return {"genes": member.genes, "classes": member.classes, "rule": rule}


def _encode_preparation(model: Model) -> dict[str, Any] | None:
    if model.predictor.preparation is None:
        return None
    stored = _own_fields(model.predictor.preparation)
    del stored["usable"]  # a dropped gene has a scale of 0
    for name in (*_PER_GENE, "shifts"):
        stored[name] = stored[name][..., model.signature]
    return {"batches": model.batches, **stored}


def migrate_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """The fields that version 2 added, with the values under which nothing changes."""
    added = {
        "preparation": {"base": 0, "floor": 0, "pseudocount": 0},
        "training": {"class_centres": [], "n_samples": 0},
    }
    sections = {
        name: content[name] | new
        for name, new in added.items()
        if isinstance(content.get(name), dict)
    }
    return content | sections | {"class_shares": None}


def with_defaults(content: dict[str, Any]) -> dict[str, Any]:
    """The fields that a file may leave out."""
    if isinstance(training := content.get("training"), dict):
        content = content | {"training": {"mix": None} | training}
    return {"outcome": "classes", "always_adapts": False, "probes": None} | content


def _class_calls(document: Fields) -> ClassCalls:
    try:
        classes = as_classes(document.take("classes"))
    except InputError:
        document.refuse("classes", "two or more different texts, or numbers")
    positive = document.take("positive")
    if positive is not None and positive not in classes.tolist():
        document.refuse("positive", "one of the classes, or null")
    cutoff = None if document.is_null("cutoff") else document.number("cutoff", 0, 1)
    if cutoff is not None and positive is None:
        document.refuse("positive", "given where there is a cut-off")

    shares = None
    if not document.is_null("class_shares"):
        shares = document.array("class_shares", (len(classes),), least=_ABOVE_ZERO)
    return ClassCalls(classes, positive, cutoff, shares)


def _prediction_intervals(document: Fields) -> PredictionIntervals:
    mean = document.number("mean", -np.inf)
    return PredictionIntervals(mean, document.number("below"), document.number("above"))


def _risk_curves(document: Fields) -> RiskCurves:
    times = document.array("times", (None,), least=0)
    hazard = document.array("hazard", times.shape, least=0)
    if not len(times) or (np.diff(times) <= 0).any() or (np.diff(hazard) < 0).any():
        document.refuse("times", "rising, with a hazard that never falls")
    horizons = tuple(document.array("horizons", (None,), least=0).tolist())
    return RiskCurves(document.number("threshold", -np.inf), horizons, times, hazard)


_READOUTS: dict[str, Callable[[Fields], Readout]] = {
    "classes": _class_calls,
    "continuous": _prediction_intervals,
    "survival": _risk_curves,
}


def decode(document: Fields) -> dict[str, Any]:
    """The fields of a `Model`, but for its provenance."""
    readout = _READOUTS[document.choice("outcome", _READOUTS)](document)
    required = document.texts("required_genes")
    place = {name: index for index, name in enumerate(required)}
    signature = np.array([place.get(name, -1) for name in document.texts("genes")], dtype=np.intp)
    if (np.diff(signature, prepend=-1) <= 0).any():
        document.refuse("genes", "among required_genes, and in their order")
    n_columns, columns = None, None
    if not document.is_null("n_columns"):
        n_columns = document.integer("n_columns", 1)
        columns = document.indices("columns", n_columns)
    if not (document.is_null("columns") if columns is None else len(columns) == len(required)):
        document.refuse("columns", "one place for each required gene, or null with n_columns")

    ensemble = _ensemble(document.section("committee"), signature, readout.n_outputs)
    preparation, batches = None, []
    if not document.is_null("preparation"):
        section = document.section("preparation")
        batches = section.texts("batches")
        preparation = _preparation(section, signature, len(required), len(batches))
    predictor = Predictor(np.arange(len(required)), preparation, ensemble)
    if len(Predictor.of(preparation, ensemble).required) != len(required):
        document.refuse("required_genes", "the signature and the reference genes alone")
    probes = (
        () if document.is_null("probes") else decode_probes(document.sections("probes"), required)
    )
    contents = {
        "readout": readout,
        "required_genes_": np.array(required, dtype=object),
        "columns": columns,
        "n_columns": n_columns,
        "namesakes": tuple(document.texts("namesakes")),
        "batches": tuple(batches),
        "predictor": predictor,
        "training": _training(document.section("training"), len(signature), readout.n_outputs),
        "adapted_to": document.integer("adapted_to", 0),
        "always_adapts": document.flag("always_adapts"),
        "probes": probes,
    }
    document.done()
    return contents


def _ensemble(section: Fields, signature: Ints, n_classes: int) -> Ensemble:
    members = []
    for part in section.sections("members"):
        genes, classes = part.indices("genes", len(signature)), part.indices("classes", n_classes)
        if not len(classes) or (np.diff(classes) < 0).any():
            part.refuse("classes", "at least one class, in rising order")
        rule = _rule(part.section("rule"), len(genes), len(classes), n_classes == 1)
        members.append(Member(signature[genes], classes, rule))
        part.done()
    weights = section.array("weights", (len(members),), least=0)
    if len(members) > 1 and not weights.any():
        section.refuse("weights", "above 0 for some member")
    ensemble = Ensemble(members, weights, n_classes, section.choice("vote", VOTES))
    if len(ensemble.genes) != len(signature):
        section.refuse("members", "using every one of the genes")
    section.done()
    return ensemble


def _rule(section: Fields, n_genes: int, n_classes: int, is_score: bool) -> Rule:
    rule: Rule
    names = ["linear", "neighbours", "svm"] if n_genes and n_classes > 1 else ["linear"]
    name = section.choice("type", ["score"] if is_score else names)
    if name in ("linear", "score"):
        weights = section.array("weights", (n_classes, n_genes))
        centre = section.array("centre", (n_genes,))
        rule = (LinearScore if is_score else Linear)(
            centre, weights, section.array("intercept", (n_classes,))
        )
    else:
        low, scale = section.array("low", (n_genes,)), section.array("scale", (n_genes,), least=0)
        points = section.array("points", (None, n_genes), missing=name == "neighbours")
        if name == "neighbours":
            votes = section.array("votes", (len(points), n_classes), least=0)
            if (votes.sum(axis=1) < 1).any():
                section.refuse("votes", "at least 1 in each row")
            rule = Neighbours(low, scale, points, votes, section.integer("neighbours", 1))
        else:
            machines = 1 if n_classes == 2 else n_classes
            fill = section.array("fill", (n_genes,))
            weights = section.array("weights", (machines, len(points)))
            intercept, gamma = section.array("intercept", (machines,)), section.number("gamma")
            rule = SupportVectors(low, scale, fill, points, weights, intercept, gamma)
    section.done()
    return rule


def _preparation(section: Fields, signature: Ints, n_required: int, n_batches: int) -> Preparation:
    def widened(name: str, *rows: int) -> Any:
        values = np.zeros((*rows, n_required))
        least = 0 if name in ("spread", "scale") else -np.inf
        values[..., signature] = section.array(name, (*rows, len(signature)), least=least)
        return values

    kind = section.choice("kind", KINDS)
    normalise = section.choice("normalise", (*NORMALISATIONS, RANKS))
    reference = section.indices("reference", n_required)
    if normalise == "none" and len(reference):
        section.refuse("reference", "empty where nothing is normalised")
    if normalise == RANKS and not len(reference):
        section.refuse("reference", "given where genes are ranked")
    scale = Scale(kind, *map(section.number, ("base", "floor", "pseudocount")))
    if scale.base and not (kind == "logs" and scale.base > 1 and scale.floor):
        section.refuse("base", "0, or above 1 for logs with a floor")
    least = -np.inf if scale.decoded_kind == "logs" or normalise == "total" else _ABOVE_ZERO
    per_gene = {name: widened(name) for name in _PER_GENE}
    if (per_gene["low"] > per_gene["high"]).any():
        section.refuse("low", "at most as large as high")
    preparation = Preparation(
        **vars(scale),
        normalise=normalise,
        impute=section.choice("impute", IMPUTATIONS),
        knee=section.number("knee", _ABOVE_ZERO),
        reference=reference,
        profile=section.array("profile", (len(reference),), least=least),
        usable=per_gene["scale"] > 0,
        shifts=widened("shifts", n_batches),
        notes=tuple(section.texts("notes")),
        **per_gene,
    )
    section.done()
    return preparation


def _training(section: Fields, n_genes: int, n_classes: int) -> TrainingSummary:
    summary = TrainingSummary(
        section.choice("kind", KINDS),
        section.array("typical", (n_genes,)),
        section.array("centre", (n_genes,)),
        section.array("spread", (n_genes,), least=0),
        section.number("far", _ABOVE_ZERO),
        section.number("least_measured", 0, 1),
        section.array("brightness", (None,)),
        section.integer("fewest_negative", 0),
        section.array("class_centres", (None, n_genes)),
        section.integer("n_samples", 0),
        None if section.is_null("mix") else _mix(section.section("mix"), n_genes, n_classes),
    )
    if len(summary.brightness) not in (0, 2):
        section.refuse("brightness", "two numbers, or none")
    section.done()
    return summary


def _mix(section: Fields, n_genes: int, n_classes: int) -> ClassMix:
    mix = ClassMix(
        section.array("shares", (n_classes,), least=_ABOVE_ZERO),
        section.array("means", (n_classes, n_genes)),
        section.array("directions", (n_classes, n_genes)),
        section.array("separations", (n_classes,), least=0),
    )
    section.done()
    return mix

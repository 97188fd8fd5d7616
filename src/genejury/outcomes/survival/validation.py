"""Score a frozen survival model on new samples whose times and events are known."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Labels
from genejury.errors import InputError, listed
from genejury.metrics.concordance import concordance
from genejury.metrics.confidence import Z
from genejury.metrics.cox_inference import GeneHazards, gene_hazards
from genejury.metrics.interval import auc_variance, score_interval
from genejury.metrics.survival import equivalent_sizes, kaplan_meier, log_rank
from genejury.outcomes.outcome import TestPerformance, TestSamples
from genejury.outcomes.survival.curves import RiskCurves, time_text
from genejury.outcomes.survival.patients import Patients, group_table, one_for_each_patient

_FEWEST_CLUSTERS = 30  # with fewer, robust errors run low
_OTHER_UNIT = 5  # a ratio of times; days to weeks is 7


@dataclass(frozen=True, eq=False, kw_only=True)
class SurvivalValidation(TestPerformance):
    """What the samples do not allow to be computed is None or empty.

    Beside Harrell's C, all figures count a patient once. Brier scores, `calibration` and
    `risk_groups` pool the batches; the others are within batches.

    Attributes
    ----------
    horizons : at each of the model's times, the AUC and the Brier scores. The one without genes
        is that of these patients' own Kaplan-Meier curve.
    calibration_slope : of a Cox model on the risk; under 1 if the risks are too far apart.
    hazard_ratio, log_rank_p : of the high against the low risk group, at the frozen threshold.
    """

    metric = "c_index"

    n_events: int
    within_batches: bool
    uno_c: float | None = None
    horizons: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration_slope: float | None = None
    calibration_slope_interval: tuple[float, float] | None = None
    risk_groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    hazard_ratio: float | None = None
    hazard_ratio_interval: tuple[float, float] | None = None
    log_rank_p: float | None = None


def validate_survival(curves: RiskCurves, y: Labels, test: TestSamples) -> SurvivalValidation:
    records = checks.as_records(y)
    if not (is_known := ~np.isnan(records["time"])).any():
        raise InputError("No sample has both a time and an event. Check those two columns.")
    scored, own = test.among(is_known)
    one_fold = np.zeros(scored.sum(), dtype=int)
    samples = Patients.of(records[scored], own.outputs[:, 0], own.groups, own.batch, one_fold)
    patients = samples.take(one_for_each_patient(records[scored], own.groups))
    pooled = concordance(samples.time, samples.event, samples.risk).c
    notes = [f"Not scored: {(~is_known).sum():,} with no time or no event."] * (not is_known.all())
    event = pd.array(np.where(is_known, records["event"], np.nan), dtype="Int64")
    found = SurvivalValidation(
        pooled_score=_defined(pooled),
        observed={"time": records["time"], "event": event},
        scored=scored,
        notes=notes,
        n_events=int(patients.event.sum()),
        within_batches=own.batch is not None,
    )
    c, error, _ = concordance(
        samples.time, samples.event, samples.risk, samples.batch, samples.unit
    )
    if np.isnan(c):
        notes.append(_why_no_score(found))
        return found
    notes += _unit_notes(curves, patients)
    found = replace(
        found,
        score=c,
        score_interval=_interval(c, error, samples),
        uno_c=_defined(patients.uno_by_fold([0])[0]),
        horizons=_horizons(curves, patients, test.shifted, notes),
    )
    if test.shifted:
        return found
    survival = curves.survival(patients.risk, curves.horizons)
    return replace(
        found,
        calibration=patients.calibration(survival, curves.horizons),
        **_slope(patients, notes),
        **_risk_groups(curves, patients, notes),
    )


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _why_no_score(found: SurvivalValidation) -> str:
    if not found.n_events:
        return "No scored sample had the event, so there are no scores."
    within = " of its batch" * (found.pooled_score is not None)
    return f"No sample with the event was outlived by another{within}, so there are no scores."


def _unit_notes(curves: "RiskCurves", patients: Patients) -> list[str]:
    """Days taken for months leave C as it is, and make the scores at each horizon meaningless."""
    if not (len(curves.times) and patients.event.any()):
        return []
    here, trained = np.median(patients.time[patients.event]), np.median(curves.times)
    if max(here, trained) <= _OTHER_UNIT * min(here, trained):
        return []
    return [
        f"The median time of the events is {here:.4g} here, and was about {trained:.4g} in "
        "training. If the units differ, convert the times: until then, the AUCs, Brier scores and "
        "calibration at each time are wrong."
    ]


def _interval(c: float, error: float, samples: Patients) -> tuple[float, float]:
    """The score interval, widened to the jackknife's `error` where that is larger."""
    sizes = equivalent_sizes(samples.time, samples.event, samples.unit, samples.batch)
    expected = auc_variance(c, *sizes.T)
    return score_interval(c, sizes, max(error**2 / expected, 1) if expected else 1)


def _horizons(
    curves: RiskCurves, patients: Patients, shifted: bool, notes: list[str]
) -> pd.DataFrame:
    rows, overall = [], kaplan_meier(patients.time, patients.event)
    survival = curves.survival(patients.risk, curves.horizons)
    for time, predicted in zip(curves.horizons, survival.T, strict=True):
        auc = patients.auc(time)
        low, high = score_interval(auc, patients.sizes(time))
        rows.append(patients.counts(time) | {"auc": auc, "auc_low": low, "auc_high": high})
        if not shifted:
            rows[-1]["brier"] = patients.brier(predicted, time)
            rows[-1]["brier_without_genes"] = patients.brier(overall.at(time)[0], time)
    if lacking := [time_text(row["time"]) for row in rows if np.isnan(row["auc"])]:
        notes.append(
            f"There is no AUC at time {listed(lacking)}: it needs an event by then, and a sample "
            f"that was followed for longer. These times run from {overall.time[0]:g} to "
            f"{overall.time[-1]:g}; check that they are in the unit of the training data."
        )
    return pd.DataFrame(rows)


def _cox(values: Labels, patients: Patients) -> GeneHazards:
    """A Cox model of one term. If a group holds several patients, its errors allow for that."""
    data = values[:, None], patients.time, patients.event, patients.batch
    plain, n_units = gene_hazards(*data), len(np.unique(patients.unit))
    if n_units == len(values):
        return plain
    robust = gene_hazards(*data, patients.unit)
    if n_units >= _FEWEST_CLUSTERS:
        return robust
    error = np.maximum(plain.standard_error, robust.standard_error)
    return robust._replace(standard_error=error, p=np.maximum(plain.p, robust.p))


def _limits(fit: GeneHazards) -> tuple[float, float] | None:
    """None where the estimate is infinite, or the term does not vary."""
    if fit.separated[0] or np.isnan(reach := Z * fit.standard_error[0]):
        return None
    return float(fit.log_hazard_ratio[0] - reach), float(fit.log_hazard_ratio[0] + reach)


def _slope(patients: Patients, notes: list[str]) -> dict[str, Any]:
    if (limits := _limits(fit := _cox(patients.risk, patients))) is None:
        notes.append("There is no calibration slope: the risks are equal, or in perfect order.")
        return {}
    slope = float(fit.log_hazard_ratio[0])
    return {"calibration_slope": slope, "calibration_slope_interval": limits}


def _risk_groups(curves: RiskCurves, patients: Patients, notes: list[str]) -> dict[str, Any]:
    calls = curves.call(patients.risk[:, None])
    found: dict[str, Any] = {"risk_groups": group_table(patients.curves(calls))}
    if np.isnan(p := log_rank(patients.time, patients.event, calls, patients.batch).p):
        notes.append("The risk groups cannot be compared: no event had both of them at risk.")
        return found
    fit = _cox(calls, patients)
    is_clustered = len(np.unique(patients.unit)) < len(calls)
    found["log_rank_p"] = float(fit.p[0]) if is_clustered else p
    if (limits := _limits(fit)) is None:
        notes.append(
            "The risk groups have no finite hazard ratio: while both were at risk, all events "
            "fell in one of them."
        )
        return found
    ratio, low, high = np.exp([fit.log_hazard_ratio[0], *limits]).tolist()
    return found | {"hazard_ratio": ratio, "hazard_ratio_interval": (low, high)}

"""Sentences on a saved survival model's predictions, and on their validation."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from genejury.errors import counted, in_words
from genejury.outcomes.survival.curves import RiskCurves, time_text
from genejury.outcomes.survival.patients import RISK_GROUPS
from genejury.report.phrases import p_text, with_interval

if TYPE_CHECKING:
    import pandas as pd

    from genejury.evaluation.validation import Validation
    from genejury.model.predictions import Predictions
    from genejury.outcomes.survival.validation import SurvivalValidation


def readout_sentences(curves: RiskCurves) -> list[str]:
    sentences = [
        "The risk is a log hazard ratio against the average training sample; the high-risk group "
        f"lies above {curves.threshold:.3g}."
    ]
    if times := list(map(time_text, curves.horizons)):
        sentences.append(
            f"Survival is predicted to time {in_words(times)}, in the unit of the training data."
        )
    return sentences


def horizon_sentences(horizons: pd.DataFrame, within: str) -> list[str]:
    """One for each time that has an AUC. `within` may say " within batches"."""
    sentences = []
    for row in horizons.to_dict("records"):
        if np.isnan(row["auc"]):
            continue
        scores = f"AUC {with_interval(row['auc'], (row['auc_low'], row['auc_high']), 2)}"
        if not np.isnan(row.get("brier", np.nan)):
            scores += (
                f"{within}; Brier score {row['brier']:.3f}{' pooled' * bool(within)}, "
                f"against {row['brier_without_genes']:.3f} without the model"
            )
        sentences.append(f"At time {time_text(row['time'])}: {scores}.")
    return sentences


def new_sample_sentences(predictions: Predictions) -> list[str]:
    sizes = predictions.table["risk_group"].value_counts()
    counts = ", ".join(f"{sizes.get(name, 0):,} at {name} risk" for name in RISK_GROUPS)
    curves = cast("RiskCurves", predictions.model.readout)
    return [f"Predicted {counted(sizes.sum(), 'sample')}: {counts}.", *readout_sentences(curves)]


def validation_sentences(test: Validation) -> list[str]:
    own = cast("SurvivalValidation", test.performance)
    if own.score is None or own.score_interval is None:
        return []
    score = f"C-index {with_interval(own.score, own.score_interval)}"
    if own.within_batches:
        score += f" within batches, {own.pooled_score:.3f} pooled,"
    uno = "" if own.uno_c is None else f"; Uno's C {own.uno_c:.3f}"
    sentences = [
        f"{score} on {counted(test.n_scored, 'sample')} ({counted(own.n_events, 'event')}){uno}.",
        *horizon_sentences(own.horizons, " within batches" * own.within_batches),
    ]
    if own.calibration_slope is not None and own.calibration_slope_interval is not None:
        slope = with_interval(own.calibration_slope, own.calibration_slope_interval, 2)
        sentences.append(
            f"Calibration slope {slope}; 1 is ideal. Below it the risks are too far apart, and "
            "above it too close together."
        )
    if own.log_rank_p is not None:
        low, high = own.risk_groups["n"]
        ratio = ""
        if own.hazard_ratio is not None and own.hazard_ratio_interval is not None:
            ratio = (
                f"hazard ratio {with_interval(own.hazard_ratio, own.hazard_ratio_interval, 2)}, "
            )
        sentences.append(
            f"High risk ({high:,}) against low ({low:,}){', within batches' * own.within_batches}: "
            f"{ratio}log-rank p = {p_text(own.log_rank_p)}."
        )
    return sentences

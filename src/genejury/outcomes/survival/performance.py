"""The figures of a cross-validation that only survival has."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Ints, Labels, mean_of_defined
from genejury.metrics.interval import auc_interval, instability
from genejury.metrics.survival import KaplanMeier, equivalent_sizes, kaplan_meier, step_values
from genejury.outcomes.outcome import Performance
from genejury.outcomes.survival.curves import RiskCurves, default_horizons
from genejury.outcomes.survival.patients import Patients, group_table, one_for_each_patient

if TYPE_CHECKING:
    from genejury.evaluation.result import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalPerformance(Performance):
    """All come from held-out risks, and count a patient once in each repeat.

    Scores are means over the repeats. Curves, calibration and the test of proportional hazards are
    of the first repeat, since a mean of several models' risks would be better than any one model's.
    Brier scores, curves and calibration pool the batches, and need folds that learnt a hazard.
    """

    evaluation: "Evaluation"
    given_times: tuple[float, ...] | None

    @cached_property
    def _records(self) -> Labels:
        return self.evaluation.study.levels[self.evaluation.study.labels]

    @cached_property
    def _times(self) -> tuple[float, ...]:
        return default_horizons(self._records) if self.given_times is None else self.given_times

    @cached_property
    def _readouts(self) -> list[RiskCurves]:
        """Empty unless the folds learnt a baseline hazard and risk groups."""
        learnt = (fold.readout for fold in self.evaluation.held_out)
        return [own for own in learnt if isinstance(own, RiskCurves) and own.threshold is not None]

    def _counted(self, repeat: int) -> Flags:
        return one_for_each_patient(self._records, self.evaluation.study.groups, repeat)

    @cached_property
    def _samples(self) -> list[Patients]:
        """All samples in each repeat; the fold is -1 where one was not tested."""
        evaluation, study = self.evaluation, self.evaluation.study
        risks = evaluation.outputs_by_repeat[..., 0]
        folds = np.full(risks.shape, -1)
        for fold, split in enumerate(evaluation.splits):
            folds[evaluation.repeats[fold], split.test] = fold
        return [
            Patients.of(self._records, risk, study.groups, study.batch, fold)
            for risk, fold in zip(risks, folds, strict=True)
        ]

    @cached_property
    def _repeats(self) -> list[Patients]:
        return [own.take(self._counted(n) & (own.fold >= 0)) for n, own in enumerate(self._samples)]

    @cached_property
    def _instability(self) -> float:
        study, risks = self.evaluation.study, self.evaluation.outputs_by_repeat
        always, similar = ~np.isnan(risks[..., 0]).any(axis=0), study.in_classes()
        cells = self._samples[0].batch * len(similar.levels) + similar.labels
        return instability(risks[:, always], cells[always])

    @cached_property
    def interval(self) -> tuple[float, float]:
        tested = self._samples[0].take(np.any([own.fold >= 0 for own in self._samples], axis=0))
        sizes = equivalent_sizes(tested.time, tested.event, tested.unit, tested.batch)
        return auc_interval(self.evaluation.score, sizes, self._instability)

    @cached_property
    def by_fold(self) -> dict[str, Floats]:
        repeats = self.evaluation.repeats
        scores = [
            own.uno_by_fold(np.flatnonzero(repeats == repeat).tolist())
            for repeat, own in enumerate(self._repeats)
        ]
        return {"uno_c": np.concatenate(scores)}

    @property
    def uno_c(self) -> float:
        return mean_of_defined(self.by_fold["uno_c"])

    def _survival(self, patients: Patients) -> Floats:
        """(patients, times), each by the baseline hazard of the fold that held it out."""
        survival = np.empty((len(patients.risk), len(self._times)))
        for fold in np.unique(patients.fold):
            rows = patients.fold == fold
            survival[rows] = self._readouts[fold].survival(patients.risk[rows], self._times)
        return survival

    def _without_genes(self) -> Floats:
        """(folds, times): the Kaplan-Meier survival of each fold's training patients."""
        counted, survival = self._counted(0), []
        for split in self.evaluation.splits:
            training = self._records[split.train[counted[split.train]]]
            curve = kaplan_meier(training["time"], training["event"])
            survival.append(step_values(curve.time, curve.survival, np.array(self._times), 1.0))
        return np.array(survival)

    @cached_property
    def horizons(self) -> pd.DataFrame:
        """A row for each time: counts, the AUC with its interval, and any Brier scores."""
        first, rows = self._repeats[0], []
        for time in self._times:
            auc = mean_of_defined([own.auc(time) for own in self._repeats])
            low, high = auc_interval(auc, first.sizes(time), self._instability)
            rows.append(first.counts(time) | {"auc": auc, "auc_low": low, "auc_high": high})
        if self._readouts:
            plain = self._without_genes()
            for name, predicted in (
                ("brier", [self._survival(own) for own in self._repeats]),
                ("brier_without_genes", [plain[own.fold] for own in self._repeats]),
            ):
                for column, row in enumerate(rows):
                    pairs = zip(self._repeats, predicted, strict=True)
                    row[name] = mean_of_defined(
                        [own.brier(survival[:, column], row["time"]) for own, survival in pairs]
                    )
        return pd.DataFrame(rows)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Predicted and observed survival at each time, in bins of patients."""
        if not self._readouts:
            return pd.DataFrame()
        return self._repeats[0].calibration(self._survival(self._repeats[0]), self._times)

    @cached_property
    def curves(self) -> dict[str, KaplanMeier]:
        """Of the risk groups, which each fold cut from its own training samples."""
        if not self._readouts:
            return {}
        first = self._repeats[0]
        calls: Ints = np.zeros_like(first.fold)
        for fold in np.unique(first.fold):
            rows = first.fold == fold
            calls[rows] = self._readouts[fold].call(first.risk[rows, None])
        return first.curves(calls)

    @property
    def risk_groups(self) -> pd.DataFrame:
        return group_table(self.curves)

    @cached_property
    def proportional_hazards_p(self) -> float:
        """Small if the risk's effect changes with time."""
        from genejury.metrics.cox_inference import changing_effects  # loads Numba

        first = self._repeats[0]
        return float(changing_effects(first.risk[:, None], first.time, first.event, first.batch)[0])

    def description(self) -> dict[str, Any]:
        patients = self._records[self._counted(0)]
        time, event = patients["time"], patients["event"]
        return {
            "n_events": int(event.sum()),
            "n_censored": int((~event).sum()),
            "median_survival": kaplan_meier(time, event).median,
            "median_follow_up": kaplan_meier(time, ~event).median,
        }

    def summary(self) -> dict[str, Any]:
        tables = "horizons", "calibration", "risk_groups"
        return {
            "uno_c": self.uno_c,
            **{name: getattr(self, name).to_dict("records") for name in tables},
            "proportional_hazards_p": self.proportional_hazards_p,
        }

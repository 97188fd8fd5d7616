"""The scores of one risk for each patient, for cross-validation and new samples alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats, Ints, Labels
from genejury.metrics.horizon import horizon_auc, horizon_brier, horizon_calibration
from genejury.metrics.interval import independent_sizes
from genejury.metrics.survival import KaplanMeier, kaplan_meier

RISK_GROUPS = ("low", "high")
UNO_QUANTILE = 0.9  # of the times; beyond it, a few deaths would get huge weights


def one_for_each_patient(records: Labels, groups: Ints | None, turn: int = 0) -> Flags:
    """One of each group's samples that share an outcome. Each `turn` takes the next one."""
    if groups is None or _hold_several_patients(records, groups):
        return np.ones(len(records), dtype=bool)
    alike = pd.Series(groups).groupby([groups, records["time"], records["event"]])
    return (alike.cumcount() == turn % alike.transform("size")).to_numpy()


def _hold_several_patients(records: Labels, groups: Ints) -> bool:
    """As litters do: most groups with an event and several samples have several outcomes.

    Their members may all be censored on one day, and merging those would lower the survival.
    """
    table = pd.DataFrame(records)
    outcomes = np.bincount(groups[~table.assign(group=groups).duplicated().to_numpy()])
    tells = (np.bincount(groups) > 1) & (np.bincount(groups, records["event"]) > 0)
    return bool(2 * (outcomes[tells] > 1).sum() > tells.sum())


@dataclass(frozen=True, eq=False)
class Patients:
    """A row for each patient. Risks are compared only within a `batch` and a `fold`."""

    time: Floats
    event: Flags
    risk: Floats
    unit: Ints
    batch: Ints
    fold: Ints

    @classmethod
    def of(
        cls, records: Labels, risk: Floats, groups: Ints | None, batch: Ints | None, fold: Ints
    ) -> Self:
        unit = np.arange(len(risk)) if groups is None else groups
        batch = np.zeros(len(risk), dtype=int) if batch is None else batch
        return cls(records["time"], records["event"], risk, unit, batch, fold)

    def take(self, rows: Flags) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def uno_by_fold(self, folds: Sequence[int]) -> list[float]:
        """Censoring is estimated from all patients of a batch, as a fold has too few."""
        from genejury.metrics.concordance import concordance, uno_weights  # loads Numba

        until = float(np.quantile(self.time, UNO_QUANTILE))
        weights = uno_weights(self.time, self.event, self.batch, until)
        columns = self.time, self.event, self.risk, self.batch
        return [
            concordance(*(column[rows] for column in columns), weights=weights[rows]).c  # type: ignore[arg-type,misc]
            if rows.any()
            else np.nan
            for rows in (self.fold == fold for fold in folds)
        ]

    def auc(self, horizon: float) -> float:
        return horizon_auc(self.time, self.event, self.risk, horizon, self.batch, self.fold)

    def sizes(self, horizon: float) -> Floats:
        """(batches, 2) independent patients who died by `horizon`, and who outlived it."""
        outlived = self.time > horizon
        if not (known := self.event | outlived).any():
            return np.zeros((1, 2))
        return independent_sizes(outlived[known].astype(int), self.unit[known], self.batch[known])

    def counts(self, horizon: float) -> dict[str, float]:
        events, followed = self.event & (self.time <= horizon), self.time > horizon
        return {"time": horizon, "events": int(events.sum()), "followed": int(followed.sum())}

    def brier(self, survival: Floats, horizon: float) -> float:
        return horizon_brier(self.time, self.event, survival, horizon)

    def calibration(self, survival: Floats, horizons: Sequence[float]) -> pd.DataFrame:
        """`horizon_calibration` of each column of `survival`, one under another."""
        tables = {
            horizon: horizon_calibration(self.time, self.event, predicted, horizon)
            for horizon, predicted in zip(horizons, survival.T, strict=True)
        }
        if not tables:
            return pd.DataFrame()
        return pd.concat(tables, names=["time"]).reset_index("time").reset_index(drop=True)

    def curves(self, calls: Ints) -> dict[str, KaplanMeier]:
        """Of each risk group that has a patient."""
        return {
            RISK_GROUPS[call]: kaplan_meier(self.time[calls == call], self.event[calls == call])
            for call in np.unique(calls)
        }


def group_table(curves: dict[str, KaplanMeier]) -> pd.DataFrame:
    rows = [(name, own.at_risk[0], own.events.sum(), own.median) for name, own in curves.items()]
    return pd.DataFrame(rows, columns=["risk_group", "n", "events", "median_survival"])

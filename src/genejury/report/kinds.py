"""The report's parts for each `Outcome.kind`."""

from typing import TYPE_CHECKING

from genejury.report.classes.report import ClassReport
from genejury.report.continuous.report import ContinuousReport
from genejury.report.outcome import OutcomeReport
from genejury.report.survival.report import SurvivalReport

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

REPORTS: dict[str, type[OutcomeReport]] = {
    "classes": ClassReport,
    "continuous": ContinuousReport,
    "survival": SurvivalReport,
}


def report_of(found: "Discovery") -> OutcomeReport:
    return REPORTS[found.study.outcome.kind](found)

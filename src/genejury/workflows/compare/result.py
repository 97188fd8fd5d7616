"""The result of `compare`, and its files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from genejury import __version__
from genejury.comparison.tables import ComparisonTables
from genejury.io.output.folder import whole_folder
from genejury.io.output.text import write_csv, write_json
from genejury.report.comparison_wording import PUBLISHED_CAVEAT, headline, verdicts
from genejury.report.result_tables import fold_assignments

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLES = (
    "summary",
    "by_dataset",
    "folds",
    "nested",
    "nested_folds",
    "tests",
    "friedman",
    "anova",
    "tukey",
    "tukey_intervals",
)


class Comparison(ComparisonTables):
    """What `compare` found: the tables of `ComparisonTables`, in words and as files."""

    @property
    def headline(self) -> list[str]:
        return headline(self)

    @property
    def verdicts(self) -> list[str]:
        return verdicts(self)

    def flat_table(self, narrow: bool = False) -> pd.DataFrame:
        """`table` with plain headings and no index; if `narrow`, with one factor across."""
        table = self.table
        if narrow and table.columns.nlevels > 1:
            outer = list(range(table.columns.nlevels - 1))
            table = table.stack(outer, future_stack=True).dropna(how="all")
        headings = [name if isinstance(name, str) else " ".join(name) for name in table.columns]
        return table.set_axis(headings, axis=1).reset_index(allow_duplicates=True)

    def save(self, folder: str | Path, force: bool = False) -> None:
        """Write the report, tables, figures and summary.json; `force` replaces earlier results."""
        with whole_folder(folder, force) as fresh:
            self.write_into(fresh)

    def write_into(self, folder: Path) -> None:
        """The files of `save`, into an empty folder."""
        from genejury.report.comparison_page import page

        for name in _TABLES:
            if len(table := getattr(self, name)):
                write_csv(table, folder / f"{name}.csv")
        write_csv(self.flat_table(), folder / "table.csv")
        write_json(self._facts(), folder / "summary.json")
        held_out = {name: fold_assignments(t.study, t.splits) for name, t in self.trials.items()}
        assignments = pd.concat(held_out, names=["dataset", None]).reset_index("dataset")
        write_csv(assignments, folder / "assignments.csv")
        report = page(self, self.flat_table(), folder)
        (folder / "report.html").write_text(report, encoding="utf-8", newline="")

    def figures(self) -> "dict[str, Figure]":
        """Every figure that this result has, by the name of its file."""
        from genejury.report.comparison_figures import comparison_figures

        return dict(comparison_figures(self))

    def to_html(self) -> str:
        """The content of ``report.html``."""
        from genejury.report.comparison_page import page

        return page(self, self.flat_table())

    def _repr_html_(self) -> str:
        from genejury.report.comparison_page import notebook_view

        return notebook_view(self)

    def _facts(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "nested_score": self.nested_score,
            "best_model": self.best,
            "best_score": self.summary[self.metric].iloc[0],
            "n_models": len(self.entries),
            "datasets": list(self.trials),
            "headline": self.headline,
            "verdicts": self.verdicts,
            "notes": self.notes,
            "anova_and_tukey": PUBLISHED_CAVEAT if len(self.anova) else None,
            "version": __version__,
            "provenance": self.provenance,
        }

    def __repr__(self) -> str:
        return "\n".join([*self.headline, *self.verdicts])

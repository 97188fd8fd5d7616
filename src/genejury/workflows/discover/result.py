"""The result of `discover`, and its files."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from genejury.evaluation.findings import Findings
from genejury.evaluation.result import OTHER_SCORES
from genejury.evaluation.settings import Settings
from genejury.io.output.folder import whole_folder
from genejury.io.output.text import plain, write_csv, write_json
from genejury.report import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Discovery(Findings):
    """What `discover` found: see `Findings` for the attributes."""

    def summary(self) -> dict[str, Any]:
        """The content of ``summary.json``."""
        evaluation, study, test = self.evaluation, self.study, self.permutation
        scores = {
            **{name: getattr(evaluation, name) for name in OTHER_SCORES},
            "rates_adjusted_for_batch": evaluation.is_adjusted,
            "recall": self.recalls,
            "cutoff": self.cutoff,
            **self.rates,
        }
        # With one individual in a class, the folds show only that its samples are alike.
        of_folds = {
            "pooled_auc": evaluation.pooled_auc,
            "comparisons": _records(self.comparisons),
            "size_curve": _records(self.size_curve),
        }
        groups = self.cohort.groups if study.groups is None else study.groups
        return plain(
            {
                "verdict": self.verdict,
                "borderline": self.is_borderline,
                "headline": wording.headline(self),
                "n_samples": len(study.labels),
                "n_features": study.matrix.n_genes,
                "classes": self.class_sizes,
                "n_groups": None if groups is None else len(set(groups.tolist())),
                "positive": None if self.positive is None else str(study.classes[self.positive]),
                "positive_guessed": self.positive_guessed,
                "undeclared": self.undeclared.to_dict(),
                "depth": None if self.depth is None else self.depth.to_dict(),
                "genes": self.genes,
                "n_required_genes": 0 if self.confounded else len(self.estimator.required_genes_),
                "auc": self.auc,
                "auc_interval": None if self.confounded else self.auc_interval,
                "permutation_p": self.permutation_p,
                "permutation": None if test is None else vars(test),
                "stability": self.stability,
                "shuffled_stability": self.shuffled_stability,
                **(dict.fromkeys(scores) if self.confounded else scores),
                "paired": self.paired,
                "n_perfect_genes": self.n_perfect,
                **(of_folds if self.lone_class is None else dict.fromkeys(of_folds)),
                "batches": _records(self.batches),
                "external": None if self.external is None else self.external.to_dict(),
                "copies": self.copies,
                "doubtful_samples": _records(self.doubtful),
                "worries": wording.warnings(self),
                "notes": self.cohort.notes,
                "preprocessing": wording.preparation_sentences(self),
                "settings": _described(self.settings),
                "provenance": self.provenance,
            }
        )

    def save(self, folder: str | Path, force: bool = False) -> None:
        """Write all results into `folder`, which appears whole or not at all.

        `force` replaces earlier results, and touches no other file.
        """
        with whole_folder(folder, force) as fresh, _collector_paused():
            from genejury.report.page import page

            report = page(self, _described(self.settings), fresh)
            (fresh / "report.html").write_text(report, encoding="utf-8", newline="")
            write_csv(self.signature, fresh / "signature.csv")
            write_csv(self.ranking, fresh / "ranking.csv")
            if self.lone_class is None:
                write_csv(self.predictions, fresh / "predictions.csv")
                write_csv(self.evaluation.folds, fresh / "folds.csv")
            if self.external is not None:
                write_csv(self.external.predictions, fresh / "test_predictions.csv")
            if self.model is not None:
                (fresh / "model.json").write_text(self.model.to_json(), encoding="utf-8")
            write_json(self.summary(), fresh / "summary.json")

    def figures(self) -> "dict[str, Figure]":
        """Every figure that this result has, by the name of its file; each is a `plot_<name>`."""
        from genejury.report.captions import captions
        from genejury.report.page import figure

        return {name: figure(self, name) for name in captions(self)}

    def to_html(self) -> str:
        """The content of ``report.html``."""
        from genejury.report.page import page

        return page(self, _described(self.settings))

    def _repr_html_(self) -> str:
        from genejury.report.page import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        sentences = [
            wording.headline(self),
            *self.undeclared.notes,
            *wording.prediction_sentences(self),
        ]
        return "\n".join([*sentences, wording.signature_sentence(self)])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Matplotlib's many small objects set off full collections, a quarter of the report's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _records(table: pd.DataFrame | None) -> list[Any] | None:
    return None if table is None else table.to_dict("records")


def _described(settings: Settings) -> dict[str, Any]:
    """Tables and cohorts are named by their type, not spelt out."""
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return {
        name: type(value).__name__
        if hasattr(value, "X") or getattr(value, "ndim", False)
        else value
        for name, value in values.items()
    }

"""Published signatures, as columns of the study."""

from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Floats, Ints
from genejury.errors import listed, option
from genejury.io.cohort import Cohort
from genejury.io.lists.weighted import read_gene_lists
from genejury.outcomes.outcome import Outcome
from genejury.workflows.discover.candidates import match_names


class Published(NamedTuple):
    """A list's `columns`, and their `weights` if it can be scored as published."""

    name: str
    columns: Ints
    weights: Floats | None

    @property
    def title(self) -> str:
        return f"The gene list {self.name!r}" if self.name else "The given gene list"


def find_published(
    cohort: Cohort, source: Any, outcome: Outcome
) -> tuple[list[Published], list[str]]:
    """Each list, and notes on what could not be used. A gene's probes share its coefficient."""
    lists, notes = [], []
    for name, (genes, coefficients) in read_gene_lists(source).items():
        found = match_names(cohort, genes, f"{option('signature')} {name}".strip())
        own = Published(name, np.unique(np.concatenate(list(found.values()))), None)
        if absent := [gene for gene in dict.fromkeys(genes) if gene not in found]:
            notes.append(f"{own.title} has genes that the matrix lacks: {listed(absent, 20)}.")
        if coefficients is not None and outcome.n_outputs > 2:
            notes.append(
                f"{own.title} was only refitted: one score cannot tell many classes apart."
            )
        elif coefficients is not None:
            weights = np.zeros(cohort.X.shape[1])
            for gene, coefficient in zip(genes, coefficients, strict=True):
                if gene in found:
                    np.add.at(weights, found[gene], coefficient / len(found[gene]))
            own = own._replace(weights=weights[own.columns])
        lists.append(own)
    return lists, notes

"""Genes that share a name are numbered in their order, which must be that of training."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from genejury.arrays import Ints
from genejury.errors import InputError, counted, listed, option_of
from genejury.io.cohort import Cohort
from genejury.io.names import unnumbered

if TYPE_CHECKING:
    from genejury.model.model import Model


def _originals(names: Collection[str]) -> dict[str, str]:
    """TP53.2 is a repeat of TP53 only where there is a TP53."""
    present = set(names)
    return {name: stem if (stem := unnumbered(name)) in present else name for name in names}


def namesakes(genes: Iterable[str], names: Collection[str]) -> list[str]:
    """The other `names` that share an original with one of `genes`."""
    genes, original = set(genes), _originals(names)
    wanted = {original[gene] for gene in genes}
    return [name for name in names if name not in genes and original[name] in wanted]


def check_namesakes(model: Model, cohort: Cohort, names: list[str], columns: Ints) -> list[str]:
    """Refuse a signature gene that may be mistaken for another gene of the same name."""
    original = _originals([*model.genes_, *model.namesakes])
    trained, repeats, present = Counter(original.values()), _repeats(cohort), set(names)
    reordered = (np.diff(columns[columns >= 0]) < 0).any()
    alone = []
    for gene in model.genes_[columns[model.signature] >= 0]:
        name = original[gene]
        if name in repeats and repeats[name] != trained[name]:
            times = counted(repeats[name], "time")
            _refuse(name, f"has it {times} and the training data {trained[name]}")
        if name in repeats and reordered:
            _refuse(name, "repeats it, but does not list its genes in the training data's order")
        if gene != name and f"{name}.1" in present and f"{name}.1" not in original:
            _refuse(name, "numbers its repeats from .1, as pandas and R do")
        if trained[name] > 1 and gene == name and f"{name}.2" not in present:
            alone.append(name)
    if not alone:
        return []
    return [
        f"The training data had several genes named {listed(alone)}, and the model uses the first. "
        "The new data has only one, which was taken to be that one."
    ]


def _repeats(cohort: Cohort) -> dict[str, int]:
    """How often each name stood in the data, before repeats were numbered."""
    names = cohort.X.columns
    return {**cohort.repeated_genes, **Counter(map(str, names[names.duplicated(keep=False)]))}


def _refuse(name: str, reason: str) -> None:
    raise InputError(
        f"It is unclear which gene the model's {name!r} is: the new data {reason}. Keep the genes "
        f"in the training data's order, or name the repeats as in training: {name!r} for the "
        f"first, '{name}.2' for the second, and so on. If the repeats are one gene, merge them "
        f"with {option_of('read', 'collapse', True)}."
    )

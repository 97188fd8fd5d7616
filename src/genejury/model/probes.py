"""Make a model's genes from the probes of a platform that it was trained on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from genejury import checks
from genejury.arrays import Labels
from genejury.errors import counted, listed
from genejury.io.cohort import Chip, Cohort
from genejury.io.gene_ids import find_genes
from genejury.io.names import distinct
from genejury.io.probes import highest
from genejury.model.fields import Fields

if TYPE_CHECKING:
    from genejury.model.model import Model


def with_probes(model: Model, cohort: Cohort) -> Model:
    """`model` with the probes that its required genes were made from in the training `cohort`."""
    return replace(model, probes=_of_genes(cohort.probes, model.required_genes_))


def _of_genes(whole: tuple[Chip, ...], genes: Labels) -> tuple[Chip, ...]:
    chips = [{gene: chip[gene] for gene in genes if gene in chip} for chip in whole]
    return tuple(chip for k, chip in enumerate(chips) if chip and chip not in chips[:k])


def encode_probes(model: Model) -> list[dict[str, Any]]:
    chips = _of_genes(model.probes, model.required_genes_)  # adapting changes the reference genes
    return [{"genes": list(chip), "probes": list(chip.values())} for chip in chips]


def decode_probes(sections: Iterable[Fields], required: list[str]) -> tuple[Chip, ...]:
    chips = []
    for section in sections:
        genes, probes = section.texts("genes"), section.take("probes")
        if not set(genes) <= set(required):
            section.refuse("genes", "among required_genes")
        if not (
            isinstance(probes, list) and len(probes) == len(genes) and all(map(_is_ids, probes))
        ):
            section.refuse("probes", "a list of texts for each of the genes")
        section.done()
        chips.append(dict(zip(genes, probes, strict=True)))
    return tuple(chips)


def _is_ids(cells: object) -> bool:
    return isinstance(cells, list) and bool(cells) and all(isinstance(c, str) for c in cells)


def known_names(model: Model) -> list[str]:
    """All that new data may call the model's genes."""
    probes = [probe for chip in model.probes for probe in _probes(chip)]
    return [*model.required_genes_, *probes] if model.columns is None else []


def _probes(chip: Chip) -> list[str]:
    return [probe for probes in chip.values() for probe in probes]


def from_probes(model: Model, cohort: Cohort) -> Cohort:
    """`cohort` as the model's genes, if it has more of some platform's probes than of those."""
    if not model.probes or cohort.probes:
        return cohort
    names = distinct(list(map(str, cohort.X.columns)))
    places = [find_genes(_probes(chip), names) for chip in model.probes]
    # One chip may hold all of another's probes, so the fewest absent ones settle a tie.
    chip, place = max(
        zip(model.probes, places, strict=True),
        key=lambda pair: (len(pair[1]), -len(_probes(pair[0]))),
    )
    if len(place) <= len(set(names).intersection(model.required_genes_)):
        return cohort
    number = {probe: j for j, probe in enumerate(place)}
    found = {gene: [number[p] for p in probes if p in place] for gene, probes in chip.items()}
    found = {gene: columns for gene, columns in found.items() if columns}
    values = highest(checks.as_values(cohort.X.iloc[:, list(place.values())]), list(found.values()))
    notes = list(cohort.notes)
    respelt = find_genes(list(found), names)  # a pooled cohort's "probes" may be its symbols
    if made := [len(own) for gene, own in found.items() if own[1:] or gene not in respelt]:
        probes, genes = counted(sum(made), "probe"), counted(len(made), "gene")
        notes.append(f"Collapsed {probes} to {genes}, as in training.")
    if short := [g for g in model.genes_ if 0 < len(found.get(g, ())) < len(chip.get(g, ()))]:
        notes.append(f"Some probes of {listed(short, 10)} are absent, which may lower those genes.")
    X = pd.DataFrame(values, cohort.X.index, list(found))
    return replace(
        cohort,
        X=X,
        features=pd.DataFrame(index=X.columns),
        probes=(chip,),
        repeated_genes={},
        notes=notes,
    )

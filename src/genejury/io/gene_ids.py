"""The genes that a cell of annotation names, and the spellings that are one gene."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from genejury.io.names import unversioned
from genejury.io.tables.text_frames import as_texts
from genejury.io.vocabulary import matching, squeezed

SEPARATOR = " /// "
ACCESSION = r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})"  # UniProt's

_NO_GENE = frozenset(["", "-", "--", "---", "NA", "N/A", "#N/A", "nan", "NaN", "null", "NULL"])
# The places in an entry of gene_assignment: accession // symbol // title // band // Entrez id.
_ASSIGNED = {"symbol": 1, "Entrez id": 4, "Ensembl id": 0}
# These come last among a probe's genes: MIR4640 /// DDR1 was designed for DDR1.
_BYSTANDER = re.compile(r"(?i)(LOC|MIR|LINC|SNOR[AD])\d")
_PROTEIN = re.compile(rf"{ACCESSION}(?:-\d+)?")
_ASSIGNMENT = "geneassignment"
_ANY_ID = "(ids?)?"
# For each way to name genes: the titles of its columns, the surest first, and a gene's shape.
_COLUMNS = {
    "symbol": (
        (
            r"(?!.*(unigene|alias|prev|synonym)).*symbols?",
            _ASSIGNMENT,
            r"(external|associated|pg)?genenames?|(ilmn)?genes?|hgnc|hugo|identifier",
        ),
        r"^[^ ]*[A-Za-z][^ ]*$",
    ),
    "Entrez id": (
        (rf"(entrez|ncbi)(gene)?{_ANY_ID}|locuslink{_ANY_ID}", _ASSIGNMENT, f"gene{_ANY_ID}|orf"),
        r"^\d+$",
    ),
    "Ensembl id": ((rf"ensembl(gene)?{_ANY_ID}(version)?", f"gene{_ANY_ID}|orf"), r"^ENS[A-Z]*G\d"),
}
NAMINGS = tuple(_COLUMNS)


def plain_id(name: str) -> str:
    """Without an Ensembl version, or the .0 that pandas gives an Entrez id."""
    name = name.strip()
    if "." not in name:
        return name
    return name[:-2] if re.fullmatch(r"\d+\.0", name) else unversioned(name)


def gene_keys(*platforms: Iterable[str]) -> list[list[str]]:
    """For each name, a key that its other spellings share: any letter case, and as `plain_id`.

    Spellings that one platform uses side by side, as the fly's Dl and dl, are different genes.
    """
    names = [list(platform) for platform in platforms]
    keys = [[plain_id(name).casefold() for name in own] for own in names]
    clashes: set[str] = set()
    for own, loose in zip(names, keys, strict=True):
        spellings = Counter(dict(zip(own, loose, strict=True)).values())
        clashes.update(key for key, n in spellings.items() if n > 1)
    return [
        [name if key in clashes else key for name, key in zip(own, loose, strict=True)]
        for own, loose in zip(names, keys, strict=True)
    ]


def find_genes(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """The place among `names` of each `wanted` gene that is there in some spelling."""
    keys, own = gene_keys(wanted, names)
    places = {key: j for j, key in reversed(list(enumerate(own)))}
    return {gene: places[key] for gene, key in zip(wanted, keys, strict=True) if key in places}


def find_regrouped(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """The place of each `wanted` protein group that `names` has only with other members.

    Every search groups proteins afresh. Two groups are one if each shares more accessions with the
    other than with any third.
    """
    same, holders = set(wanted).intersection(names), defaultdict(list)
    for group in set(wanted) - same:
        for protein in _proteins(group):
            holders[protein].append(group)
    if not holders:
        return {}
    shared = Counter(
        (group, j)
        for j, name in enumerate(names)
        if name not in same
        for protein in _proteins(name)
        for group in holders.get(protein, ())
    )
    offers = defaultdict(list)
    for pair, count in shared.items():
        for side in pair:
            offers[side].append(count)
    return {
        group: j
        for (group, j), count in sorted(shared.items())
        if all(sum(n >= count for n in offers[side]) == 1 for side in (group, j))
    }


def _proteins(group: str) -> set[str]:
    return set(filter(_PROTEIN.fullmatch, map(str.strip, group.split(";"))))


def genes_in_cell(cell: str, naming: str = "symbol") -> list[str]:
    """The genes of ``A /// B``, or of a gene_assignment cell, which has several `NAMINGS`."""
    if "//" not in cell:
        return [] if (gene := plain_id(cell)) in _NO_GENE else [gene]
    genes = []
    for entry in cell.split("///"):
        fields = entry.split(" // ")
        place = _ASSIGNED[naming] if len(fields) > 1 else 0
        genes += [plain_id(field) for field in fields[place : place + 1]]
    genes = [gene for gene in dict.fromkeys(genes) if gene not in _NO_GENE]
    return sorted(genes, key=lambda gene: bool(_BYSTANDER.match(gene)))


def ids_in_cell(cell: str) -> list[str]:
    """All that a cell of unknown kind may be matched by: itself, and any genes that it lists."""
    if "//" not in cell:
        return [cell] if cell else []
    return [*dict.fromkeys([cell, *(g for kind in NAMINGS for g in genes_in_cell(cell, kind))])]


def annotated_genes(features: pd.DataFrame, naming: str) -> list[list[str]] | None:
    """Each row's genes, from the column that holds this one of `NAMINGS`; None if none does."""
    titles, shape = _COLUMNS[naming]
    for pattern in titles:
        columns = [
            [genes_in_cell(_with_slashes(cell), naming) for cell in as_texts(cells)]
            for title, cells in features.items()
            if re.fullmatch(pattern, squeezed(str(title)))
        ]
        if fitting := [column for column in columns if _are_shaped(column, shape)]:
            return max(fitting, key=lambda column: sum(map(bool, column)))
    return None


def _with_slashes(cell: str) -> str:
    """Protein tables list genes as A;B. In an id, such as a taxon's, that mark means no list."""
    return cell if "//" in cell else cell.replace(";", "///")


def _are_shaped(column: Sequence[list[str]], shape: str) -> bool:
    """A column called "gene" may hold symbols, numbers or descriptions."""
    first = [genes[0] for genes in column if genes]
    return bool(first) and matching(first, shape).mean() > 0.5

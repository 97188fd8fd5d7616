"""MaxQuant's proteinGroups.txt."""

import re

import numpy as np

from genejury.errors import InputError, counted, listed
from genejury.io.matrix import Matrix
from genejury.io.tables.grid import Grid
from genejury.io.tables.lines import Lines
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import squeezed

_QUANTITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_CHANNEL = re.compile(r"([LMH]|\d+)[ .](.+)")
_IDS = ("majorityproteinids", "proteinids")
_ANNOTATION = ("genenames", "proteinnames", *_IDS, "fastaheaders")
_REJECTED = {
    "reverse": (("reverse", "decoy"), "REV__"),
    "contaminant": (("potentialcontaminant", "contaminant"), "CON__"),
    "only identified by site": (("onlyidentifiedbysite",), None),
}


def _quantities(header: list[str]) -> dict[str, dict[int, str]]:
    """For each quantity in the file, its columns and their samples. R puts dots for spaces."""
    found = {}
    for quantity in _QUANTITIES:
        pattern = re.compile(quantity.replace(" ", "[ ._]") + r"[ ._](?!peptides$)(.+)", re.I)
        if columns := {j: m[1] for j, name in enumerate(header) if (m := pattern.fullmatch(name))}:
            sums = _sums(list(columns.values()))
            found[quantity] = {j: name for j, name in columns.items() if name not in sums}
    return found


def _sums(names: list[str]) -> set[str]:
    """Beside "H exp1", SILAC's "H" and "exp1" are sums; so is TMT's "1" beside "1 exp1"."""
    parts = [match.groups() for match in map(_CHANNEL.fullmatch, names) if match]
    several = len({channel for channel, _ in parts}) > 1
    return {total for part in parts for total in part} if several else set()


def is_protein_groups(header: list[str]) -> bool:
    likely = (name for name in header[:2000] if "protein" in name.lower())
    return any(squeezed(name) in _IDS for name in likely) and bool(_quantities(header))


def padded(lines: Lines, header: list[str]) -> Lines:
    """Fill up lines that lack only empty cells after the quantities, as published files may."""
    needed = max(max(columns) for columns in _quantities(header).values())
    separator, parts, done = lines.separator.encode(), [], 0
    for span in lines.spans:
        found = lines.plain(span).count(separator)
        if needed <= found < len(header) - 1 and span[1] < len(lines.data):
            parts += [lines.data[done : span[1]], separator * (len(header) - 1 - found)]
            done = span[1]
    if not parts:
        return lines
    return Lines.of(lines.name, b"".join([*parts, lines.data[done:]]), lines.separator)


def read_protein_groups(grid: Grid, layer: str | None) -> Matrix:
    quantities = _quantities(grid.header)
    asked = squeezed(layer or "")
    quantity = next((q for q in quantities if squeezed(q).startswith(asked)), None)
    if quantity is None:
        raise InputError(f"--layer: {grid.name} has no {layer!r}. It has {listed(quantities)}.")
    at = {squeezed(name): j for j, name in enumerate(grid.header)}
    ids = [grid.column(at[name]) for name in _IDS if name in at]
    genes = [(a or b).split(";")[0] for a, b in zip(ids[0], ids[-1], strict=True)]
    rows, columns = np.arange(len(genes)), np.array(list(quantities[quantity]))
    grid.check_numbers(rows, columns, genes)
    values = grid.values[:, columns].T
    zeros = values == 0
    values[zeros] = np.nan
    annotation = grid.table([at[name] for name in _ANNOTATION if name in at], rows)
    if "genenames" not in at and "fastaheaders" in at:
        found = (re.findall(r"\bGN=([^\s;]+)", cell) for cell in grid.column(at["fastaheaders"]))
        annotation.insert(0, ("Gene names", [";".join(dict.fromkeys(names)) for names in found]))
    samples = text_frame([], list(quantities[quantity].values()))
    matrix = Matrix.whole("MaxQuant protein groups", values, samples, text_frame(annotation, genes))
    matrix.genes_in, matrix.kind = "rows", "intensities"
    for reason, (titles, prefix) in _REJECTED.items():
        flags = [grid.column(at[title]) for title in titles if title in at]
        if flags:
            marked = np.array(flags[0]) == "+"
        else:
            marked = np.array([bool(prefix) and gene.startswith(prefix or "") for gene in genes])
        matrix.drop_genes(marked[matrix.gene_at], "protein group", f"marked as {reason}")
    matrix.notes.append(
        f"Read the {quantity!r} columns, in which 0 means missing "
        f"({counted(int(zeros[:, matrix.gene_at].sum()), 'value')})."
    )
    if not (values > 100).any():  # Perseus keeps the columns' names after taking logs
        matrix.kind = None
    return matrix

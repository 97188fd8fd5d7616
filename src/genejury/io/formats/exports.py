"""Tables whose program is known, and so declares which columns are the samples."""

import re

import numpy as np

from genejury.io.formats.tools import MAXQUANT, PERSEUS, PROGENESIS, TOOLS, Tool
from genejury.io.layout.clinical import are_whole
from genejury.io.layout.parts import Declaration, lay_out
from genejury.io.layout.quantities import Split, select, split_by_header_rows, spread
from genejury.io.matrix import Matrix, layer_note
from genejury.io.names import find_name, find_names
from genejury.io.request import Request
from genejury.io.tables.grid import Grid
from genejury.io.vocabulary import squeezed

_MOST_TITLES = 3000
_NUMBERING = re.compile(r"^(\[\d+\] |X\.\d+\.\.)")  # Spectronaut's, also as R spells it
_WORTH_KEEPING = re.compile(
    r"(pg)?(genes?|protein|entry|compound)(names?|symbols?|type)?|(pg)?(protein)?descriptions?|name|"
    r"fastaheaders|accepted(compoundid|description)|formula|(row)?(mz|rt|retentiontime(min)?)"
)
_REJECTED: dict[str, tuple[tuple[str, ...], str | tuple[()]]] = {
    "reverse": (("reverse", "decoy"), "REV__"),
    "contaminant": (("potentialcontaminant", "contaminant"), "CON__"),
    "only identified by site": (("onlyidentifiedbysite",), ()),
}


def recognise(header: list[str]) -> tuple[Tool | None, Split]:
    """The program that wrote a header, and the quantities that its titles name."""
    titles = _titles(header)
    for tool in TOOLS:
        if re.search(f"(?m)^({tool.mark})$", titles):
            split = _split(tool, header)
            # A lone "NumReads" may as well describe the samples of any table.
            named = any(any(columns.values()) for columns in split.values())
            if not tool.quantities or named or len(split) > 1:
                return tool, split
    return None, {}


def fewest_cells(header: list[str]) -> int:
    """How many cells a line needs, if a known program may have left off its last empty ones."""
    tool, split = recognise(header)
    return 1 + max(map(max, split.values())) if split else tool.shortest if tool else 0


def _end(tool: Tool, header: list[str]) -> int:
    return [*find_name(header, tool.before), len(header)][0]


def _titles(header: list[str]) -> str:
    return "\n".join(map(squeezed, header[:_MOST_TITLES]))


def _split(tool: Tool, header: list[str]) -> Split:
    """A title belongs to the longest quantity that fits it."""
    split: Split = {quantity: {} for quantity in tool.quantities}
    patterns = {}
    for quantity in sorted(tool.quantities, key=len, reverse=True):
        sides = (
            re.sub(r"[\W_]+", lambda gap: rf"[\W_]{{1,{len(gap[0])}}}", side)
            for side in quantity.split("*")
        )
        patterns[quantity] = re.compile("(?i)" + "(.+)".join(sides) + "()").fullmatch
    for j, title in enumerate(header[: _end(tool, header)]):
        for quantity, fits in patterns.items():
            if match := fits(title):
                sample = _NUMBERING.sub("", match[1])
                if not (tool.totals and re.search(tool.totals, sample, re.I)):
                    split[quantity][j] = sample
                break
    if tool.quantities is MAXQUANT.quantities:
        split = {quantity: _without_sums(quantity, columns) for quantity, columns in split.items()}
    return {q.replace("*", "").strip(" .:"): columns for q, columns in split.items() if columns}


def _without_sums(quantity: str, columns: dict[int, str]) -> dict[int, str]:
    """Beside "H exp1", SILAC's "H" and "exp1" are sums; so is TMT's "1" beside "1 exp1"."""
    channel = r"\d+" if quantity.startswith("Reporter") else "[LMH]"
    found = (re.fullmatch(rf"({channel})[ .](.+)", name) for name in columns.values())
    parts = [match.groups() for match in found if match]
    several = len({channel for channel, _ in parts}) > 1
    sums = {total for part in parts for total in part} if several else set()
    return {j: name for j, name in columns.items() if name not in sums}


def read_export(grid: Grid, form: str, request: Request) -> Matrix | None:
    """The matrix, if a known program or the lines of the header say which columns it is."""
    tool, split = recognise(grid.header)
    found = Declaration({})
    if perseus := _perseus_rows(grid):
        types = perseus.pop("Type")
        found.about = [(tag[2:], cells) for tag, cells in perseus.items() if tag[1:2] == ":"]
        found.samples = {j: grid.header[j] for j, kind in enumerate(types) if kind[:1] == "E"}
        split = {q: {j: s for j, s in c.items() if j in found.samples} for q, c in split.items()}
        if not (split := {quantity: columns for quantity, columns in split.items() if columns}):
            tool = PERSEUS
    elif tool and not tool.quantities:
        found = _after_annotation(grid, tool)
    elif not tool and (split := split_by_header_rows(grid, request)):
        if re.search(f"(?m)^({PROGENESIS.mark})$", _titles(grid.header)):
            tool, found.about = PROGENESIS, [("Condition", spread(r)) for r in grid.upper_rows[1:2]]
        elif len(split) == 1:  # only a title
            return None
    elif not tool:
        return None
    if find_names(grid.header, request.wanted) and tool in (None, PERSEUS):
        return None  # turned, with the samples in rows
    if split:
        in_order = bool(tool and tool.quantities)
        found.quantity, samples = select(split, grid.header, grid.name, request, in_order=in_order)
        if tool and tool.titles_stay and not request.sheet:
            samples = {j: grid.header[j] for j in samples}
        found.samples = {j: name or request.lone_sample for j, name in samples.items()}
        taken = {j for columns in split.values() for j in columns}
        found.shown = [
            j
            for j, title in enumerate(grid.header)
            if j not in taken and (not tool or _WORTH_KEEPING.fullmatch(squeezed(title)))
        ]
    if tool and request.id_column is None:
        _name_genes(grid, tool, found)
    matrix = lay_out(grid, tool.name if tool else form, request, found)
    if found.quantity:
        matrix.notes.append(layer_note(found.quantity, split, "the quantity "))
    if tool and tool.flags_decoys:
        _drop_decoys(matrix, grid)
        _add_symbols(matrix)
    if tool and found.quantity and not any(split[found.quantity].values()):
        matrix.kind = None if re.search("(?i)tpm|fpkm|million", found.quantity) else "counts"
    elif tool and tool.zero_is_missing and "count" not in (found.quantity or "").lower():
        matrix.take_as_intensities()
    return matrix


def _perseus_rows(grid: Grid) -> dict[str, list[str]]:
    """The lines like #!{C:Group}, by their tag; none unless one gives the columns' types."""
    tagged = (re.fullmatch(r"#!\{(.*?)\}(.*)", row[0]) for row in grid.upper_rows)
    rows = {m[1]: [m[2], *row[1:]] for m, row in zip(tagged, grid.upper_rows, strict=True) if m}
    return rows if "Type" in rows else {}


def _after_annotation(grid: Grid, tool: Tool) -> Declaration:
    """MS-DIAL describes the samples in lines above the header, whose titles end its annotation."""
    upper = [row for row in grid.upper_rows if not row[0] and sum(map(bool, row)) > 2]
    titled = [next(j for j, cell in enumerate(row) if cell) for row in upper[:1]]
    last = [*titled, *find_name(grid.header, tool.after), -1][0]
    columns = [
        j
        for j in range(last + 1, _end(tool, grid.header))
        if not any(row[j] in ("Average", "Stdev") for row in upper)
        if not (tool.totals and re.search(tool.totals, grid.header[j]))
    ]
    # After its count of peaks, XCMS counts the samples of each class that have the peak.
    while tool.after == "npeaks" and columns:
        cells = grid.values[:, columns[0]]
        if not are_whole(cells) or (cells > len(columns)).any():
            break
        del columns[0]
    about = [(row[last], row) for row in upper]
    return Declaration({j: grid.header[j] for j in columns}, about=about)


def _name_genes(grid: Grid, tool: Tool, found: Declaration) -> None:
    at = [j for title in tool.ids for j in find_name(grid.header, title)[:1]]
    if at and tool.ids[0] == MAXQUANT.ids[0]:  # a group goes by its leading accession
        pairs = zip(grid.column(at[0]), grid.column(at[-1]), strict=True)
        found.genes = [(first or other).split(";")[0] for first, other in pairs]
    elif at:
        at.sort(key=lambda j: len(set(grid.column(j))) < len(grid.values))
        found.ids = at.pop(0)
    if found.shown is not None:
        found.shown += at


def _drop_decoys(matrix: Matrix, grid: Grid) -> None:
    at = {squeezed(name): j for j, name in enumerate(grid.header)}
    for reason, (titles, prefix) in _REJECTED.items():
        if flags := [grid.column(at[title]) for title in titles if title in at]:
            marked = (np.array(flags[0]) == "+")[matrix.gene_at]
        else:
            marked = np.array([gene.startswith(prefix) for gene in matrix.features.index], bool)
        matrix.drop_genes(marked, "protein group", f"marked as {reason}")


def _add_symbols(matrix: Matrix) -> None:
    """Without its usual parse rules, MaxQuant leaves the symbols in the FASTA headers."""
    titles = {squeezed(title): title for title in matrix.features}
    if "fastaheaders" in titles and "genenames" not in titles:
        headers = matrix.features[titles["fastaheaders"]]
        symbols = (dict.fromkeys(re.findall(r"\bGN=([^\s;]+)", cell)) for cell in headers)
        matrix.features.insert(0, "Gene names", np.array(list(map(";".join, symbols)), object))

"""Formats with blocks of annotation around their matrix: ADAT, Olink's wide form, mwTab."""

import re
from collections.abc import Callable
from dataclasses import replace

from genejury.errors import InputError, counted
from genejury.io.annotation import annotate
from genejury.io.matrix import Matrix
from genejury.io.names import find_name
from genejury.io.request import Request
from genejury.io.tables.delimited import parse
from genejury.io.tables.grid import Grid
from genejury.io.tables.header import Outline
from genejury.io.tables.lines import Lines, Span
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import squeezed

_OLINK_FOOTER = re.compile(
    r"(max|plate)?lod|missingdatafreq|normalization|[lu]loq|lowestquantifiablelevel|assaywarning"
)
_OPENING_BYTES = 2**20
_OLINK_IDS = rb"Olink ?ID.{1,3}OID\d"
_FACTORS = re.compile(rb'"?Factors"? *\t').match
_MWTAB_DATA = rb"(?:MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA"


def reader_of(data: bytes) -> Callable[[Lines, Request], Matrix] | None:
    """The reader for a text that begins so, if it is in one of these formats."""
    # Olink's lines have a cell for each of thousands of assays.
    first = [line.lstrip(b'"') for line in data[:_OPENING_BYTES].splitlines()[:15]]
    marks = {
        rb"#METABOLOMICS WORKBENCH": _read_mwtab,
        rb"\^HEADER": _read_adat,
        _OLINK_IDS: _read_olink,
    }
    return next((marks[m] for m in marks if any(re.match(m, line) for line in first)), None)


def _find(lines: Lines, mark: bytes, after: int = 0) -> int | None:
    """The first line that begins with a pattern."""
    begins = re.compile(b'"?' + mark).match
    found = (i for i in range(after, len(lines.spans)) if begins(lines.data, lines.spans[i][0]))
    return next(found, None)


def _samples_in_rows(
    form: str, grid: Grid, ids: int, genes: list[int], about: list[tuple[str, list[str]]]
) -> Matrix:
    """The columns `genes` are data, and the lines `about` describe them."""
    described = [(title, [cells[j] for j in genes]) for title, cells in about]
    features = text_frame(described, [grid.header[j] for j in genes])
    return Matrix.declared(form, grid, genes, features, ids=ids, genes_in="columns")


def _read_adat(lines: Lines, request: Request) -> Matrix:
    """Indented lines describe the aptamers; the titles of the sample columns follow them."""
    lines = lines.by_tabs()
    begin = _find(lines, rb"\^TABLE_BEGIN")
    spans = [] if begin is None else lines.spans[begin + 1 :]
    count = next((i for i, span in enumerate(spans) if lines.fields(span)[0]), 0)
    if not count:
        raise InputError(f"{lines.name} is cut off before its table of values. Download it again.")
    top = [lines.fields(span) for span in spans[:count]]
    edge = next(j for j, cell in enumerate(top[0]) if cell)
    seq_ids = next((row for row in top if row[edge : edge + 1] == ["SeqId"]), top[0])
    width = max(j for j, cell in enumerate(seq_ids) if cell) + 1
    top = [row + [""] * (width - len(row)) for row in top]
    titles = (lines.fields(spans[count]) + [""] * edge)[:edge]
    about = [(row[edge], row) for row in top if row[:width] != seq_ids[:width]]
    outline = Outline([*titles, "", *seq_ids[edge + 1 : width]], spans[count + 1 :])
    ids = [*find_name(titles, request.id_column or "SampleId"), 0][0]
    grid, genes = parse(lines, outline, request.spelling), list(range(edge + 1, width))
    matrix = _samples_in_rows("SomaScan ADAT", grid, ids, genes, about)
    matrix.kind = "intensities" if (matrix.values[:, genes] > 100).any() else None
    if "SampleType" in matrix.samples and not find_name(request.wanted, "SampleType"):
        controls = matrix.samples["SampleType"].isin(["Calibrator", "Buffer", "QC", "Blank"])
        matrix.drop_samples(controls.to_numpy(), "marked as calibrator, buffer or QC")
    return matrix


def _read_olink(lines: Lines, request: Request) -> Matrix:
    """Lines above and below the samples describe the assays."""
    at = _find(lines, _OLINK_IDS) or 0
    olink_ids = lines.fields(lines.spans[at])

    def described(spans: list[Span]) -> dict[str, list[str]]:
        rows = (lines.fields(span) + [""] * len(olink_ids) for span in spans)
        return {row[0]: row for row in rows if row[0]}

    top = described(lines.spans[: at + 1])
    assays = top.get("Assay", olink_ids)
    firsts = [squeezed(lines.fields(span)[0]) for span in lines.spans]
    start = at + 1 + (firsts[at + 1 : at + 2] == ["unit"])
    end = next((i for i, key in enumerate(firsts) if _OLINK_FOOTER.fullmatch(key)), len(firsts))
    genes = [j for j, cell in enumerate(olink_ids) if re.search(r"OID\d", cell)]
    if not genes:
        raise InputError(f"The OlinkID line of {lines.name} is damaged. Export the file again.")
    # An assay may be on two panels, and then only its id tells the two apart.
    names = assays if len({assays[j] for j in genes}) == len(genes) else olink_ids
    last = max(genes[-1], *(j for j, cell in enumerate(assays) if cell))
    header = ["SampleID", *assays[1 : last + 1]]
    for j in genes:
        header[j] = names[j]
    about = [
        (title, row)
        for title, row in (top | described(lines.spans[end:])).items()
        if row[genes[-1]] and row[: len(names)] != names
    ]
    spelling = replace(request.spelling, missing=(*request.spelling.missing, "No Data"))
    grid = parse(lines, Outline(header, lines.spans[start:end]), spelling)
    matrix = _samples_in_rows("Olink (wide table)", grid, 0, genes, about)
    matrix.kind = "logs" if "npxdata" in firsts else "ct" if "ctdata" in firsts else None
    return matrix


def _block(lines: Lines, name: bytes) -> Lines | None:
    """The lines between NAME_START and NAME_END."""
    if (start := _find(lines, name + b"_START")) is None:
        return None
    if (end := _find(lines, name + b"_END", start)) is None:
        raise InputError(f"{lines.name} is cut off within a table. Download it again.")
    return replace(lines, spans=lines.spans[start + 1 : end]) if end > start + 1 else None


def _read_mwtab(lines: Lines, request: Request) -> Matrix:
    lines = lines.by_tabs()
    if not (block := _block(lines, _MWTAB_DATA)):
        raise InputError(
            f"{lines.name} describes a study but holds no values. Give its table of results "
            "as the matrix, with a sample sheet."
        )
    header = lines.fields(block.spans[0])
    header = header[: max(j for j, title in enumerate(header) if title) + 1]
    block = _block(lines.padded(len(header)), _MWTAB_DATA) or block
    body = [span for span in block.spans[1:] if not _FACTORS(block.data, *span)]
    grid = parse(block, Outline(header, body), request.spelling)
    known = _sample_facts(lines)
    facts = [known.get(name, {}) for name in header[1:]]
    titles = dict.fromkeys(title for fact in facts for title in fact)
    samples = text_frame([(t, [fact.get(t, "") for fact in facts]) for t in titles], header[1:])
    matrix = Matrix.declared("mwTab", grid, range(1, len(header)), samples)
    if metabolites := _block(lines, b"METABOLITES"):
        head, *cells = map(lines.fields, metabolites.spans)
        table = text_frame(
            [(t, [(row + [""] * j)[j] for row in cells]) for j, t in enumerate(head) if t],
            [""] * len(cells),
        )
        where = f"the METABOLITES block of {lines.name}"
        annotate(matrix, [table], where, needed=False, keep_key=False)
    if (analyses := len(re.findall(rb"(?m)^" + _MWTAB_DATA + b"_START", lines.data))) > 1:
        matrix.notes.append(f"Read the first of {counted(analyses, 'analysis', 'analyses')}.")
    return matrix


def _sample_facts(lines: Lines) -> dict[str, dict[str, str]]:
    """For each sample: its subject, its factors (A:x | B:y) and further data (C=z; D=w)."""
    known = {}
    for span in lines.spans:
        if lines.data.startswith(b"SUBJECT_SAMPLE_FACTORS", span[0]):
            _, subject, sample, factors, further, *_ = lines.fields(span) + [""] * 4
            pairs = [factor.partition(":") for factor in factors.split("|")]
            pairs += [item.partition("=") for item in further.split(";")]
            pairs += [("Subject", "", subject)] * (subject not in ("", "-"))
            known[sample] = {title.strip(): cell.strip() for title, _, cell in pairs if cell}
    return known

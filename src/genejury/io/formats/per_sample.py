"""Files that hold one sample's counts, alone or in a folder with one for each sample."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genejury.errors import InputError, counted, listed
from genejury.io.formats.like_first import reader_like
from genejury.io.matrix import Matrix, default_names, left_out
from genejury.io.names import distinct, repeated
from genejury.io.request import Request
from genejury.io.tables.cells import Spelling, is_number
from genejury.io.tables.delimited import parse
from genejury.io.tables.header import Outline
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import bare, opening, reading
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import names_ids

# How each program's file names end. A folder gives the first kind that it has: so genes rather
# than transcripts.
_ENDINGS = (
    r"quant\.genes\.sf",
    r"quant\.sf|\.sf",
    r"abundance\.tsv",
    r"genes\.results",
    r"isoforms\.results",
    r"rna_seq\.(augmented_)?star_gene_counts\.tsv",
    r"ReadsPerGene\.out\.tab",
    r"\.rcc",
    r"([._-]htseq)?([._-]counts?)?\.(txt|tsv|tab|csv|counts?|htseq)",
)
_DEEPEST = 3
_STAR = ["gene", "unstranded", "stranded_first", "stranded_second"]


def sample_name(path: Path) -> str:
    """The file's name without its program's ending, or else the name of its folder."""
    name = bare(path).name
    ending = next(filter(None, (re.search(f"(?i)({e})$", name) for e in _ENDINGS)), None)
    stem = (name[: ending.start()] if ending else bare(path).stem).rstrip("._-")
    return stem or path.resolve().parent.name


def with_header(lines: Lines, outline: Outline, sample: str) -> Outline:
    """Give the counts of HTSeq and STAR the header that they lack."""
    name, *cells = outline.header
    if not (name and cells and is_number(cells[-1])) or names_ids(name):
        return outline
    if name == "N_unmapped" and len(cells) == 3:
        header = _STAR
    elif len(cells) == 1:
        header = ["gene", sample]
    elif name == "N_unmapped" or lines.fields(lines.spans[-1])[0] == "__alignment_not_unique":
        count = sum(bool(is_number(cell)) for cell in cells)
        names = [sample] if count == 1 else default_names("sample", count)
        header = ["gene", *["name"] * (len(cells) - count), *names]
    else:
        return outline
    first = lines.spans.index(outline.body[0]) - 1 if outline.body else 0
    return Outline(list(header), lines.spans[first:])


def is_rcc(lines: Lines) -> bool:
    return lines.data.startswith(b"<Header>") and b"<Sample_Attributes>" in lines.data[:4096]


def read_rcc(lines: Lines, sample: str) -> Matrix:
    """NanoString's counts, without the probes that control for hybridisation and ligation."""
    lines = replace(lines, separator=",")
    marks = [lines.fields(s)[0] if lines.data[s[0]] in b'<"' else "" for s in lines.spans]
    if not {"<Code_Summary>", "</Code_Summary>"} <= set(marks):
        raise InputError(f"{lines.name} is cut off before the end of its counts. Export it again.")
    start, end = marks.index("<Code_Summary>"), marks.index("</Code_Summary>")
    header = ["CodeClass", "Name", "Accession", "Count"]
    grid = parse(lines, Outline(header, lines.spans[start + 2 : end]), Spelling("point"))
    facts = [
        (row[0], row[1:2])
        for row in map(lines.fields, lines.spans[:start])
        if row[0] in ("Date", "GeneRLF", "CartridgeID", "BindingDensity") and row[1:]
    ]
    matrix = Matrix.declared("NanoString RCC", grid, [3], text_frame(facts, [sample]), ids=1)
    matrix.kind = "counts"
    measured = matrix.features["CodeClass"].str.match("Endogenous|Housekeeping").to_numpy(bool)
    matrix.drop_genes(~measured, "probe", "of the controls")
    return matrix


def read_folder(
    folder: Path, request: Request, read: Callable[[Path, Request], Matrix]
) -> tuple[Matrix, list[Path]]:
    """One sample from each file. All must hold the same genes, in any order."""
    files, passed_over = _sample_files(folder)
    # What concerns the samples cannot apply to a file that holds one.
    alone = replace(request, wanted=(), patterns=(), exclude_columns=(), sheet=None)
    alone = replace(alone, genes_in="rows")

    def one_sample(path: Path) -> Matrix:
        place = path.relative_to(folder)
        try:
            one = read(path, alone)
        except InputError as fault:
            raise InputError(f"{place}, in {folder.name}: {fault}") from None
        if len(one.samples) != 1:
            raise InputError(
                f"{folder} is a folder, so each file must be one sample, but {place} has "
                f"{counted(len(one.samples), 'column')} of numbers. Give that file itself."
            )
        return one

    first = one_sample(files[0])
    order = pd.Index(distinct(first.features.index.tolist()))
    check_matrix(folder.name, len(files), len(order))
    values, sheets = np.empty((len(files), len(order))), [first.samples] * len(files)
    quickly = reader_like(files[0], first, request.spelling)
    for i, path in enumerate(files):
        if (row := quickly(path)) is None:
            one = one_sample(path) if i else first
            genes = pd.Index(distinct(one.features.index.tolist()))
            if odd := [] if genes.equals(order) else genes.symmetric_difference(order).tolist():
                raise InputError(
                    f"In {folder.name}, {path.relative_to(folder)} and "
                    f"{files[0].relative_to(folder)} differ in {counted(len(odd), 'gene')} "
                    f"({listed(odd, 3)}). One is cut off, or was counted against another "
                    "annotation: count it again, or move it out of the folder."
                )
            row, sheets[i] = one.block()[0, genes.get_indexer(order)], one.samples
        values[i] = row
    samples = (
        pd.concat(sheets).fillna("").set_axis(pd.Index(_names(folder, files, request), object))
    )
    matrix = Matrix.whole(f"folder of {first.format}", values, samples, first.features)
    matrix.genes_in, matrix.kind, matrix.quantity = "rows", first.kind, first.quantity
    example = files[0].relative_to(folder)
    matrix.notes = [
        f"Read {counted(len(files), 'file')} like {example}, one sample each.",
        *first.notes,
    ]
    if passed_over:
        matrix.notes.append(left_out(passed_over, "file", "unlike the others"))
    return matrix, files


def _sample_files(folder: Path) -> tuple[list[Path], list[str]]:
    with reading(folder, "a folder"):
        found = sorted(p for k in range(_DEEPEST) for p in folder.glob("*/" * k + "[!.]*"))
        found = [p for p in found if p.is_file() and "/." not in f"/{p.relative_to(folder)}"]
    kinds = ([p for p in found if re.search(f"(?i)({e})$", bare(p).name)] for e in _ENDINGS)
    kind, files = next(((k, files) for k, files in enumerate(kinds) if files), (0, []))
    others = []
    if kind == len(_ENDINGS) - 1:  # a sheet or a log may have such a name too
        openings = {p: re.split(rb"[\t,;\r\n]", opening(p))[0].strip(b'"')[:20] for p in files}
        usual = Counter(openings.values()).most_common(1)[0][0]
        others = [str(p.relative_to(folder)) for p in files if openings[p] != usual]
        files = [p for p in files if openings[p] == usual]
    if not files or (others and len(files) == 1):
        raise InputError(
            f"{folder} is a folder, but does not hold a file of counts for each sample (from "
            "salmon, kallisto, RSEM, STAR, HTSeq or NanoString). If it holds the matrix, give that "
            "file."
        )
    return files, others


def _names(folder: Path, files: list[Path], request: Request) -> list[str]:
    """By the files' short names, their folders or their whole names: as the sheet has it."""
    paths = [path.relative_to(folder) for path in files]
    ways = [list(map(sample_name, files))]
    ways += [[path.parts[k] for path in paths] for k in (0, -1)] + [[p.as_posix() for p in paths]]
    ways = [names for names in ways if not repeated(names)]
    return max(ways, key=request.share_in_sheet)

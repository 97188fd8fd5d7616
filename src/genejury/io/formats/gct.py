"""GenePattern's GCT 1.2 and 1.3 matrices, and CLS class files."""

import re
from pathlib import Path

from genejury.errors import InputError, counted, listed
from genejury.io.matrix import Matrix
from genejury.io.tables.cells import Spelling
from genejury.io.tables.delimited import parse
from genejury.io.tables.header import Outline
from genejury.io.tables.lines import Lines
from genejury.io.tables.source import read_text
from genejury.io.tables.text_frames import text_frame

_VERSION = re.compile(rb'"?#(1\.[23])"?[\s,;]*')
_NO_ANNOTATION = "-666"  # the Connectivity Map's missing value


def is_gct(lines: Lines) -> bool:
    return bool(lines.spans and _VERSION.fullmatch(lines.data, *lines.spans[0]))


def read_gct(lines: Lines, spelling: Spelling) -> Matrix:
    version, sizes = (re.findall(rb"[\d.]+", t) for t in [*lines.texts(lines.spans[:2]), b""][:2])
    if len(lines.spans) < 4 or len(sizes) not in (2, 4) or not all(map(bytes.isdigit, sizes)):
        raise InputError(
            f"{lines.name} is not a whole GCT file: line 2 must give the numbers of genes and "
            "samples, and the table must follow. Export or download it again."
        )
    usual = [1, 0] if version == [b"1.2"] else [0, 0]
    n_genes, n_samples, gene_fields, sample_fields = [*map(int, sizes), *usual][:4]
    header, body = lines.fields(lines.spans[2]), lines.spans[3:]
    while header and not header[-1]:
        header.pop()
    found = len(body) - sample_fields, len(header) - 1 - gene_fields
    if found != (n_genes, n_samples):
        raise InputError(
            f"{lines.name} declares {counted(n_genes, 'gene')} and {counted(n_samples, 'sample')} "
            f"on line 2, but holds {found[0]:,} and {found[1]:,}. If it is not cut off, correct "
            "that line."
        )
    about = [lines.fields(span) + [""] * len(header) for span in body[:sample_fields]]
    grid = parse(lines, Outline(header, body[sample_fields:]), spelling)
    data = slice(1 + gene_fields, len(header))
    samples = text_frame(((row[0], row[data]) for row in about), header[data])
    matrix = Matrix.declared(f"GCT {version[0].decode()}", grid, range(len(header))[data], samples)
    for table in matrix.samples, matrix.features:
        table[table == _NO_ANNOTATION] = ""
    return matrix


def read_cls(path: Path) -> tuple[list[str], tuple[str, ...]]:
    """The class of each sample in order, and notes."""
    lines = [line.strip() for line in read_text(path).decode().splitlines() if line.strip()]
    if lines and lines[0].lower().startswith("#numeric"):
        raise InputError(f"{path.name} holds a continuous profile. Give a CLS file of classes.")
    sizes = lines[0].split() if lines else []
    if len(lines) < 2 or len(sizes) < 2 or not all(map(str.isdecimal, sizes)):
        raise InputError(
            f"{path.name} is not a whole CLS file, whose three lines are like '4 2 1', "
            "'# ALL AML' and '0 0 1 1'."
        )
    n_samples, n_classes = map(int, sizes[:2])
    named = lines[1].startswith("#")
    labels = " ".join(lines[1 + named :]).split()
    used = list(dict.fromkeys(labels))
    names = lines[1][1:].split() if named else sorted(used)
    if named and len(names) != n_classes:
        names = [name.strip() for name in lines[1][1:].strip().split("\t")]
    if len(labels) != n_samples or len(names) != n_classes or len(used) > len(names):
        raise InputError(
            f"{path.name} declares {counted(n_samples, 'sample')} in "
            f"{counted(n_classes, 'class', 'classes')}, but has {counted(len(labels), 'label')} "
            f"({listed(used)}) and names {listed(names)}. If it is not cut off, correct it; class "
            "names may not hold spaces."
        )
    if set(used) <= set(names):
        return labels, ()
    spelt = {name.casefold(): name for name in names}
    if all(label.casefold() in spelt for label in used) and len(spelt) == len(names):
        return [spelt[label.casefold()] for label in labels], ()
    codes = [str(code) for code in range(len(names) + 1)]
    order = next((c for c in (codes[:-1], codes[1:]) if set(used) <= set(c)), used)
    meaning = dict(zip(order, names, strict=False))
    for code in filter(str.isalpha, used):
        short_for = [name for name in names if name.casefold().startswith(code.casefold())]
        if short_for and meaning[code] not in short_for:
            raise InputError(
                f"In {path.name}, {code!r} looks short for {short_for[0]!r}, but by the order of "
                f"the classes on line 2 it is {meaning[code]!r}. Use the same names on both lines."
            )
    note = f"In {path.name}, " + ", ".join(f"{code} is {name!r}" for code, name in meaning.items())
    if order[: len(used)] != used:
        note += ", as GenePattern reads it; GSEA would name the classes in order of appearance"
    return [meaning[label] for label in labels], (note + ".",)

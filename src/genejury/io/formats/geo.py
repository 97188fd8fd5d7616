"""GEO series matrix and DataSet (GDS) files, and the platform tables that annotate them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from genejury.errors import InputError, option
from genejury.io.matrix import Matrix
from genejury.io.tables.cells import Spelling
from genejury.io.tables.delimited import parse
from genejury.io.tables.header import Outline
from genejury.io.tables.lines import Lines, Span
from genejury.io.tables.text_frames import text_frame
from genejury.io.vocabulary import matching

_SERIES = re.compile(rb'"?!(Series_|Sample_|series_matrix_table_begin)')


def is_series(lines: Lines) -> bool:
    return bool(lines.spans and _SERIES.match(lines.data, lines.spans[0][0]))


def is_soft(start: bytes) -> bool:
    return start.startswith(
        (b"^DATABASE", b"^DATASET", b"^SERIES", b"^SAMPLE", b"^PLATFORM", b"^Annotation")
    )


def _table_spans(lines: Lines, kind: bytes) -> list[Span] | None:
    """The lines between the marks of a table's beginning and end."""
    begin = lines.data.find(b"!%s_table_begin" % kind)
    if begin < 0:
        return None
    end = lines.data.find(b"!%s_table_end" % kind, begin)
    if end < 0:
        raise InputError(
            f"{lines.name} is cut off: its last line should be !{kind.decode()}_table_end. "
            "Download it again."
        )
    return [span for span in lines.spans if begin < span[0] and span[1] <= end]


def platform_table(lines: Lines) -> Lines:
    """The table within a SOFT or .annot file; any other text as it is."""
    spans = _table_spans(lines, b"platform")
    return lines if spans is None else replace(lines, spans=spans, separator="\t")


def sample_table(lines: Lines) -> pd.DataFrame:
    """The title and source, each characteristic by its own name, and all else that varies."""
    lines = lines.by_tabs()
    spans = (s for s in lines.spans if lines.data.startswith((b"!Sample_", b'"!Sample_'), s[0]))
    rows = [(row[0].removeprefix("!Sample_"), row[1:]) for row in map(lines.fields, spans)]
    names = [name for name in dict(rows).get("geo_accession", []) if name]
    if not names:
        raise InputError(f"{lines.name} has no !Sample_geo_accession line. Download it again.")
    columns: dict[str, list[str]] = {}
    others = []
    for field, cells in rows:
        cells = [cell.strip('"') for cell in (cells + [""] * len(names))[: len(names)]]
        if field.startswith("characteristics"):
            _add_characteristics(columns, field, cells)
        elif field != "geo_accession" and (
            len(set(cells)) > 1 or field.startswith(("title", "source"))
        ):
            others.append((field, cells))
    return text_frame([*columns.items(), *others], names, "geo_accession")


def _add_characteristics(columns: dict[str, list[str]], field: str, cells: list[str]) -> None:
    """Go by each cell's own tag: a sample that lacks one has its later ones moved up a line."""
    for i, cell in enumerate(cells):
        if cell:
            tag, colon, value = cell.partition(":")
            if not colon:
                tag, value = field, cell
            elif not field.endswith("ch1"):
                tag = f"{tag.strip()}:{field.rpartition('_')[2]}"
            tag = next((t for t in columns if t.casefold() == tag.strip().casefold()), tag.strip())
            column = columns.setdefault(tag, [""] * len(cells))
            column[i] = f"{column[i]}; {value.strip()}" if column[i] else value.strip()


def read_dataset(lines: Lines, spelling: Spelling) -> Matrix:
    """A GDS file. Each type of its subsets, such as "disease state", is a column of the samples."""
    spans = _table_spans(lines, b"dataset")
    if not spans:
        raise InputError(
            f"{lines.name} is a SOFT file without a DataSet's table. For a series, give its series "
            f"matrix file; give a platform as {option('annotation')}. If it is a GDS, download it "
            "again."
        )
    header, above = lines.fields(spans[0]), lines.data[: spans[0][0]].decode()
    about: dict[str, dict[str, str]] = {}
    for subset in above.split("^SUBSET")[1:]:
        fields = dict(re.findall(r"(?m)^!subset_(\w+) = (.*?)\s*$", subset))
        for sample in re.findall(r"\w+", fields.get("sample_id", "")):
            cells = about.setdefault(fields.get("type", "subset"), {})
            cells[sample] = "; ".join(filter(None, [cells.get(sample), fields.get("description")]))
    for sample, text in re.findall(r"(?m)^#(GSM\d+) = Value for \w+: (.*?)\s*$", above):
        for field, cell in zip(("title", "source"), text.split("; src: ", 1), strict=False):
            about.setdefault(field, {})[sample] = cell
    columns = np.flatnonzero(matching(header, r"^GSM\d+$"))
    names = [header[j] for j in columns]
    samples = text_frame(((k, [v.get(n, "") for n in names]) for k, v in about.items()), names)
    grid = parse(lines, Outline(header, spans[1:]), spelling)
    return Matrix.declared("GEO DataSet", grid, columns, samples)


def read_series(lines: Lines, spelling: Spelling) -> Matrix:
    lines = lines.by_tabs()
    spans = _table_spans(lines, b"series_matrix")
    if spans is None:
        raise InputError(f"{lines.name} is cut off before its table of values. Download it again.")
    if len(spans) < 2:
        raise InputError(
            f"{lines.name} describes samples but holds no values, as is usual for sequencing. Give "
            f"the series' supplementary table as the matrix, and this file as {option('samples')}."
        )
    samples = sample_table(lines)
    header = lines.fields(spans[0])[: len(samples) + 1]
    if sorted(header[1:]) != sorted(samples.index) or not samples.index.is_unique:
        raise InputError(
            f"In {lines.name}, the table's columns are not the samples of its "
            f"!Sample_geo_accession line. Download it again, and use {option('exclude_samples')} "
            "to drop any."
        )
    grid = parse(lines, Outline(header, spans[1:]), spelling)
    columns = range(1, len(header))
    return Matrix.declared("GEO series matrix", grid, columns, samples.loc[header[1:]])

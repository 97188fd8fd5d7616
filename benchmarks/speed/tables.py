"""Rows as Markdown."""

import numpy as np


def text(value):
    if isinstance(value, float):
        return np.format_float_positional(value, 3, fractional=False, trim="-")
    return str(value)


def more_than(value):
    return f"more than {text(float(value))}"


def markdown(rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[text(row.get(column, "")) for column in columns] for row in rows]
    lines = [columns, ["---"] * len(columns), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def overview(rows):
    """Work by shape. A cell has genejury's seconds for each variant, then how many times faster."""
    cells = {}
    for row in rows:
        cells.setdefault(row["work"], {}).setdefault(row["data"].split()[0], []).append(row)
    return [
        {"work": work} | {shape: _cell(variants) for shape, variants in by_shape.items()}
        for work, by_shape in cells.items()
    ]


def _cell(rows):
    seconds = " / ".join(text(float(f"{row['genejury s']:.2g}")) for row in rows) + " s"
    if not any("times faster" in row for row in rows):
        return seconds
    return f"{seconds}<br>{' / '.join(map(_ratio, rows))}"


def _ratio(row):
    if "times faster" not in row:
        return "-"
    ratio = text(row["times faster"]).replace("more than ", ">") + "x"
    ratio += " (differs)" * row.get("same work", "").startswith("DIFFERS")
    return f"**{ratio}**" if row.get("target", "").endswith("missed") else ratio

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

"""Columns that form a grid of sample x quantity, and the choice of one quantity."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from genejury.arrays import Floats
from genejury.errors import InputError, listed, option
from genejury.io.layout.clinical import are_whole, sampled
from genejury.io.request import Request
from genejury.io.tables.cells import is_number
from genejury.io.tables.grid import Grid
from genejury.io.vocabulary import (
    MEASURES,
    QUALIFIERS,
    RUN_FILE,
    STATISTICS,
    describes_genes,
    is_numbered,
    matching,
    squeezed,
)

# For each quantity, the sample that each of its columns holds.
Split: TypeAlias = dict[str, dict[int, str]]

_JOINT = r"[ _.:|/%()\[\]-]"
_WORD = f"(?:{MEASURES}|{STATISTICS})"
_QUANTITY = f"(?:(?:{QUALIFIERS}|{_WORD}){_JOINT}*)*(?:{QUALIFIERS}|{_WORD})"
_AFFIXED = (
    re.compile(rf"(?i)(?P<sample>.+?){_JOINT}+(?P<quantity>{_QUANTITY})[)\]]?"),
    re.compile(rf"(?i)(?P<quantity>{_QUANTITY}){_JOINT}+(?P<sample>.+)"),
)
_ANY_AFFIX = (
    re.compile(r"(?P<sample>\S+) (?P<quantity>[A-Za-z ]+)"),
    re.compile(rf"(?P<sample>.+){_JOINT}(?P<quantity>[A-Za-z]+)"),
    re.compile(rf"(?P<quantity>[A-Za-z]+){_JOINT}(?P<sample>.+)"),
)
_UNMARKED = "unmarked"
_NO_TITLE = re.compile(r"X\.\d+|\.{3}\d+|Unnamed: \d+").fullmatch  # as R and pandas save a blank
_REPLICATE = re.compile(r"(?i)(r|rep|replicate)?[ _.-]?(\d+|[a-z])").fullmatch
_NO_MATERIAL = re.compile(r"(?i)blank|blk|neg|ntc|water|buffer|solvent|empty|igg").search
# The quantity that is usually preferred, and those that it is preferred to.
_PREFERRED = (
    (r"(raw|expected|est)?(read)?counts?|(num|raw)?reads", r".*(tpm|[fr]pkm|cpm|norm|scaled).*"),
    (r"lfq", rf"{_UNMARKED}|intensity|ibaq"),
    (r"normali[sz]edabundance", r"rawabundance|intensity|spectralcounts?"),
    (r"(peak|total)?area", r"(peak)?height|rt|totalbackground"),
    (r"logratio", r"unsharedlogratio"),
)
_SURELY_QUANTITY = re.compile(f"(?i){MEASURES}|{QUALIFIERS}|{_UNMARKED}|value|beta").search
is_measure = re.compile(rf"(?i)(?:{_QUANTITY}{_JOINT}*)?(?:{MEASURES})").fullmatch


def choose(
    quantities: Collection[str], layer: str | None, name: str, *, in_order: bool, long: bool = False
) -> str:
    """The quantity that `layer` names, or else the first if they are `in_order` of preference."""
    if layer:
        asked, keys = squeezed(layer), {quantity: squeezed(quantity) for quantity in quantities}
        for fits in str.__eq__, str.startswith, str.__contains__:
            found = [quantity for quantity, key in keys.items() if fits(key, asked)]
            if len(found) == 1 or (found and in_order):
                return found[0]
        raise InputError(
            f"For {option('layer')}, {name} has no quantity {layer!r}, but "
            f"{listed(quantities, 20)}."
        )
    if in_order:
        return next(iter(quantities))
    measures = [q for q in quantities if not re.search(f"(?:{STATISTICS})$", squeezed(q))]
    for best, lesser in _PREFERRED:
        if any(re.fullmatch(best, squeezed(q)) for q in measures):
            measures = [q for q in measures if not re.fullmatch(lesser, squeezed(q))]
    # M1_SD beside M1_rested may be no standard deviation.
    if len(measures) == 1 and (long or len(quantities) == 1 or _SURELY_QUANTITY(measures[0])):
        return measures[0]
    if long:
        otherwise = f"this is no long table, say where its genes are with {option('genes_in')}"
    else:
        otherwise = f"they are different samples, give {option('data_columns', 'FIRST:LAST')}"
    raise InputError(
        f"{name} has several quantities for each sample: {listed(quantities, 20)}. Choose one with "
        f"{option('layer')}. If {otherwise}."
    )


def select(
    split: Split, titles: Sequence[str], name: str, request: Request, *, in_order: bool = False
) -> tuple[str, dict[int, str]]:
    """One quantity, and its samples. A sheet that lists a quantity's whole titles chooses it."""
    known = request.in_sheet

    def is_listed(columns: dict[int, str]) -> bool:
        return sum((titles[j] in known) - (sample in known) for j, sample in columns.items()) > 0

    by_sheet = [quantity for quantity, columns in split.items() if is_listed(columns)]
    if len(by_sheet) == 1 and not request.layer:
        quantity = by_sheet[0]
    else:
        quantity = choose(split, request.layer, name, in_order=in_order)
    columns = split[quantity]
    return quantity, {j: titles[j] for j in columns} if quantity in by_sheet else columns


def split_by_affix(names: dict[int, str], values: Floats, layer: str | None) -> Split:
    """The grid in names like S1_count, S1_tpm; empty if there is none.

    P1_tumor and P1_normal form a grid too. So one affix must name a quantity, or be the `layer`,
    or the affixes must have values of plainly different kinds.
    """
    if not matching(list(names.values()), _JOINT).any():
        return {}
    for pattern in _AFFIXED:
        split = _grouped(names, pattern)
        if len(split) > 1 or any(re.search(f"(?i){_WORD}", quantity) for quantity in split):
            split = _completed(split, names)
            if len(split) > 1 and _holds_the_samples(split, names):
                return split
    for pattern in _ANY_AFFIX:
        split = _shared(_grouped(names, pattern))
        if len(split) < 2 or 2 * sum(map(len, split.values())) <= len(names):
            continue
        asked = squeezed(layer or "") in map(squeezed, split)
        if asked or _differ_in_kind(values, split):
            return split
    return {}


def _holds_the_samples(split: Split, names: dict[int, str]) -> bool:
    """Beside S1, S2 and S3, neither gene_start and gene_length nor two means and SDs are a grid."""
    rest = names.keys() - {j for columns in split.values() for j in columns}
    others = [names[j] for j in rest if not describes_genes(names[j])]
    return not others or max(map(len, split.values())) > max(1, sum(map(is_numbered, others)))


def marked_as_samples(names: dict[int, str]) -> set[int]:
    """The largest set of columns that are named as runs' files, or with one word for a measure."""
    found = [{j for j, name in names.items() if RUN_FILE.search(name)}]
    for pattern in _AFFIXED:
        found += [
            set(c) for quantity, c in _grouped(names, pattern).items() if is_measure(quantity)
        ]
    return max(found, key=len)


def _grouped(names: dict[int, str], pattern: re.Pattern[str]) -> Split:
    split: Split = {}
    spelt: dict[str, str] = {}
    for j, name in names.items():
        if match := pattern.fullmatch(name):
            quantity = spelt.setdefault(squeezed(match["quantity"]), match["quantity"])
            split.setdefault(quantity, {})[j] = match["sample"]
    return split


def _completed(split: Split, names: dict[int, str]) -> Split:
    """Add the columns that hold a known sample's name alone, or with an unknown affix."""
    split = _shared(split)
    samples = {sample for columns in split.values() for sample in columns.values()}
    taken = {j for columns in split.values() for j in columns}
    for j in sorted(names.keys() - taken):
        cuts = [
            pair
            for joint in re.finditer(f"{_JOINT}+", names[j])
            for parts in [(names[j][: joint.start()], names[j][joint.end() :])]
            for pair in (parts, parts[::-1])
        ]
        known = [cut for cut in [(names[j], _UNMARKED), *cuts] if cut[0] in samples]
        known = [cut for cut in known if not _REPLICATE(cut[1])]
        if known:
            sample, quantity = max(known, key=lambda cut: len(cut[0]))
            split.setdefault(quantity, {})[j] = sample
    return _shared(split)


def _shared(split: Split) -> Split:
    """The quantities that most samples of the fullest one have."""
    samples = set(map(str.casefold, max(split.values(), key=len, default={}).values()))
    return {
        quantity: columns
        for quantity, columns in split.items()
        if 2 * len(samples.intersection(map(str.casefold, columns.values()))) > len(samples)
    }


def _differ_in_kind(values: Floats, split: Split) -> bool:
    """Whether one affix has only whole numbers and another none, or values 20 times as large."""
    wholes, lows, highs = [], [], []
    for quantity, columns in split.items():
        if len(columns) >= 3 and not _NO_MATERIAL(quantity):
            cells = sampled(values, np.array(list(columns)), np.arange(values.shape[1])).T
            sizes = np.ma.median(np.ma.masked_equal(np.nan_to_num(np.abs(cells)), 0), axis=0)
            if sizes.count():
                wholes.append(are_whole(cells).mean())
                lows.append(sizes.min())
                highs.append(sizes.max())
    return bool(wholes) and ({0, 1} <= set(wholes) or max(lows) > 20 * min(highs))


def split_by_header_rows(grid: Grid, request: Request) -> Split:
    """The grid where one line of the header names the quantities, and another the samples."""
    header = ["" if _NO_TITLE(title) else title for title in grid.header]
    repeats = len(set(header) - {""}) < len(header) - (header[0] == "")
    if len(grid.values) < 2 or not (repeats or grid.upper_rows):
        return {}
    last = slice(-min(50, len(grid.values) - 1), None)
    numeric = np.flatnonzero(~grid.words[last].any(axis=0))
    below = (grid.row(i) for i in range(2) if np.isnan(grid.values[i, numeric]).all())
    splits: list[Split] = []
    for row in [*grid.upper_rows, *below]:
        if not any(squeezed(row[0]) == squeezed(name) for name in request.wanted):
            splits += _crossed(spread(header), spread(row), numeric.tolist(), request)
    named = [split for split in splits if any(map(is_measure, split))]
    return min(named or splits, key=len, default={})


def spread(row: Sequence[str]) -> list[str]:
    """A merged cell is saved in its first column only."""
    filled = np.maximum.accumulate([j if cell else 0 for j, cell in enumerate(row)])
    return [row[j] for j in filled]


def _crossed(one: list[str], other: list[str], at: list[int], request: Request) -> Iterator[Split]:
    for quantities, samples in (one, other), (other, one):
        split: Split = {}
        for j in at:
            if j and quantities[j] and samples[j] and not describes_genes(samples[j]):
                split.setdefault(quantities[j], {})[j] = samples[j]
        for before, quantity in pairwise(split):  # a merged cell does not show where it ends
            known = set(split[before].values())
            if known <= set(split[quantity].values()):
                split[quantity] = {j: s for j, s in split[quantity].items() if s in known}
        split = _shared(split)
        sizes = [len(set(columns.values())) for columns in split.values()]
        if not split or sum(sizes) < sum(map(len, split.values())) or min(sizes) < 2:
            continue
        are_classes = any(pattern.search(q) for pattern in request.patterns for q in split)
        is_grid = len(split) > 1 and not are_classes and not any(map(is_number, split))
        if is_grid or (quantities is other and all(map(is_measure, split))):
            yield split

"""The places along a sorted gene where the class changes, for many resamples at once.

The best cut is always at such a boundary (Fayyad and Irani 1992), so the search looks nowhere else.
Each resample is a lane: one bit of a word while boundaries are found, one element of a vector
while samples are counted. Indices are unsigned, which spares each lookup its test for a negative.
"""

from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Ints
from genejury.parallel.kernels import kernel, popcount

MOST_LANES = 64


class Tallies(NamedTuple):
    """A tally packs into 64-bit words a field for each class's count, then one for their sum, then
    one for the number of distinct values. Tallies add and subtract as plain numbers.

    Attributes
    ----------
    weights : (words, samples, lanes), what each sample adds to a tally.
    lanes_of : (samples, 1 + bits), the lanes that count a sample, then each bit of its class there.
    word, shift, mask : where each field lies.
    """

    weights: Ints
    lanes_of: Ints
    word: Ints
    shift: Ints
    mask: np.uint64


def pack_tallies(counts: Ints, labels: Ints, n_classes: int, field_bits: int) -> Tallies:
    """`counts` and `labels` are (lanes, samples)."""
    word, place = np.divmod(np.arange(n_classes + 2, dtype=np.uint64), 64 // field_bits)
    shift = place * np.uint64(field_bits)
    weights = np.zeros((word[-1] + 1, *counts.T.shape), np.uint64)
    for field in range(n_classes + 1):
        share = counts if field == n_classes else counts * (labels == field)
        weights[word[field]] += share.T.astype(np.uint64) << shift[field]
    class_bits = range(max(n_classes - 1, 1).bit_length())
    flags = [counts > 0, *(labels >> bit & 1 > 0 for bit in class_bits)]
    lane_bits = np.uint64(1) << np.arange(len(counts), dtype=np.uint64)
    lanes_of = np.column_stack([lane_bits @ flag for flag in flags])
    return Tallies(weights, lanes_of, word, shift, np.uint64(2**field_bits - 1))


@kernel
def mark_boundaries(
    rows: Ints, ends_level: Flags, n_present: int, lanes_of: Ints, marks: Ints
) -> None:
    """Fill ``marks[0, i]`` with the lanes that have a boundary before the i-th sorted row, and
    ``marks[1, i]`` with those to which that row brings a new value. ``marks[2]`` is scratch."""
    none = np.uint64(0)
    level_start, in_level, mixed, found, odd = none, none, none, none, none
    for i in range(np.uint64(n_present)):
        row = rows[i]
        counted = lanes_of[row, 0]
        changed = counted & (lanes_of[row, 1] ^ odd)  # the class's first bit stays in a register
        odd ^= changed
        for bit in range(2, lanes_of.shape[1]):
            flipped = counted & (lanes_of[row, bit] ^ marks[2, bit])
            marks[2, bit] ^= flipped
            changed |= flipped
        # A level of equal values that holds two classes has a boundary on both sides.
        fresh = counted & ~in_level
        found |= changed | (fresh & mixed)
        mixed = (mixed | changed) & ~fresh
        marks[0, i], marks[1, i] = none, fresh
        marks[0, level_start] = found
        goes_on = np.uint64(ends_level[i]) - np.uint64(1)  # all ones or none: no branch to guess
        in_level, found = (in_level | counted) & goes_on, found & goes_on
        level_start = max(level_start, (i + np.uint64(1)) & ~goes_on)


@kernel
def tally_boundaries(
    rows: Ints, n_present: int, marks: Ints, tallies: Tallies, points: Ints, ends: Ints, total: Ints
) -> None:
    """List in (words, places) `points` each lane's running tally at each of its boundaries.

    A lane's list starts with a zero at ``lane * (samples + 2)``, and ends at ``ends[lane]`` with
    the tally of the whole gene. `total` is scratch.
    """
    weights, one = tallies.weights, np.uint64(1)
    n_words, n_samples, n_lanes = weights.shape
    for word in range(n_words):
        per_value = np.uint64(word == n_words - 1) << tallies.shift[-1]
        for lane in range(n_lanes):
            total[lane], ends[lane] = 0, lane * (n_samples + 2) + 1
        for i in range(n_present):
            waiting, fresh, row = marks[0, i], marks[1, i], rows[i]
            while waiting:
                lowest = np.uint64(popcount(~waiting & (waiting - one)))
                place = ends[lowest]
                points[word, place], ends[lowest] = total[lowest], place + one
                waiting &= waiting - one
            for lane in range(n_lanes):
                is_new = fresh >> np.uint64(lane) & one
                total[lane] += weights[word, row, lane] + (per_value & -is_new)
        for lane in range(n_lanes):
            points[word, ends[lane]] = total[lane]

"""The answers of many small models, each for rows of its own."""

from collections.abc import Sequence

import numpy as np

from genejury.arrays import Flags, Floats, Ints
from genejury.model.ensemble import Ensemble, Member, members_outputs
from genejury.model.rules import Neighbours
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import map_stacks
from genejury.resampling.resamples import Resamples

_ANSWERS_PER_STACK = 600
_ANSWERS_AT_ONCE = 1 << 17


def predict_members(
    members: Sequence[Member], resamples: Resamples, rows: Sequence[Ints]
) -> list[Floats]:
    """Each member's (rows, outputs), worked out in stacks."""

    def predict(stack: list[int]) -> Floats:
        some, own = [members[i] for i in stack], np.array([rows[i] for i in stack])
        return members_outputs(some, resamples.matrix.values, own, resamples.outcome.n_outputs)

    # The other rules are too quick to gain from threads, or are a user's own code.
    in_parallel = all(isinstance(member.rule, Neighbours) for member in members)
    lengths = [len(own) for own in rows]
    return map_stacks(predict, lengths, lambda n: _ANSWERS_PER_STACK // n, in_parallel=in_parallel)


def predict_ensembles(
    ensembles: Sequence[Ensemble], resamples: Resamples, rows: Sequence[Ints]
) -> list[Floats]:
    """Each ensemble's (rows, outputs)."""
    if not ensembles:
        return []
    answers = max(len(c.members) * len(own) for c, own in zip(ensembles, rows, strict=True))
    decided = []
    for some in blocks(len(ensembles), _ANSWERS_AT_ONCE // answers):
        pairs = zip(ensembles[some], rows[some], strict=True)
        members, own = zip(*((m, its) for c, its in pairs for m in c.members), strict=True)
        outputs = iter(predict_members(members, resamples, own))
        decided += [c.decide(np.array([next(outputs) for _ in c.members])) for c in ensembles[some]]
    return decided


def find_mistakes(members: Sequence[Member], resamples: Resamples) -> list[Flags]:
    """Which rows of its resample each member calls wrong."""
    outputs = predict_members(members, resamples, resamples.rows)
    cases = zip(outputs, resamples.labels, resamples.rows, strict=True)
    return [own.argmax(axis=1) != labels[rows] for own, labels, rows in cases]

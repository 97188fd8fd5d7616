"""The tables of genes: all candidates in order, and the signature in detail."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.estimators.fold import PreparedFold
from genejury.evaluation.effects import Effects
from genejury.evaluation.result import Evaluation
from genejury.io.output.text import annotated
from genejury.parallel.blocks import blocks
from genejury.parallel.threads import map_threads
from genejury.rankers.ranking import in_rank_order

STAND_IN_CORRELATION = 0.7
_STAND_INS = 5
_CELLS_PER_STEP = 1 << 21

_StandIn = tuple[float, str]  # a correlation and a name


def _evidence(columns: Ints, effects: Effects, evaluation: Evaluation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "gene": evaluation.study.genes[columns],
            "rank": np.arange(1, len(columns) + 1),
            **{name: column[columns] for name, column in effects.sizes.items()},
            "p_value": effects.p[columns],
            "q_value": effects.q[columns],
            "frequency": evaluation.frequencies.to_numpy()[columns],
        }
    )


def gene_tables(
    ranks: Floats,
    chosen: Ints,
    effects: Effects,
    evaluation: Evaluation,
    training: PreparedFold,
    features: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame, list[list[str]]]:
    """The signature, the whole ranking, and the names of each chosen gene's stand-ins."""
    study = training.study
    order = in_rank_order(ranks, study.matrix.genes)
    is_chosen = np.isin(order, chosen)
    ranking = _evidence(order, effects, evaluation).assign(in_signature=is_chosen)
    chosen = order[is_chosen]
    signature = _evidence(chosen, effects, evaluation)
    assert training.preparation is not None
    detected = training.preparation.detected(study.matrix.values)[:, chosen]
    details = {
        f"detected_{name}": detected[members].mean(axis=0)
        for name, members in study.outcome.subgroups(study.labels).items()
    }
    closest = _stand_ins(training, chosen)
    texts = ["; ".join(f"{name} (r={r:.2f})" for r, name in pairs) for pairs in closest]
    signature = signature.join(pd.DataFrame({**details, "stand_ins": texts}))
    names = [[name for _, name in pairs] for pairs in closest]
    return annotated(signature, features, chosen), annotated(ranking, features, order), names


def _stand_ins(training: PreparedFold, chosen: Ints) -> list[list[_StandIn]]:
    """For each chosen gene, the other genes that correlate most with it."""
    values, names = training.resamples.matrix.values, training.study.genes

    def unit_length(block: Floats) -> Floats:
        block = block - block.mean(axis=0, dtype=np.float64)
        return block / np.maximum(np.linalg.norm(block, axis=0), 1e-100)

    # A model of all genes leaves only constant ones, so nothing is compared.
    others = np.setdiff1d(np.flatnonzero(np.ptp(values, axis=0)), chosen)
    ours = unit_length(values[:, chosen]) if len(others) else values[:, :0]

    def closest(pairs: Iterable[_StandIn]) -> list[_StandIn]:
        return sorted(pairs, key=lambda pair: (-abs(pair[0]), pair[1]))[:_STAND_INS]

    def search(some: slice) -> list[list[_StandIn]]:
        genes, found = others[some], []
        for row in ours.T @ unit_length(values.take(genes, axis=1)):
            close = np.flatnonzero(np.abs(row) >= STAND_IN_CORRELATION)
            found.append(
                closest(zip(row[close].round(6), map(str, names[genes[close]]), strict=True))
            )
        return found

    parts = map_threads(
        search, blocks(len(others), _CELLS_PER_STEP // max(len(values), len(chosen)))
    )
    return [closest(pair for part in parts for pair in part[place]) for place in range(len(chosen))]


def count_perfect(training: PreparedFold) -> int:
    """The genes that alone tell some class from the rest without error."""
    values, study = training.resamples.matrix.values, training.study
    members = [rows[:, None] for rows in study.outcome.subgroups(study.labels).values()]
    if len(members) < 2:
        return 0
    lows = np.array([values.min(axis=0, where=rows, initial=np.inf) for rows in members])
    highs = np.array([values.max(axis=0, where=rows, initial=-np.inf) for rows in members])
    perfect = np.zeros(values.shape[1], dtype=bool)
    for number, (low, high) in enumerate(zip(lows, highs, strict=True)):
        perfect |= low > np.delete(highs, number, axis=0).max(axis=0)
        perfect |= high < np.delete(lows, number, axis=0).min(axis=0)
    return int(perfect.sum())

"""How many genes to keep: the complexity threshold of Seijo-Pardo et al. (2016, 2019)."""

import math
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from genejury.arrays import Floats
from genejury.errors import check_choice, check_integer, check_number


@runtime_checkable
class SizeRule(Protocol):
    def choose(self, inverse_fisher: ArrayLike) -> int:
        """Choose how many genes to keep.

        Parameters
        ----------
        inverse_fisher : array-like of shape (genes,)
            1 / Fisher ratio of every gene, best ranked first.

        Returns
        -------
        int
            The number of genes.
        """


def _complexity(inverse_fisher: ArrayLike, alpha: float) -> Floats:
    """alpha / f of the gene at each position, plus (1 - alpha) x the share of genes kept."""
    inverse = np.asarray(inverse_fisher, dtype=np.float64)
    share = np.arange(1, len(inverse) + 1) / len(inverse)
    if alpha == 0:
        return share
    return alpha * np.where(np.isnan(inverse), np.inf, inverse) + (1 - alpha) * share


@dataclass(frozen=True)
class FisherSize(SizeRule):
    """Keep genes up to the first checkpoint whose complexity exceeds the lowest before it.

    Parameters
    ----------
    alpha : float, default=0.75
        Complexity is `alpha` / a gene's Fisher ratio + (1 - `alpha`) x the share of genes kept.
    step : int, default=5
        The number of genes between checkpoints.

    Examples
    --------
    >>> FisherSize(step=2).choose([0.9, 0.5, 0.4, 2.0, 3.0, 4.0])
    4
    """

    alpha: float = 0.75
    step: int = 5

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1)
        check_integer("step", self.step, 1)

    def choose(self, inverse_fisher: ArrayLike) -> int:
        complexity = _complexity(inverse_fisher, self.alpha)
        lowest_before = np.minimum.accumulate(np.r_[np.inf, complexity[:-1]])
        # A gene that separates nothing is no reason to go on, even after others like it.
        stops = ((complexity > lowest_before) | np.isinf(complexity))[self.step - 1 :: self.step]
        return (int(stops.argmax()) + 1) * self.step if stops.any() else len(complexity)


@dataclass(frozen=True)
class FisherBlockSize(SizeRule):
    """Keep blocks of log2(genes) genes until one is more complex, on average, than those before.

    Parameters
    ----------
    alpha : float, default=0.75
        Complexity is `alpha` / a gene's Fisher ratio + (1 - `alpha`) x the share of genes kept.

    Examples
    --------
    >>> FisherBlockSize().choose([0.9, 0.5, 0.4, 2.0, 3.0, 4.0])
    3
    """

    alpha: float = 0.75

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1)

    def choose(self, inverse_fisher: ArrayLike) -> int:
        complexity = _complexity(inverse_fisher, self.alpha)
        genes = len(complexity)
        width = max(1, round(math.log2(genes)))
        means = complexity[: genes - genes % width].reshape(-1, width).mean(axis=1)
        so_far = np.cumsum(means) / np.arange(1, len(means) + 1)
        stops = (means[1:] > so_far[:-1]) | np.isinf(means[1:])
        return (int(stops.argmax()) + 1) * width if stops.any() else max(genes - width, 1)


SIZE_RULES: dict[str, SizeRule] = {"fisher": FisherSize(), "fisher_blocks": FisherBlockSize()}


def resolve_size(size: object) -> int | SizeRule:
    """A number of genes, or the rule that a name or an object stands for."""
    if isinstance(size, str):
        return SIZE_RULES[check_choice("size rule", size, SIZE_RULES)]
    if isinstance(size, SizeRule) and not isinstance(size, type | np.generic | np.ndarray):
        return size
    return check_integer(f"The size, unless it is {' or '.join(map(repr, SIZE_RULES))},", size, 1)

"""The one matrix that all resamples share, with what is worked out once for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from genejury.arrays import Floats, Ints, Labels, take_cells

Result = TypeVar("Result")


@dataclass(eq=False)
class Sharing:
    """Remembers what was worked out from an object, for as long as the object lives."""

    _results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def shared(self, compute: Callable[[Self], Result]) -> Result:
        """`compute(self)`, worked out on the first call only."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle starts afresh."""
        return {**vars(self), "_results": {}}


@dataclass(eq=False)
class GeneNames:
    """Names settle ties at a cut, so that the order of the columns does not."""

    count: int
    names: Labels | None = None

    @cached_property
    def order(self) -> Ints:
        """The columns in alphabetical order, or as they stand where there are no names."""
        if self.names is None:
            return np.arange(self.count)
        return np.array(sorted(range(self.count), key=self.names.tolist().__getitem__))

    @cached_property
    def places(self) -> Ints:
        """Each column's place in `order`."""
        places = np.empty(self.count, dtype=np.intp)
        places[self.order] = np.arange(self.count)
        return places


@dataclass(eq=False)
class GeneMatrix(Sharing):
    """Samples x genes in C order, float32 or float64, with NaN if missing and no infinity."""

    values: Floats
    genes: GeneNames

    def __post_init__(self) -> None:
        # Always read-only: nothing may write to a caller's data, and Numba compiles one variant.
        self.values = np.ascontiguousarray(self.values).view()
        self.values.flags.writeable = False

    @classmethod
    def of(cls, values: Floats, names: Labels | None = None) -> Self:
        return cls(values, GeneNames(values.shape[1], names))

    @property
    def n_samples(self) -> int:
        return self.values.shape[0]

    @property
    def n_genes(self) -> int:
        return self.values.shape[1]

    def cells(self, rows: Ints, genes: Ints) -> Floats:
        return take_cells(self.values, rows, genes)

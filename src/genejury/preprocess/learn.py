"""Learn a `Preparation` from training rows, without their labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from genejury.arrays import Floats, Ints
from genejury.errors import InputError, check_choice, check_integer, check_number, option
from genejury.model.preparation import IMPUTATIONS, NORMALISATIONS, RANKS, Preparation, size_factors
from genejury.model.scale import KINDS, Scale, rescale
from genejury.parallel.blocks import cached_blocks
from genejury.parallel.threads import map_threads
from genejury.preprocess.kind import (
    are_logged_abundances,
    guess_kind,
    guess_scale,
    kind_of_abundances,
    sample_rows,
)
from genejury.preprocess.notes import write_notes
from genejury.preprocess.per_gene import Census, learn_per_gene, take_census
from genejury.preprocess.portable import learn_ranks
from genejury.preprocess.reference import (
    choose_knee,
    choose_normalisation,
    choose_reference,
    steadiest,
)


@dataclass(frozen=True)
class Preparer:
    """The options of preprocessing.

    Parameters
    ----------
    kind : "counts", "intensities", "logs" or "ct"; None judges it from the training rows.
    normalise : how a sample's size factor is measured: "quotient" (median ratio to the typical
        sample), "total", "median" or "none". "auto" takes quotients, totals where hardly a gene
        is commonly detected, and none for fewer than 8 genes, for features in mixed units, and
        for ratios, z-scores and proportions.
    impute : a missing value becomes the gene's "mean" or its "low"est value. "auto" takes the
        lowest for Ct values, and where low-abundance genes are missing most often.
    clip : the standard deviations at which values are clipped, or None.
    references : normalise on this many steady genes only, for a targeted panel; "auto" then
        normalises logs too.
    standardise : whether to divide by each gene's standard deviation after centring it.
    portable : replace each value by its rank among reference genes of the same sample. Nothing is
        then normalised, logged or clipped, and of `kind` only "ct" matters.
    keep_rare : keep genes that few samples detect, as those of a chosen signature.
    """

    kind: str | None = None
    normalise: str = "auto"
    impute: str = "auto"
    clip: float | None = 2.5
    references: int | None = None
    standardise: bool = True
    portable: bool = False
    keep_rare: bool = False

    def __post_init__(self) -> None:
        if self.kind is not None:
            check_choice("kind of values", self.kind, KINDS)
        check_choice("normalisation", self.normalise, ("auto", *NORMALISATIONS))
        check_choice("imputation", self.impute, ("auto", *IMPUTATIONS))
        if self.clip is not None:
            check_number("clip", self.clip, 0, strict=True)
        if self.references is not None:
            check_integer("The number of reference genes", self.references, 1)
        if self.portable and (self.normalise != "auto" or self.references is not None):
            other = option("normalise") if self.references is None else option("panel", True)
            raise InputError(
                "A portable model ranks each gene among many others of its sample, in place of "
                f"any normalisation. Leave out {other}, or use {option('portable', False)}."
            )

    def for_kind(self, kind: str | None) -> "Preparer":
        """These options, with the `kind` that a file declares unless they name one."""
        return replace(self, kind=self.kind or kind)

    def learn(
        self, values: Floats, rows: ArrayLike, batch: Ints | None = None, out: Floats | None = None
    ) -> Preparation:
        """Learn from `rows` (indices or flags) of a float matrix; no other row is read.

        `batch` holds an integer code for every row of `values`. `out` is filled with `rows` as
        the result's `apply` would give them, which saves a pass.
        """
        rows = np.arange(len(values))[np.asarray(rows)]
        batch = None if batch is None else np.asarray(batch)[rows]
        scale, kind, values, rows = self._decode(values, rows)
        if self.portable:
            values, census, reference, profile = learn_ranks(values, rows, batch)
            normalise, rows = RANKS, np.arange(len(rows))
            factors: Floats = np.zeros(len(rows))
        else:
            census = take_census(values, rows, kind)
            normalise, reference, profile = self._normalisation(values, rows, census, kind)
            measure = partial(size_factors, values, reference, profile, Scale(kind), normalise)
            few_rows = [rows[some] for some in cached_blocks(len(rows), len(reference))]
            factors = np.concatenate(map_threads(measure, few_rows))
        knee = 1.0
        if kind != "logs":
            few = sample_rows(values.shape[1], np.argsort(factors, kind="stable"))
            knee = choose_knee(values[rows[few]] / factors[few, None], kind)
        impute, limit = self.impute, None
        if impute == "auto":
            impute = "low" if scale.kind == "ct" or census.missing_when_low() else "mean"
        if scale.kind == "ct":  # a non-detect came a cycle after the latest that was seen
            limit = float(np.fmin.reduce(values - factors[:, None], axis=None, initial=np.inf))
            limit = limit - (not self.portable) if np.isfinite(limit) else 0.0
        clip = None if self.portable else self.clip  # ranks have no outliers
        is_candidate = census.varies if self.keep_rare else census.usable

        def learn_block(genes: slice) -> dict[str, Any]:
            scaled = rescale(values[rows, genes], factors, kind, knee, scale.log_base)
            own: dict[str, Any] = learn_per_gene(scaled, batch, impute, clip, limit, values.size)
            # What is left of a gene that normalising or a batch explains in full is rounding error.
            size = np.abs(own["centre"]) + np.abs(own["shifts"]).sum(axis=0) + (kind != "logs")
            varies = own["spread"] > 16 * np.finfo(values.dtype).eps * size
            usable = own["usable"] = is_candidate[genes] & varies
            own["spread"][~usable] = 1.0
            own["scale"] = usable / (own["spread"] if self.standardise else 1.0)
            if out is not None:
                scaled -= own["centre"].astype(scaled.dtype)
                np.multiply(scaled, own["scale"].astype(scaled.dtype), out=out[:, genes])
            return own

        parts = map_threads(learn_block, cached_blocks(values.shape[1], len(rows)))
        per_gene = {name: np.concatenate([p[name] for p in parts], axis=-1) for name in parts[0]}
        steps = {"normalise": normalise, "impute": impute, "knee": knee}
        fields: dict[str, Any] = vars(scale) | steps | per_gene
        learnt = Preparation(reference=reference, profile=profile, notes=(), **fields)
        return replace(learnt, notes=write_notes(learnt, census, batch, clip, self.standardise))

    def scale_of(self, values: Floats, rows: Ints) -> Scale:
        """A pseudocount matters only to normalising, so without that it stays."""
        if self.portable:  # ranks need only know which way the values run
            return Scale("ct" if self.kind == "ct" else "logs")
        kind = self.kind or guess_kind(values, rows)
        return Scale(kind) if self.normalise == "none" else guess_scale(values, rows, kind)

    def size_factor_rule(self, values: Floats, rows: Ints) -> tuple[str, Ints, Floats]:
        """The `normalise`, `reference` and `profile` that `learn` would arrive at."""
        _, kind, values, rows = self._decode(values, rows)
        return self._normalisation(values, rows, take_census(values, rows, kind), kind)

    def _decode(self, values: Floats, rows: Ints) -> tuple[Scale, str, Floats, Ints]:
        """The file's scale; then the kind, values and rows to learn from."""
        scale = self.scale_of(values, rows)
        if scale.is_plain:
            return scale, scale.kind, values, rows
        values = scale.decoded(values[rows])
        kind = "logs" if scale.kind == "ct" else kind_of_abundances(values)
        return scale, kind, values, np.arange(len(rows))

    def _normalisation(
        self, values: Floats, rows: Ints, census: Census, kind: str
    ) -> tuple[str, Ints, Floats]:
        """The method, its reference columns and their typical values."""
        method = self.normalise
        if method == "auto":
            wanted = kind != "logs" or self.kind == "ct" or self.references is not None
            wanted = wanted or are_logged_abundances(values, rows)
            method = choose_normalisation(values, rows, census, kind) if wanted else "none"
        if self.references is None or method == "none":
            return method, *choose_reference(values, rows, census, kind, method)
        pool, profile = choose_reference(values, rows, census, kind, "quotient")
        if not len(pool):
            return "none", pool, profile
        kept = steadiest(values[np.ix_(rows, pool)], profile, kind, self.references)
        return method, pool[kept], profile[kept]

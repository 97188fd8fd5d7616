"""A model that needs nothing but its file: it finds its genes in new data, checks and predicts."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, as_path, check_switch, counted, option
from genejury.io.cohort import Chip, Cohort
from genejury.io.output.folder import write_whole
from genejury.model import linear
from genejury.model.document import read_document, write_document
from genejury.model.matching import as_cohort, as_model_genes, match_genes
from genejury.model.predictions import Predictions
from genejury.model.predictor import Predictor
from genejury.model.probes import known_names
from genejury.model.screening import screen
from genejury.model.shift import find_shift, one_sided
from genejury.model.summary import TrainingSummary
from genejury.outcomes.classes.names import find_labels
from genejury.outcomes.outcome import Readout
from genejury.outcomes.suitability import KIND_WORDS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A fitted model as plain data, from `load_model`, `export_model` or `discover`.

    Attributes
    ----------
    genes_ : ndarray
        The names of the genes that the model weighs.
    required_genes_ : ndarray
        The names of all the genes that it reads, normalisation included.
    readout : object
        How outputs become predictions; its attributes can also be read from the model itself.
        Classes have `classes_`, `positive`, `cutoff` and `class_shares`.
    is_linear : bool
        Whether the model has a `formula` and can `explain`.
    is_portable : bool
        Whether it reads ranks within each sample, and so takes any platform, unit or log base.
    batches : tuple of str
        The batches that have a correction.
    adapted_to : int
        The size of the cohort that the model was re-standardised on, or 0.
    always_adapts : bool
        Whether it was trained on cohorts that were each standardised. It then predicts only
        through `genejury.predict` or `adapt_model`, which standardise the new cohort too.
    provenance : dict
        Where the model came from. Predictions never depend on it.

    Examples
    --------
    >>> from genejury import SignatureClassifier, export_model, load_demo
    >>> cohort = load_demo()
    >>> model = export_model(SignatureClassifier(5).fit(cohort.X, cohort.y))
    >>> model.predict(cohort.X[:2]).tolist()
    ['ALL', 'ALL']
    """

    readout: Readout
    required_genes_: Labels
    columns: Ints | None  # for a model trained without names: where its genes are in a matrix
    n_columns: int | None  # and how wide that matrix is
    namesakes: tuple[str, ...]  # training genes named like a signature gene, as TP53.2 is like TP53
    batches: tuple[str, ...]
    predictor: Predictor
    training: TrainingSummary
    adapted_to: int
    provenance: dict[str, Any]
    always_adapts: bool = False
    probes: tuple[Chip, ...] = ()  # for each training platform, what its genes were made from

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "readout":
            raise AttributeError(name)
        return getattr(self.readout, name)

    @property
    def genes_(self) -> Labels:
        return self.required_genes_[self.signature]

    @property
    def signature(self) -> Ints:
        """Where the weighed genes are among the required ones."""
        return self.predictor.ensemble.genes

    @property
    def is_portable(self) -> bool:
        return self.predictor.is_portable

    @property
    def prepared_centre(self) -> Floats:
        """What the rules read for a signature gene that is at its training average."""
        centre, preparation = self.training.centre, self.predictor.preparation
        if preparation is None:
            return centre
        return (centre - preparation.centre[self.signature]) * preparation.scale[self.signature]

    def predictions(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Predictions:
        """Predict new samples, with marks on those that are doubtful or withheld.

        Parameters
        ----------
        X : DataFrame, Series, Cohort or path
            Genes are matched by name, in rows or in columns. An array is taken only if the model
            was trained on one.
        batch : array-like or str, default=None
            Each sample's batch, or one for all.
        fill_absent : bool, default=False
            Give absent signature genes their training average, and mark the samples. A portable
            model does so by itself, for up to half of its weight.
        allow_shift : bool, default=False
            Predict samples that have moved from the training data as a whole.

        Returns
        -------
        Predictions
            Its `table` has a row for each sample, and its `notes` explain the marks.
        """
        if self.always_adapts:
            raise InputError(
                "This model reads each gene as a z-score within its cohort, so it must be adapted "
                "to the new one. Use genejury.predict(model, X), or adapt_model(model, X). To "
                f"predict single samples, train with {option('portable', True)}."
            )
        check_switch("fill_absent", fill_absent)
        check_switch("allow_shift", allow_shift)
        given = _new_samples(self, X)
        frozen = self.predictor.preparation
        if frozen is not None and (turned := frozen.for_kind(given.kind)) is not frozen:
            model = replace(self, predictor=replace(self.predictor, preparation=turned))
            return model.predictions(given, batch, fill_absent=fill_absent)
        cohort = as_model_genes(self, given)
        new = match_genes(self, cohort, fill_absent)
        batch = cohort.batch if batch is None else batch
        codes, cohorts = np.full(len(new.values), -1), np.zeros(len(new.values), dtype=int)
        if batch is not None:
            batch = [batch] * len(codes) if np.isscalar(batch) else batch
            batch = checks.as_column(batch, cohort.X, "batch")
            codes = find_labels(batch, self.batches)
            cohorts = pd.factorize(batch, use_na_sentinel=False)[0]
        with np.errstate(all="ignore"):  # whatever overflows is refused below
            distance, marks = screen(self, new, codes)
            prepared = self.predictor.prepare(new.values, codes)
            # A missing value might be read as below detection, or as far from everything.
            filled = new.absent[self.signature]
            prepared[:, self.signature[filled]] = self.prepared_centre[filled]
            outputs = self.predictor.ensemble.outputs(prepared)
            shift = find_shift(self, new.values, prepared, self.readout.call(outputs), cohorts)
        if not np.isfinite(outputs).all():
            sample = new.names[np.isfinite(outputs).all(axis=1).argmin()]
            raise InputError(f"Sample '{sample}' has values too large to compute with. Check them.")
        marks["shifted"] = np.zeros(len(codes), dtype=bool) if shift is None else shift.samples
        called = np.where(marks["unmeasured"], -1, self.readout.call(outputs))
        marks["one_sided"] = one_sided(called, cohorts) & self.is_portable
        refused = shift is not None and shift.spoils_calls and not allow_shift
        withheld = marks["unmeasured"] | marks["shifted"] & refused
        notes = cohort.notes[len(given.notes) :] + new.notes
        return Predictions(
            self, new.names, outputs, withheld, shift, distance, marks, prepared, notes
        )

    def predict_proba(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : DataFrame, Series, Cohort or path
            The new samples. This and the other parameters are as in `predictions`.
        batch : array-like or str, default=None
            Each sample's batch.
        fill_absent, allow_shift : bool, default=False
            Predict in spite of absent genes, and of a shift from the training data.

        Returns
        -------
        ndarray of shape (samples, classes)
            In the order of `classes_`; NaN for a sample with too few values.
        """
        if self.readout.n_outputs == 1:
            raise InputError(
                f"A model for {KIND_WORDS[self.readout.kind].name} has no class probabilities. Use "
                "predict, or predictions(X).table for all of its columns."
            )
        found = self.predictions(X, batch, fill_absent=fill_absent, allow_shift=allow_shift)
        return found.checked().proba

    def predict(
        self, X: Any, batch: Any = None, *, fill_absent: bool = False, allow_shift: bool = False
    ) -> Labels:
        """Give each sample's prediction: its class at the frozen cut-off, its value or its risk.

        Parameters
        ----------
        X : DataFrame, Series, Cohort or path
            The new samples. This and the other parameters are as in `predictions`.
        batch : array-like or str, default=None
            Each sample's batch.
        fill_absent, allow_shift : bool, default=False
            Predict in spite of absent genes, and of a shift from the training data.

        Returns
        -------
        ndarray of shape (samples,)
            None or NaN for a sample with too few values.
        """
        found = self.predictions(X, batch, fill_absent=fill_absent, allow_shift=allow_shift)
        return found.checked().labels

    def explain(self, X: Any, batch: Any = None, *, fill_absent: bool = False) -> pd.DataFrame:
        """Split a linear model's predictions by gene.

        Parameters
        ----------
        X : DataFrame, Series, Cohort or path
            The new samples. This and the other parameters are as in `predictions`.
        batch : array-like or str, default=None
            Each sample's batch.
        fill_absent : bool, default=False
            Give absent signature genes their training average.

        Returns
        -------
        DataFrame
            A sample's contributions, "(baseline)" included, add up to the score of `formula`.
        """
        return self.predictions(X, batch, fill_absent=fill_absent).explain()

    @property
    def is_linear(self) -> bool:
        return linear.is_linear(self)

    def formula(self) -> str:
        """Write a linear model out.

        Returns
        -------
        str
            Lines of plain text, from which a score can be computed by hand.
        """
        return linear.formula(self)

    def to_json(self) -> str:
        """Write the model as JSON.

        Returns
        -------
        str
            The content of ``model.json``.
        """
        return write_document(self)

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the model to a file, whole or not at all.

        Parameters
        ----------
        path : str or path
            The file to write.
        force : bool, default=False
            Replace an existing file.
        """
        write_whole(path, self.to_json(), force)

    def __repr__(self) -> str:
        genes, required = counted(len(self.signature), "signature gene"), len(self.required_genes_)
        return f"Model(outcome={self.readout.kind!r}, {genes}, {required:,} required)"


def load_model(path: str | Path) -> Model:
    """Read a saved model. The file is data, and none of it is run.

    Parameters
    ----------
    path : str or path
        A model.json, or a folder of results that holds one.

    Returns
    -------
    Model
        Ready to predict.

    Examples
    --------
    >>> import tempfile
    >>> from genejury import SignatureClassifier, load_demo, save_model
    >>> cohort = load_demo()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(SignatureClassifier().fit(cohort.X, cohort.y), f"{folder}/model.json")
    ...     load_model(folder).positive
    'AML'
    """
    inside = as_path(path) / "model.json"
    return Model(**read_document(inside if os.path.isfile(inside) else path))


def cohort_for(model: Model, X: Any) -> Cohort:
    """`X` as samples x genes, under the names that the model has for them."""
    return as_model_genes(model, _new_samples(model, X))


def _new_samples(model: Model, X: Any) -> Cohort:
    has_names = isinstance(X, str | os.PathLike | Cohort | pd.Series) or hasattr(X, "columns")
    if model.columns is None and not has_names:
        raise InputError(
            "The model finds its genes by name, and an array has no names. Pass a data frame "
            "with a column for each gene, or a Series for one sample."
        )
    return as_cohort(X, known_names(model))

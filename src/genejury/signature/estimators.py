"""The recommended recipe."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from inspect import cleandoc
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, check_integer, listed, option
from genejury.estimators.base import BatchModel
from genejury.estimators.fold import PreparedFold
from genejury.estimators.interfaces import BatchClassifier, BatchRegressor, BatchSurvival
from genejury.learners.learner import null_member
from genejury.model.ensemble import Ensemble, Member
from genejury.options import SIZE_WORDS
from genejury.preprocess.learn import Preparer
from genejury.rankers.ranking import Ranking, ranks_of
from genejury.resampling.draws import RandomState
from genejury.resampling.matrix import GeneNames
from genejury.resampling.resamples import Resamples
from genejury.signature.fitting import Fit, fit_signatures, score_uncalibrated
from genejury.signature.picking import Recipe
from genejury.signature.portable import portable_recipe
from genejury.signature.procedure import Procedure, Size, procedure_for
from genejury.signature.regression import CoxRegression, Regression
from genejury.signature.weighing import Discriminant, Weighing

_PARAMETERS_AND_ATTRIBUTES = """
    Parameters
    ----------
    max_genes : int, "auto" or "all", default=None
        The most genes to use; by default 25, or with classes 5 for each if that is more. Genes
        that add next to nothing are left out. "auto" keeps the fewest that predict about as well,
        up to that default. "all" weighs every gene that varies, for the best prediction.
    normalise : {"auto", "quotient", "total", "median", "none"}, default="auto"
        How each sample's size factor is found.
    impute : {"auto", "mean", "low"}, default="auto"
        How missing values are filled. "low" takes them to be below detection.
    kind : {"counts", "intensities", "logs", "ct"}, default=None
        What the values are; by default this is judged from the training samples.
    force_genes : list of str or int, default=None
        Names or column numbers of genes to keep. They count toward `max_genes`.
    panel : bool, default=False
        Normalise on up to 5 reference genes, so that the model reads no others. They count toward
        `max_genes`.
    exact_size : bool, default=False
        Use all of `max_genes`, as far as that many genes vary.
    random_state : int, default=None
        Draws the inner folds. It moves the calibration, never the genes.
    n_jobs : int, default=None
        The most threads to use; by default all cores.
    portable : bool, default=False
        Make a model that scores one sample from any platform, unit or log base. With several
        cohorts, give each sample's cohort as its `batch`. `predict` then calls classes at their
        training shares, not at 0.5. It takes neither `normalise` nor `panel`.

    Attributes
    ----------
    genes_ : ndarray
        The names of the genes that the model weighs, in the order of the columns.
    required_genes_ : ndarray
        The names of all the genes that it reads, normalisation included.
"""


class Signature(TransformerMixin, BatchModel):
    """The recipe for any outcome. A subclass says how the picked genes are weighed."""

    _weighing: ClassVar[Weighing]
    _recipe: ClassVar[Recipe] = Recipe()
    __metadata_request__transform: ClassVar = {"batch": True}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            shared = cleandoc(_PARAMETERS_AND_ATTRIBUTES)
            cls.__doc__ = cleandoc(cls.__doc__).replace("{parameters_and_attributes}", shared)

    def __init__(
        self,
        max_genes: int | str | None = None,
        normalise: str = "auto",
        impute: str = "auto",
        kind: str | None = None,
        force_genes: Any = None,
        panel: bool = False,
        exact_size: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        portable: bool = False,
    ) -> None:
        self.max_genes = max_genes
        self.normalise = normalise
        self.impute = impute
        self.kind = kind
        self.force_genes = force_genes
        self.panel = panel
        self.exact_size = exact_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.portable = portable

    def preparer(self) -> Preparer:
        # Not standardised, since how much a gene varies is part of the evidence for it.
        references = self._n_references() or None
        return Preparer(
            self.kind,
            self.normalise,
            self.impute,
            references=references,
            standardise=False,
            portable=self.portable,
        )

    def transform(self, X: Any, batch: Any = None) -> Floats:
        """Keep the signature's genes, as the model reads them: normalised, logged and filled.

        Parameters
        ----------
        X : array-like of shape (samples, genes)
            With the columns that `fit` saw.
        batch : array-like, default=None
            Each sample's batch. A sample of an unnamed or unseen batch is left uncorrected.

        Returns
        -------
        ndarray of shape (samples, signature genes)
            In the order of `genes_`.
        """
        values, predictor = self._new_values(X), self.predictor_
        codes = self._batch_codes(X, values, batch)
        return predictor.prepare(values[:, predictor.required], codes)[:, predictor.ensemble.genes]

    def fit_transform(self, X: Any, y: Any, groups: Any = None, batch: Any = None) -> Floats:
        """Fit, and give the signature's genes for the same samples.

        Parameters
        ----------
        X, y : array-like
            The samples and their outcome.
        groups, batch : array-like, default=None
            As for `fit`.

        Returns
        -------
        ndarray of shape (samples, signature genes)
            As `transform` gives it. Only metadata routing passes `batch` on to that in a
            pipeline, so only then are the values corrected for batch.
        """
        routed = batch if get_config()["enable_metadata_routing"] else None
        return self.fit(X, y, groups, batch).transform(X, routed)

    def get_feature_names_out(self, input_features: Any = None) -> Labels:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of all columns, if `fit` saw none.

        Returns
        -------
        ndarray of str
            The signature's genes.
        """
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return names[self.get_support()]

    def _stated_size(self) -> int | None:
        """`max_genes`, if it is a number."""
        size = self.max_genes
        if not isinstance(size, str) or size not in SIZE_WORDS:
            name = "max_genes, unless it is 'auto' or 'all',"
            return None if size is None else check_integer(name, size, 1)
        if self.exact_size:
            raise InputError(
                f"exact_size needs a number of genes, not max_genes={size!r}. Leave one out."
            )
        if size == "all" and self.panel:
            raise InputError(
                f"A panel is a short list of genes, and {option('max_genes', size)} makes none. "
                f"Leave out {option('panel')}, or use {option('max_genes', 'auto')}."
            )
        return None

    def _n_references(self) -> int:
        """A fifth of a panel, from 1 to 5 genes."""
        most = self._stated_size() or 25
        if not self.panel or self.normalise == "none":
            return 0
        if most < 2:
            raise InputError(
                "A panel needs a reference gene beside its signature. Allow at least 2 genes."
            )
        return int(np.clip(most // 5, 1, 5))

    def _procedure(self, resamples: Resamples) -> Procedure:
        """For the rows of the first resample."""
        budget = self._stated_size() or resamples.outcome.default_budget()
        references = self._n_references()
        forced = _forced_columns(self.force_genes, resamples.matrix.genes)
        word = self.max_genes if self.max_genes in SIZE_WORDS else None
        budget += len(forced) * (word is not None)
        if len(forced) > budget - references:
            taken = f", {references} of them the panel's reference genes" if references else ""
            raise InputError(
                f"{len(forced)} genes are forced into a signature of at most {budget}"
                f"{taken}. Force fewer genes, or allow more."
            )
        size = Size(budget - references, word, forced)
        return procedure_for(resamples, self._own_recipe(), self._weighing, size, self.portable)

    def _own_recipe(self) -> Recipe:
        recipe = replace(self._recipe, negligible=0.0) if self.exact_size else self._recipe
        # For any outcome, the picks of these sizes stand for the few real genes.
        if self.max_genes in SIZE_WORDS:
            recipe = replace(recipe, real_genes=Recipe.real_genes)
        return portable_recipe(recipe) if self.portable else recipe

    def fit_resamples(self, resamples: Resamples, ranking: Ranking, seed: int) -> list[Ensemble]:
        alike = defaultdict(list)
        for index, (rows, labels) in enumerate(zip(resamples.rows, resamples.labels, strict=True)):
            alike[rows.tobytes(), np.unique(labels[rows]).tobytes()].append(index)
        members: dict[int, Member] = {}
        for indices in alike.values():
            members.update(
                zip(indices, self._fit_alike(resamples.take(indices), seed), strict=True)
            )
        return [
            Ensemble.equal([members[i]], resamples.outcome.n_outputs) for i in range(len(resamples))
        ]

    def _fit_alike(self, resamples: Resamples, seed: int) -> list[Member]:
        """For resamples that share their rows and the classes among them."""
        outcome, labels = resamples.outcome, resamples.labels[0, resamples.rows[0]]
        if not np.ptp(labels):
            return [null_member(outcome, labels)] * len(resamples)
        known = outcome.null_scores(labels)[0]
        return [Member(fit.genes, known, fit.rule) for fit in self._fits(resamples, seed)]

    def _fits(self, resamples: Resamples, seed: int) -> list[Fit]:
        rows = resamples.rows[0]
        # A bag may lack a class, and its model then has no output for it.
        present = np.unique(resamples.labels[0, rows])
        outcome = replace(resamples.outcome, levels=resamples.outcome.levels[present])
        labels = np.searchsorted(present, resamples.labels[:, rows])
        return fit_signatures(replace(self._procedure(resamples), outcome=outcome), labels, seed)

    def permuted_outputs(
        self, training: PreparedFold, labels: Ints, test: Ints, seed: int
    ) -> Floats:
        procedure = self._procedure(training.resamples)
        return score_uncalibrated(procedure, labels[:, training.rows], training.prepared(test))

    def gene_ranks(self, resamples: Resamples, fitted: Ensemble, seed: int) -> Floats:
        """The signature in order of picking, then the other genes by their score."""
        labels, genes = resamples.labels[:1, resamples.rows[0]], fitted.members[0].genes
        counted = np.ones(labels.shape, dtype=bool)
        contrasts = resamples.outcome.contrasts(labels, counted)
        score = self._procedure(resamples).picker.scores(contrasts, counted)[0].max(axis=0)
        score[genes] = score.max() + np.arange(len(genes), 0, -1)
        return ranks_of(score, score)


class SignatureClassifier(Signature, BatchClassifier):
    """A small, stable linear signature with calibrated probabilities, from raw or logged values.

    It prepares the data, ranks genes with shared factors damped, picks the best that do not
    repeat each other, and weighs them by a discriminant that trusts each gene as far as its
    evidence goes. Inner folds repeat the picking and weighing to calibrate the probabilities.
    With `transform`, it can also be the selection step of a pipeline.

    {parameters_and_attributes}
    classes_ : ndarray
        The sorted classes.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(60, 1000)), np.arange(60) % 2
    >>> X[:, :2] += 4 * y[:, None]
    >>> SignatureClassifier(max_genes=2).fit(X, y).genes_.tolist()
    ['x0', 'x1']
    """

    _weighing = Discriminant()


class _ScoreSignature(Signature):
    """The recipe for an outcome that is predicted by one score."""

    # Such outcomes often follow a shared factor, or many genes a little; see docs/recipe.md.
    _recipe = Recipe(damping=16.0, relative_spread=0.25, redundancy=0.2, real_genes=100.0)

    def inner_outputs(self, training: PreparedFold, seed: int) -> Floats:
        """The recipe's own inner folds serve, so none are nested inside them."""
        return self._fits(training.resamples, seed)[0].held_out


class SignatureRegressor(_ScoreSignature, BatchRegressor):
    """A small linear signature for a continuous outcome, with prediction intervals.

    It picks genes as `SignatureClassifier` does and weighs them by ridge regression. Both steps
    see only the ranks of the outcome, so neither skew nor a wild value decides the genes. Inner
    folds repeat them to scale the score to the outcome, and to measure its errors.

    {parameters_and_attributes}

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 1000))
    >>> y = X[:, 0] - X[:, 1] + rng.normal(0, 0.5, 100)
    >>> SignatureRegressor(max_genes=2).fit(X, y).genes_.tolist()
    ['x0', 'x1']
    """

    _weighing = Regression()
    _recipe = replace(_ScoreSignature._recipe, relative_spread=0.5, real_genes=30.0)


class SignatureSurvival(_ScoreSignature, BatchSurvival):
    """A small linear signature for the time to an event, with survival curves.

    It picks genes as `SignatureClassifier` does and weighs them by ridge Cox regression. Inner
    folds repeat both steps to calibrate the risk and the baseline hazard. `y` is a structured array
    of (event, time), as in scikit-survival, or a data frame with the columns event and time.

    {parameters_and_attributes}

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 1000))
    >>> time = rng.exponential(np.exp(2 * X[:, 0] - 2 * X[:, 1]))
    >>> y = pd.DataFrame({"event": time < 5, "time": time.clip(max=5)})
    >>> SignatureSurvival(max_genes=2).fit(X, y).genes_.tolist()
    ['x0', 'x1']
    """

    _weighing = CoxRegression()


SIGNATURES: dict[str | None, type[Signature]] = {
    own.outcome_kind: own for own in (SignatureClassifier, SignatureRegressor, SignatureSurvival)
}


def _forced_columns(wanted: Any, genes: GeneNames) -> Ints:
    """The columns of a gene, or of several, given by name or number."""
    if wanted is None:
        return np.empty(0, np.intp)
    wanted = (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )
    names = [gene for gene in wanted if isinstance(gene, str)]
    columns = [
        check_integer("The column number of a forced gene", gene, 0, genes.count - 1)
        for gene in wanted
        if not isinstance(gene, str)
    ]
    if names and genes.names is None:
        raise InputError(
            f"Genes are forced by name ({listed(names)}), but X has no column names. "
            "Pass a data frame, or give column numbers."
        )
    if genes.names is not None and names:
        found = pd.Index(genes.names).get_indexer(names)
        if (found < 0).any():
            raise InputError(
                f"The data has no gene named {listed(np.array(names)[found < 0])}, so it cannot "
                "be forced into the signature. Spell each name as the matrix does."
            )
        columns += found.tolist()
    return np.unique(np.array(columns, np.intp))

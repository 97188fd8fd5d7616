"""How a fitted model predicts and scores, for each kind of outcome."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from genejury import checks
from genejury.arrays import Floats, Labels
from genejury.errors import InputError, listed
from genejury.estimators.base import BatchModel


class BatchClassifier(ClassifierMixin, BatchModel):
    """scikit-learn's interface to a model of classes."""

    outcome_kind = "classes"
    __metadata_request__predict_proba: ClassVar = {"batch": True}

    @property
    def classes_(self) -> Labels:
        return self.outcome_.levels

    def predict_proba(self, X: Any, batch: Any = None) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array-like of shape (samples, genes)
            With the columns that `fit` saw.
        batch : array-like, default=None
            Each sample's batch. A sample of an unnamed or unseen batch is left uncorrected.

        Returns
        -------
        ndarray of shape (samples, classes)
            In the order of `classes_`.
        """
        return self._outputs(X, batch)

    def predict(self, X: Any, batch: Any = None) -> Labels:
        """Call each sample.

        Parameters
        ----------
        X : array-like of shape (samples, genes)
            With the columns that `fit` saw.
        batch : array-like, default=None
            Each sample's batch. A sample of an unnamed or unseen batch is left uncorrected.

        Returns
        -------
        ndarray of shape (samples,)
            The most probable class.
        """
        most_probable = self.predict_proba(X, batch).argmax(axis=1)
        return self.classes_[most_probable]

    def score(self, X: Any, y: Any, sample_weight: Any = None, batch: Any = None) -> float:
        """Measure the accuracy.

        Parameters
        ----------
        X, y : array-like
            The samples and their true classes.
        sample_weight, batch : array-like, default=None
            Each sample's weight, and its batch.

        Returns
        -------
        float
            The share of samples that are called right.
        """
        predicted = self.predict(X, batch)
        labels = checks.as_column(y, X if hasattr(X, "columns") else predicted, "y")
        if not np.isin(checks.encode(labels, "The label y")[0], self.classes_).any():
            raise InputError(
                f"y holds none of the model's classes, {listed(self.classes_)}. "
                "Write the labels as they were written for fit."
            )
        return float(np.average(predicted == labels, weights=sample_weight))


class BatchRegressor(RegressorMixin, BatchModel):
    """scikit-learn's interface to a model of a continuous outcome."""

    outcome_kind = "continuous"

    def predict(self, X: Any, batch: Any = None) -> Floats:
        """Predict each sample's outcome.

        Parameters
        ----------
        X : array-like of shape (samples, genes)
            With the columns that `fit` saw.
        batch : array-like, default=None
            Each sample's batch. A sample of an unnamed or unseen batch is left uncorrected.

        Returns
        -------
        ndarray of shape (samples,)
            In the outcome's own units.
        """
        return self._outputs(X, batch)[:, 0]


class BatchSurvival(BatchModel):
    """scikit-survival's interface to a model of survival."""

    outcome_kind = "survival"

    def predict(self, X: Any, batch: Any = None) -> Floats:
        """Predict each sample's risk.

        Parameters
        ----------
        X : array-like of shape (samples, genes)
            With the columns that `fit` saw.
        batch : array-like, default=None
            Each sample's batch. A sample of an unnamed or unseen batch is left uncorrected.

        Returns
        -------
        ndarray of shape (samples,)
            The log hazard ratio against the average training sample; higher is riskier.
        """
        return self._outputs(X, batch)[:, 0]

"""The recipe with one part taken out at a time, and its rivals, all with at most 25 genes."""

from dataclasses import replace

import numpy as np
from glmnet import LogitNet
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import genejury as gj
from genejury.estimators.interfaces import BatchClassifier
from genejury.model.ensemble import Ensemble, Member
from genejury.model.rules import Linear, softmax
from genejury.preprocess.learn import Preparer
from genejury.signature.picking import Recipe

SIZE = 25
OURS = Preparer()
AS_STORED = Preparer(kind="logs", impute="mean", clip=None)


class Glmnet(BatchClassifier):
    """Logistic glmnet, with the best penalty in 5 inner folds among those that keep 1 to 25."""

    def __init__(self, alpha, random_state=None, n_jobs=1):
        self.alpha, self.random_state, self.n_jobs = alpha, random_state, n_jobs

    def _path(self, X, y, **options):
        """Penalties, weights (penalties, classes, genes) and intercepts (penalties, classes)."""
        net = LogitNet(alpha=self.alpha, n_splits=0, standardize=False, **options).fit(X, y)
        weights, intercepts = net.coef_path_.transpose(2, 0, 1), net.intercept_path_.T
        if weights.shape[1] == 1:
            weights, intercepts = weights * [[0], [1]], intercepts * [0, 1]
        return net.lambda_path_, weights, intercepts

    def fit_resamples(self, resamples, ranking, seed):
        X, y = resamples.matrix.values.astype(float), resamples.labels[0]
        penalties, weights, intercepts = self._path(X, y, max_features=4 * SIZE)
        sizes = weights.any(axis=1).sum(axis=1)
        allowed = np.flatnonzero((sizes > 0) & (sizes <= SIZE))
        loss = np.zeros(len(allowed))
        for train, test in StratifiedKFold(min(5, np.bincount(y).min())).split(X, y):
            _, slopes, offsets = self._path(X[train], y[train], lambda_path=penalties[allowed])
            proba = softmax(X[test] @ slopes.mT + offsets[:, None])
            loss -= np.log(proba[:, np.arange(len(test)), y[test]]).sum(axis=1)
        best = allowed[loss.argmin()]
        genes = np.flatnonzero(weights[best].any(axis=0))
        rule = Linear(np.zeros(len(genes)), weights[best][:, genes], intercepts[best])
        member = Member(genes, np.arange(resamples.n_classes), rule)
        return [Ensemble.equal([member], resamples.n_classes)]


def after(preparer, base, *arguments):
    return type(base.__name__, (base,), {"preparer": lambda _: preparer})(*arguments)


def variant(**constants):
    return type("Variant", (gj.SignatureClassifier,), {"_recipe": Recipe(**constants)})()


def prepared_with(**options):
    return after(replace(gj.SignatureClassifier().preparer(), **options), gj.SignatureClassifier)


RIDGE = gj.Logistic(ridge=5.0)
JURY = gj.EnsembleSelector(("anova", "roc", "info_gain"), "geomean", size=SIZE, n_resamples=10)
BAGGED = BaggingClassifier(LogisticRegression(C=0.1), n_estimators=10)

RIVALS = {
    "recipe": gj.SignatureClassifier(),
    "elastic net, prepared": after(OURS, Glmnet, 0.5),
    "lasso, prepared": after(OURS, Glmnet, 1.0),
    "F test, prepared": after(OURS, gj.SelectClassifier, "anova", SIZE, RIDGE),
    "elastic net, as stored": after(AS_STORED, Glmnet, 0.5),
    "F test, as stored": after(AS_STORED, gj.SelectClassifier, "anova", SIZE, RIDGE),
}
ABLATIONS = {
    "recipe": gj.SignatureClassifier(),
    "no damping": variant(damping=np.inf),
    "no relative_spread": variant(relative_spread=0.0),
    "no redundancy discount": variant(redundancy=0.0),
    "every gene taken as real": variant(real_genes=1e12),
    "always 25 genes": gj.SignatureClassifier(exact_size=True),
    "no clipping": prepared_with(clip=None),
    "no normalising or log": prepared_with(kind="logs", normalise="none"),
    "panel": gj.SignatureClassifier(panel=True),
    "jury of rankers": after(OURS, gj.SelectClassifier, JURY, None, RIDGE),
    "jury, bagged model": after(OURS, gj.SelectClassifier, JURY, None, BAGGED),
}

"""What a user would run in place of each command: a short script, or WEKA's own command line.

Each reads the files that `write_files` leaves in the working folder.
"""

import sys

import joblib
import pandas as pd

from .peers import RSCRIPT, WEKA_JAR
from .python_peers import pipeline

LISTS = [f"list{number}.txt" for number in range(4)]

_READ = """import numpy as np, pandas as pd
X = pd.read_csv("matrix.csv", index_col=0).T
y = pd.read_csv("samples.csv", index_col=0).loc[X.index, "label"]
sides = [(X[y == c], X[y != c]) for c in y.unique()[: 1 if y.nunique() == 2 else None]]
"""
_SCORES = {
    "anova": "from sklearn.feature_selection import f_classif\nscore = f_classif(X, y)[0]",
    "roc": """from scipy.stats import mannwhitneyu
score = np.max([abs(mannwhitneyu(a, b)[0] / len(a) / len(b) - 0.5) for a, b in sides], axis=0)""",
    "signal_to_noise": """
ratios = [abs(a.mean() - b.mean()) / (a.std() + b.std()) for a, b in sides]
score = np.max(ratios, axis=0)""",
    "moderated_t": """from scipy.stats import ttest_ind
score = np.max([abs(ttest_ind(a, b)[0]) for a, b in sides], axis=0)""",
    "relieff": """from fast_select import ReliefF
model = ReliefF(n_neighbors=10, discrete_limit=1, backend="cpu")
score = model.fit(X.to_numpy(), pd.factorize(y)[0]).feature_importances_""",
}
_WRITE = '\npd.Series(score, X.columns).sort_values(ascending=False).to_csv("theirs.csv")'
_MRMR = """X <- as.data.frame(t(read.csv("matrix.csv", row.names = 1)))
write.csv(praznik::MRMR(X, factor(read.csv("samples.csv")$label), 200), "theirs.csv")"""
_CROSS_VALIDATE = """import joblib
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
model, folds = joblib.load("{classifier}.joblib"), RepeatedStratifiedKFold(n_splits=5, n_repeats=4)
model = BaggingClassifier(model, n_estimators=10) if {bagged} else model
print(cross_val_score(model, X.to_numpy(), y.to_numpy(str), cv=folds, n_jobs=-1).mean())"""
_PREDICT = """import joblib, pandas as pd
sample = pd.read_csv("one.csv", index_col=0).T.to_numpy()
print(joblib.load("logistic.joblib").predict_proba(sample))"""
_AGGREGATE = """lists <- lapply(Sys.glob("list*.txt"), readLines)
write.csv(RobustRankAggreg::aggregateRanks(lists, method = "{}"), "theirs.csv")"""
_WEKA_MEMBER = [
    *("weka.classifiers.meta.AttributeSelectedClassifier", "--"),
    *("-E", "weka.attributeSelection.InfoGainAttributeEval"),
    *("-S", "weka.attributeSelection.Ranker -N 25"),
    *("-W", "weka.classifiers.lazy.IBk", "--", "-K", "5", "-I"),
]


def write_files(data, folder):
    genes = data.frame.columns.rename("gene")
    samples = pd.Index([f"s{sample}" for sample in range(len(data.y))], name="sample")
    matrix, labels = pd.DataFrame(data.X.T, genes, samples), [f"c{c}" for c in data.y]
    matrix.to_csv(folder / "matrix.csv")
    matrix.iloc[:, :1].to_csv(folder / "one.csv")
    pd.DataFrame({"label": labels}, samples).to_csv(folder / "samples.csv")
    with (folder / "matrix.arff").open("w") as file:
        print("@relation study", *(f"@attribute {g} numeric" for g in genes), sep="\n", file=file)
        print(f"@attribute label {{{','.join(sorted(set(labels)))}}}\n@data", file=file)
        data.frame.assign(label=labels).to_csv(file, header=False, index=False, na_rep="?")
    for classifier in ("knn", "logistic", "svm"):
        joblib.dump(pipeline(data, classifier).fit(data.X, data.y), folder / f"{classifier}.joblib")
    for name, ranks in zip(LISTS, data.lists, strict=True):
        (folder / name).write_text("\n".join(genes[ranks.argsort()]) + "\n")


def python(script):
    return [sys.executable, "-c", script]


def scoring(ranker):
    return python(_READ + _SCORES[ranker] + _WRITE)


def mrmr():
    return [RSCRIPT, "-e", _MRMR]


def aggregating(method):
    return [RSCRIPT, "-e", _AGGREGATE.format(method)]


def cross_validating(classifier, bagged=False):
    return python(_READ + _CROSS_VALIDATE.format(classifier=classifier, bagged=bagged))


def predicting():
    return python(_PREDICT)


def _weka(name, *options):
    return ["java", "-Xmx8g", "-cp", WEKA_JAR, name, *options]


def weka_selecting(evaluator, search="Ranker"):
    package = "weka.attributeSelection"
    return _weka(f"{package}.{evaluator}", "-s", f"{package}.{search}", "-i", "matrix.arff")


def weka_ensemble(name, *options):
    """One round of five folds. WEKA also fits all samples once, which genejury's side does not."""
    own = "-t", "matrix.arff", "-x", "5", "-v", "-o", *options, "-W", *_WEKA_MEMBER
    return _weka(f"weka.classifiers.meta.{name}", *own)

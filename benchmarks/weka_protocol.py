"""The protocol of Dittman et al. (2015) with information gain, beside WEKA's AUCs on its folds.

    python benchmarks/weka_protocol.py DATA REFERENCE

DATA holds a Parquet file for each data set, and REFERENCE weka_protocol.csv and
weka_protocol_folds.json. A number after them is the seed of our draws, 0 by default.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import genejury as gj

MODELS = {
    "none": gj.SelectClassifier,
    "bagging": gj.SelectBaggingClassifier,
    "boosting": gj.SelectBoostingClassifier,
}
CLASSIFIERS = {"knn5": ("5-NN", gj.KNN()), "logistic": ("logistic", gj.Logistic(ridge=1e-8))}


def main(data, reference, seed=0):
    folds = json.loads((reference / "weka_protocol_folds.json").read_text())
    weka = pd.read_csv(reference / "weka_protocol.csv")
    for name, of_dataset in weka.groupby("dataset"):
        cohort = gj.read(data / f"{name}.parquet", label="label")
        rows = np.arange(len(cohort.X))
        cv = [(np.setdiff1d(rows, test), test) for test in folds[name]["test_rows"]]
        for (size, classifier), cells in of_dataset.groupby(["k", "classifier"]):
            title, estimator = CLASSIFIERS[classifier]
            cells = cells.set_index("approach")
            row = [name, str(size), title]
            for approach, model in MODELS.items():
                seeded = model("info_gain", int(size), estimator, random_state=seed)
                ours = gj.evaluate(seeded, cohort, cv=cv).auc
                row.append(f"{ours:.3f} / {cells.loc[approach, 'auc_mean']:.3f}")
            row.append(f"{cells.loc['boosting', 'auc_mean_soft_vote']:.3f}")
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]), *map(int, sys.argv[3:]))

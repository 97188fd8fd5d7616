"""AUC and stability of the default recipe beside its rivals, or beside itself less one part.

    pip install python-glmnet
    python benchmarks/recipe.py DATA [--ablations]

DATA holds the public data sets in papers/, more/ and formats/.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile
from recipe_rivals import ABLATIONS, RIVALS
from recipe_simulations import SCENARIOS, simulate
from scipy.io.arff import loadarff
from sklearn.model_selection import RepeatedStratifiedKFold

import genejury as gj

GUIDING = [
    *("breast", "cns", "colon", "dlbcl", "dlbcl_nih", "leukemia", "lymphoma_shipp", "prostate"),
    *("proteomics_alzheimer", "sotiriou_grade"),
]
FIXED_SEED, FRESH_SEEDS, SIMULATIONS = 0, (11, 12), 20


def parquet(data, name):
    table = ParquetFile(next(data.glob(f"*/{name}.parquet"))).read().to_pandas(ignore_metadata=True)
    return table.select_dtypes("number").to_numpy(), table["label"].to_numpy(str)


def held_out(data):
    """Sets that had no say in the recipe."""
    for name in ("lung", "srbct", "rnaseq_pickrell"):
        yield name, *parquet(data, name)
    files = data / "formats"
    X = pd.read_csv(files / "COREAD_CMS13_gex.csv", index_col=0).T
    sheet = pd.read_csv(files / "COREAD_CMS13_subtypes.csv", index_col=0)
    yield "colorectal", X, sheet.loc[X.index, "cms_label"]
    table = pd.read_excel(files / "GastricCancer_NMR.xlsx", "Data", engine="calamine")
    table = table[table["Class"] != "QC"]
    yield "gastric", table.filter(regex=r"^M\d+$"), table["Class"]
    table = pd.DataFrame(loadarff(files / "myelo_subset1.arff")[0])
    yield "myelodysplasia", table.iloc[:, :-1], table.iloc[:, -1].str.decode("ascii")


def measure(models, part, name, X, y, cv):
    for method, model in models.items():
        result = gj.evaluate(model, X, y, cv=cv)
        genes = np.mean([len(genes) for genes in result.gene_sets])
        stability = result.stability if len(result.gene_sets) > 1 else np.nan
        yield part, name, method, result.auc, stability, genes


def folds(seed):
    return RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=seed)


def run(models, data):
    for name in GUIDING:
        X, y = parquet(data, name)
        yield from measure(models, "fixed folds", name, X, y, folds(FIXED_SEED))
        for seed in FRESH_SEEDS:
            yield from measure(models, "fresh folds", name, X, y, folds(seed))
    for name, X, y in held_out(data):
        yield from measure(models, "held out", name, X, y, folds(FIXED_SEED))
    for scenario in SCENARIOS:
        for seed in range(SIMULATIONS):
            X, y, split = simulate(scenario, seed)
            yield from measure(models, "simulated", scenario.__name__, X, y, [split])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--ablations", action="store_true")
    options = parser.parse_args()
    rows = run(ABLATIONS if options.ablations else RIVALS, options.data)
    table = pd.DataFrame(rows, columns=["part", "data", "method", "auc", "stability", "genes"])
    for values, index, columns in (
        ("auc", ["part", "data"], "method"),
        (["auc", "stability", "genes"], "method", "part"),
    ):
        means = table.pivot_table(values, index, columns, sort=False)
        print(means.to_string(float_format="{:.3f}".format), end="\n\n")


if __name__ == "__main__":
    main()

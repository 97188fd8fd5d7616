"""What the defaults of `discover` give on every public data set and file, beside another version's.

    python -m benchmarks.defaults DATA results.json [--against earlier.json]

Run it once with the earlier version first on PYTHONPATH, and then with this one.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

import genejury as gj
from benchmarks.public_data import load_set, set_paths

# The real files with classes that are large enough for three folds, and how to read each.
FILES = {
    "GSE14520-GPL571_series_matrix.txt.gz": {
        "label": "Tissue",
        "classes": "Liver Tumor Tissue,Liver Non-Tumor Tissue",
    },
    "all_aml_test.gct": {"samples": "all_aml_test.cls"},
    "p100_mcf7.gct": {"label": "pert_type"},
    "myelo_subset1.arff": {},
    "featurecounts.txt": {"label_pattern": "(mutant|wildtype)"},
    "SRP029880.raw_counts.tsv": {"samples": "SRP029880.colData.tsv", "label": "group"},
    "COREAD_CMS13_gex.csv": {"samples": "COREAD_CMS13_subtypes.csv", "label": "cms_label"},
    "GastricCancer_NMR.xlsx": {"label": "Class", "classes": "GC,BN,HE"},
    "proteinGroups.txt": {"label_pattern": "(AC|UT)"},
    "pbmc68k_reduced.h5ad": {"label": "bulk_labels"},
    "colon.mat": {},
    "DLBCL-Stanford.data": {},
}


def studies(data):
    for name, _ in set_paths(data):
        yield name, load_set(data, name)
    for name, options in FILES.items():
        sheet = {"samples": data / "formats" / options["samples"]} if "samples" in options else {}
        cohort = gj.read(data / "formats" / name, **options | sheet)
        yield name, (cohort, cohort.y)


def measure(X, y):
    found = gj.discover(X, y, folds=min(5, int(pd.Series(y).value_counts().min())))
    summary = found.summary()
    steps = [
        f"{role}: {column}" for role, column in summary.get("undeclared", {}).items() if column
    ]
    steps += [step for step in ("thinned_to", "censored") if (summary.get("depth") or {}).get(step)]
    return {
        "verdict": found.verdict,
        "p": found.permutation_p,
        "auc": found.auc,
        "q_hits": int((found.ranking["q_value"] <= 0.05).sum()),
        "normalise": found.preparation.normalise,
        "steps": ", ".join(steps),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    results = {name: measure(*study) for name, study in studies(options.data)}
    options.results.write_text(json.dumps(results))
    table = pd.DataFrame(results).T.infer_objects()
    if options.against:
        earlier = pd.DataFrame(json.loads(options.against.read_text())).T.infer_objects()
        table = table.join(earlier.drop(columns="steps").add_suffix("_before"))
        print(f"Mean AUC {table['auc'].mean():.4f}, before {table['auc_before'].mean():.4f}")
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()

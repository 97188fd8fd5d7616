"""Whether two versions of genejury write the same numbers, through the command.

    python -m benchmarks.same_results DATA FOLDER [--against EARLIER_FOLDER]

Run it once with the earlier version first on PYTHONPATH, and then with this one. Every table and
JSON file is compared. Sentences may be reworded, so of those only the numbers are compared.
"""

import argparse
import contextlib
import json
import math
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.public_data import load_set
from genejury.cli.app import app

QUICK = "--repeats 2 --permutations 39"
GRID = "--rankers anova,info_gain --sizes 5,25 --classifiers knn,logistic --repeats 1"
COLON = "{work}/colon.parquet --samples {work}/sheet.csv --label status"
RUNS = {
    "colon": "discover {data}/papers/colon.parquet --label label",
    "cns": "discover {data}/papers/cns.parquet --label label",
    "split": f"discover {{data}}/papers/leukemia.parquet --label label --split split {QUICK}",
    "four_classes": f"discover {{data}}/more/srbct.parquet --label label {QUICK}",
    "gaps": f"discover {{data}}/papers/dlbcl.parquet --label label --panel {QUICK}",
    "limit": f"discover {{data}}/more/proteomics_alzheimer.parquet --label label {QUICK}",
    "counts": f"discover {{data}}/classes/cervical_witten.parquet --label label {QUICK}",
    "undeclared": f"discover {COLON} {QUICK}",
    "design": f"discover {COLON} --group patient --batch plate --covariates age "
    f"--sensitivity 0.9 --signature g1,g2,g248 {QUICK}",
    "confounded": f"discover {COLON} --group none --batch lab {QUICK}",
    "listed": f"discover {COLON} --features {{work}}/genes.txt --force-genes g7 {QUICK}",
    "bagging": f"discover {COLON} --method select-bagging --max-genes 10 {QUICK}",
    "boosting": f"discover {COLON} --method select-boosting --repeats 1 --permutations 0",
    "ensemble": f"discover {COLON} --method ensemble --repeats 1 --permutations 0",
    "compare": f"compare {{data}}/papers/colon.parquet --label label {GRID}",
    "compare_design": f"compare {COLON} --batch plate --prepare --metric mcc {GRID}",
    "predict": "predict {work}/four_classes {data}/more/srbct.parquet --label label",
    "predict_design": f"predict {{work}}/design {COLON} --group patient --batch plate",
    "predict_bagging": "predict {work}/bagging {work}/colon.parquet",
}
NOT_RESULTS = {"provenance", "version", "settings", "checksum"}
ROUNDING = 1e-9
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def write_design(data, work):
    """Colon with made-up patients, plates, a confounded laboratory and ages."""
    X, y = load_set(data, "colon")
    rng, names = np.random.default_rng(0), pd.Index([f"s{n}" for n in range(len(y))], name="id")
    genes = [f"g{n}" for n in range(X.shape[1])]
    pd.DataFrame(X, names, genes).reset_index().to_parquet(work / "colon.parquet")
    patient = np.arange(len(y)) // 2
    sheet = {"status": y, "patient": [f"p{n}" for n in patient], "plate": patient % 3}
    sheet |= {"lab": np.where(y == y[0], "x1", "x2"), "age": rng.integers(40, 80, len(y))}
    sheet = pd.DataFrame(sheet, names)
    sheet.to_csv(work / "confounded.csv")
    sheet.drop(columns="lab").to_csv(work / "sheet.csv")
    (work / "genes.txt").write_text("\n".join(genes[:600]))


def run_all(data, work):
    work.mkdir(parents=True)
    write_design(data, work)
    for name, command in RUNS.items():
        command = command.replace("sheet.csv", f"{name}.csv") if name == "confounded" else command
        output = work / name / "predictions.csv" if name.startswith("predict") else work / name
        output.parent.mkdir(exist_ok=True)
        arguments = [word.format(data=data, work=work) for word in command.split()]
        with open(work / f"{name}.txt", "w") as screen, contextlib.redirect_stdout(screen):
            app([*arguments, "-o", str(output)], standalone_mode=False)


def leaves(content, place=""):
    if isinstance(content, dict):
        for key in content.keys() - NOT_RESULTS:
            yield from leaves(content[key], f"{place}/{key}")
    elif isinstance(content, list):
        for number, part in enumerate(content):
            yield from leaves(part, f"{place}/{number}")
    elif isinstance(content, str) and " " in content:
        yield place, sorted(NUMBER.findall(content))
    else:
        yield place, None if content != content else content


def values_in(path):
    if not path.exists():
        return {}
    if path.suffix == ".json":
        return dict(leaves(json.loads(path.read_text())))
    return dict(leaves(pd.read_csv(path).to_dict("list")))


def differs(old, new):
    if isinstance(old, float) and isinstance(new, float):
        return not math.isclose(old, new, rel_tol=ROUNDING, abs_tol=ROUNDING / 1000)
    return old != new


def compare(earlier, work):
    """Prints each file's first differences. New keys and columns are no difference."""
    files = [path for path in sorted(earlier.glob("*/[!.]*")) if path.suffix in (".json", ".csv")]
    n_values = n_changed = 0
    for path in files:
        old, new = values_in(path), values_in(work / path.relative_to(earlier))
        changed = [place for place in old if differs(old[place], new.get(place, "absent"))]
        n_values, n_changed = n_values + len(old), n_changed + len(changed)
        for place in sorted(changed)[:3]:
            print(path.relative_to(earlier), place, old[place], "->", new.get(place, "absent"))
    print(f"{len(RUNS)} runs, {len(files)} files, {n_values:,} values.")
    print(f"{n_changed:,} differ by more than rounding.")
    return n_changed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    run_all(options.data, options.folder)
    if options.against and compare(options.against, options.folder):
        sys.exit(1)


if __name__ == "__main__":
    main()

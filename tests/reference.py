"""Data sets and outside reference values. A test skips where ../shared is absent."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import load_digits, load_wine

SHARED = Path(__file__).resolve().parents[2] / "shared"
FIXTURES = Path(__file__).parent / "fixtures"


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of the repository")
    return path


def reference_file(name):
    """A copy kept with the tests if there is one, else the one in ../shared/reference."""
    kept = FIXTURES / "reference" / name
    return kept if kept.exists() else shared(f"reference/{name}")


def reference_json(name):
    return json.loads(reference_file(name).read_text())


def reference_table(name):
    return pd.read_csv(reference_file(name), float_precision="round_trip")


@cache
def study_table(name):
    folder = "papers" if (SHARED / f"data/papers/{name}.parquet").exists() else "more"
    # Arrow's usual route to pandas takes seconds over tens of thousands of columns.
    table = pq.ParquetFile(shared(f"data/{folder}/{name}.parquet")).read(use_threads=False)
    about = [column for column in table.column_names[:3] if column in ("sample", "label", "split")]
    values = np.array([column.to_numpy() for column in table.columns[len(about) :]])
    genes = pd.DataFrame(values.T, columns=table.column_names[len(about) :])
    return pd.concat([pd.DataFrame({c: table[c].to_pylist() for c in about}), genes], axis=1)


def dataset(name):
    """The float64 matrix and the labels that the reference values call `name`."""
    if name == "wine":
        return load_wine(return_X_y=True)
    if name == "digits300":
        X, y = load_digits(return_X_y=True)
        return X[:300], y[:300]
    table = reference_table("edge_table.csv") if name.startswith("edge") else study_table(name)
    genes = table.drop(columns=["sample", "label", "label3", "split"], errors="ignore")
    return genes.to_numpy(float), table["label3" if name == "edge3" else "label"].to_numpy(str)

"""Keep TCGA's normal tissue from being given the outcome of that patient's cancer."""

from collections.abc import Sequence

import pandas as pd

from genejury.errors import option
from genejury.io.matrix import Matrix
from genejury.io.samples.design import Role, role_values

# The patient, then the type of sample: 01 to 09 are tumours, and 10 to 19 normal tissue.
_BARCODE = r"(?i)^TCGA[-._](?P<site>\w\w)[-._](?P<patient>\w{4})[-._](?P<type>[01])\d(?!\d)"


def drop_normal_tissue(matrix: Matrix, outcome: Sequence[Role], chosen_by: Sequence[str]) -> None:
    """Drop it if the outcome is the patient's, and so the same for their tumour.

    It stays if it was asked for: if a column that samples were `chosen_by` tells it from tumours.
    """
    parts = matrix.samples.index.to_series().str.extract(_BARCODE)
    normal, tumour = parts["type"] == "1", parts["type"] == "0"
    if not (normal.any() and tumour.any()):
        return
    for column in chosen_by:
        cells = role_values(matrix.samples, Role("where", column), [])
        if cells is not None and set(cells[normal]).isdisjoint(cells[tumour]):
            return
    patient = (parts["site"] + parts["patient"]).str.upper()
    found = [own for role in outcome if (own := role_values(matrix.samples, role, [])) is not None]
    table = pd.concat([patient, *found], axis=1, ignore_index=True)
    stated = (table != "").all(axis=1)
    normals, tumours = table[normal & stated], table[tumour & stated]
    pairs = normals[normals[0].isin(tumours[0])]
    if found and len(pairs) and len(pairs.merge(tumours.drop_duplicates())) == len(pairs):
        why = f"of normal tissue, by the TCGA barcode, unless asked for in {option('where')}"
        matrix.drop_samples(normal.to_numpy(), why)

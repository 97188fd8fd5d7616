"""Sum the counts of cells to one sample for each donor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Floats, Ints
from genejury.errors import InputError, counted, listed, option
from genejury.io.matrix import Matrix
from genejury.io.names import distinct
from genejury.io.samples.columns import disagreements, sample_column
from genejury.io.samples.design import Role, role_values
from genejury.io.stored import Stored
from genejury.io.tables.limits import check_matrix
from genejury.io.tables.text_frames import columns_of, text_frame


def sum_cells(matrix: Matrix, columns: Sequence[str], design: Sequence[Role]) -> str:
    """Make one sample of the cells that share a value in `columns`; return the first's title.

    The columns of the label, group and batch must have one value in each sum.
    """
    parts = [role_values(matrix.samples, Role("pseudobulk", c), matrix.notes) for c in columns]
    keys = pd.concat(parts, axis=1)
    blank = (keys == "").any(axis=1).to_numpy()
    if blank.all():
        raise InputError(f"For {option('pseudobulk')}, no cell has a value for {listed(columns)}.")
    matrix.drop_samples(blank, f"with no value for {listed(columns)}")
    owner, values = pd.MultiIndex.from_frame(keys[~blank], names=range(len(columns))).factorize()
    names = distinct(["_".join(value) for value in values])
    cells = matrix.samples.copy()
    for title, part in keys[~blank].items():
        cells[title] = part.to_numpy()
    agreed, differs = disagreements(cells.set_axis(owner))
    for role, name in ((role.name, role.column) for role in design if role.column is not None):
        title = sample_column(cells, name, option(role), for_label=role == "label").name
        if title in differs and differs[title].any():
            both = option("pseudobulk", ",".join([*columns, name]))
            raise InputError(
                f"The cells of {names[differs[title].argmax()]!r} differ in {title!r}, so their "
                f"sum would have no one value. Give {both} for a sum of each kind, "
                f"or keep one kind with {option('where')}."
            )
    stored: Any = matrix.values
    if not isinstance(stored, Stored):
        stored = Stored.of("the matrix", matrix.block())
        matrix.sample_at, matrix.gene_at = map(np.arange, stored.shape)
    matrix.values = _sums(stored, matrix.sample_at, owner, len(names))
    sizes = np.bincount(owner)
    kept = [*columns_of(agreed.loc[:, ~differs.any()]), ("n_cells", list(map(str, sizes)))]
    matrix.samples, matrix.sample_at = text_frame(kept, names), np.arange(len(names))
    matrix.kind, matrix.tabular = "counts", False
    matrix.notes.append(
        f"Summed {counted(len(owner), 'cell')} by {listed(keys.columns)} to "
        f"{counted(len(names), 'sample')}, of {sizes.min():,} to {sizes.max():,} cells each."
    )
    return str(keys.columns[0])


def _sums(stored: Stored, cells: Ints, owner: Ints, n_sums: int) -> Floats:
    from scipy import sparse

    check_matrix(stored.name, n_sums, stored.shape[1])
    sums = np.zeros((n_sums, stored.shape[1]))
    fractions = entries = 0
    for at, genes, block in stored.blocks_of(cells):
        block = block if sparse.issparse(block) else sparse.csr_array(block)
        if not (block.data >= 0).all():
            raise _not_counts(stored, "negative or missing values, as scaled data does")
        entries += int(np.count_nonzero(block.data))
        fractions += int(np.count_nonzero(block.data != np.rint(block.data)))
        present, places = np.unique(owner[at], return_inverse=True)
        adder = sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
        sums[present, genes] += (adder @ block).toarray()
    # Counts that were estimated have some fractions, from reads that several genes share.
    if 2 * fractions > entries:
        raise _not_counts(stored, "mostly fractions, as logged or normalised data does")
    return sums


def _not_counts(stored: Stored, fault: str) -> InputError:
    remedy = "Save the raw counts, and give those."
    if stored.others:
        remedy = (
            f"If one of {listed(stored.others)} holds the raw counts, name it in {option('layer')}."
        )
    return InputError(
        f"{option('pseudobulk')} sums raw counts, but {stored.name} holds {fault}. {remedy}"
    )

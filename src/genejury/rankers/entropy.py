"""n log2 n in whole numbers, so that entropies that are equal in theory are equal in fact."""

from functools import lru_cache

import numpy as np

from genejury.arrays import Ints


@lru_cache(maxsize=16)
def xlogx_table(largest: int, fraction_bits: int) -> Ints:
    """n log2 n for n up to `largest`, in units of 2 ** -`fraction_bits`.

    Only the logarithms of primes are rounded, and the rest are their sums. Any identity between
    sums of these entries therefore holds exactly.
    """
    logs = np.zeros(largest + 1, dtype=np.int64)
    for number in range(2, largest + 1):
        if logs[number] == 0:  # no smaller prime divides it
            log = round(float(np.log2(number)) * 2**fraction_bits)
            power = number
            while power <= largest:
                logs[power::power] += log
                power *= number
    return logs * np.arange(largest + 1)

"""The one level of all tests and intervals."""

from statistics import NormalDist

LEVEL = 0.05
Z = NormalDist().inv_cdf(1 - LEVEL / 2)

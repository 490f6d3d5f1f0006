"""Student's quantile. SciPy has it, but importing that would add half to the time of a small audit."""

import math
from functools import lru_cache

import numpy as np

_SERIES_FROM = 30


def student_quantile(z: float, freedom: float) -> float:
    """The value of Student's t that leaves the same tail as the normal quantile `z`."""
    if freedom < _SERIES_FROM:
        return _by_integration(z, math.floor(freedom * 10 + 1e-6) / 10)
    # The Cornish-Fisher series.
    first, second = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + (first + (second + third / freedom) / freedom) / freedom


@lru_cache(4096)
def _by_integration(z: float, freedom: float) -> float:
    """With t = √freedom / tan(angle), the angle has a density proportional to sin^(freedom - 1)."""
    edges = np.linspace(0, 1, 2001) ** 2 * math.pi / 2
    tails = np.append(0.0, np.cumsum(np.sin((edges[:-1] + edges[1:]) / 2) ** (freedom - 1) * np.diff(edges)))
    return math.sqrt(freedom) / math.tan(np.interp(math.erfc(z / math.sqrt(2)) * tails[-1], tails, edges))

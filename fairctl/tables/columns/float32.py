"""Narrow floats as the decimals that they print as, so that a float32 0.7 reaches a threshold of 0.7."""

import numpy as np
import pyarrow as pa

from fairctl.base.arrays import Floats, blocks

_POWERS = np.array([float(10**exponent) for exponent in range(23)])


def as_printed(narrow: Floats) -> Floats:
    """For each value, the float64 nearest to the shortest decimal that reads back as that value."""
    if narrow.dtype == np.float16:
        distinct, codes = np.unique(narrow, return_inverse=True)
        return np.array([float(str(value)) for value in distinct])[codes]
    wide = np.empty(len(narrow))
    for block in blocks(len(narrow), 1 << 14):
        wide[block] = _shortest(narrow[block])
    return wide


def _shortest(narrow: Floats) -> Floats:
    with np.errstate(all="ignore"):
        wide = narrow.astype(np.float64)
        size = np.abs(wide)
        # Within this range the powers of ten are exact, so one division gives the nearest float.
        usual = (size >= 1e-7) & (size < 1e6)
        places = 5 - np.floor(np.log10(np.where(usual, size, 1))).astype(np.intp)
        scale = _POWERS[places]
        # Six digits find any shorter decimal too, and nine always suffice.
        found = np.rint(wide * (scale * 1000)) / (scale * 1000)
        for factor in (100, 10, 1):
            rounded = np.rint(wide * (scale * factor)) / (scale * factor)
            found = np.where(rounded.astype(np.float32) == narrow, rounded, found)
    if (others := ~usual & (size > 0)).any():
        found[others] = np.asarray(pa.array(narrow[others]).cast(pa.string()).cast(pa.float64()))
    return found

"""The impact ratio: the lowest group's favourable rate over the highest group's, or over a chosen reference's."""

import numpy as np

from fairctl.base.arrays import Floats, Ints


def ratio_ends(rates: Floats, reference: int | None = None) -> tuple[Ints, Ints]:
    """The places of the lowest group and of the one that it is compared with. Groups lie along the last axis."""
    lowest = rates.argmin(axis=-1, keepdims=True)
    return lowest, rates.argmax(axis=-1, keepdims=True) if reference is None else np.full_like(lowest, reference)


def lowest_ratio(rates: Floats, reference: int | None = None) -> Floats:
    """NaN where everyone is favoured, or nobody in the group compared with."""
    lowest, base = (np.take_along_axis(rates, end, axis=-1)[..., 0] for end in ratio_ends(rates, reference))
    return np.divide(lowest, base, out=np.full(lowest.shape, np.nan), where=(base > 0) & (lowest < 1))

"""The scale on which each kind of score takes its points."""

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.repairs.choices import Bounds
from fairctl.stats.families import GAUSSIAN, LOGISTIC, POISSON, Family

FAMILIES: dict[Bounds, Family] = {"probability": LOGISTIC, "non-negative": POISSON, "none": GAUSSIAN}
"""Each has its canonical link, under which a fit keeps the total."""


def linked(bounds: Bounds, scores: Floats) -> Floats:
    """The scores on their link's scale. An amount of 0 lies so far down that no points lift it."""
    return FAMILIES[bounds].link(np.maximum(scores, 1e-30 * scores.max()) if bounds == "non-negative" else scores)


def shifted(bounds: Bounds, scores: Floats, points: Floats, slope: float = 1.0) -> Floats:
    """Written without the link, so that no points leave a score exactly as it was, and a score on a bound stays."""
    if bounds == "none":
        return slope * scores + points
    raised = scores**slope * POISSON.mean(points)
    return raised / (raised + (1 - scores) ** slope) if bounds == "probability" else raised

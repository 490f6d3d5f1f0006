"""The conditions that a rule may set on one feature."""

import math
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints
from fairctl.tables.columns.categories import BLANK, Categories

BINS = 16
LEVELS = 40
"""Only the commonest levels of a category can be named in a rule."""
ALL_BUT = 1.25
"""What it costs to name the level that rows lack, which is harder to read than one that they have."""
BAND = 2.0
"""What a condition with two ends costs. There are so many that one of them fits the noise more easily."""


@dataclass(frozen=True)
class Conditions:
    feature: str
    codes: Ints
    """Each row's bin."""
    holds: Bools
    """Conditions by bins."""
    texts: list[str]
    costs: Floats

    def met(self, condition: int) -> Bools:
        """By each row."""
        return self.holds[condition].take(self.codes)


def conditions(feature: str, values: Floats | Categories, sample: Ints) -> Conditions | None:
    """The bins are chosen on `sample`. None if the feature does not vary there."""
    if isinstance(values, Categories):
        codes, bins, options = _on_levels(feature, values, sample)
    else:
        codes, bins, options = _on_number(feature, values, sample)
    present = np.bincount(codes[sample], minlength=bins) > 0
    distinct: dict[bytes, tuple[str, Bools, float]] = {}
    for text, members, cost in options:
        holds = np.zeros(bins, dtype=bool)
        holds[members] = True
        if 0 < holds[present].sum() < present.sum():
            distinct.setdefault(holds[present].tobytes(), (text, holds, cost))
    if not distinct:
        return None
    texts, rows, costs = zip(*distinct.values(), strict=True)
    return Conditions(feature, codes.astype(np.uint8), np.array(rows), list(texts), np.array(costs))


_Options = tuple[Ints, int, list[tuple[str, list[int], float]]]
"""Each row's bin, how many bins there are, and each condition's text, bins and cost."""


def _on_levels(feature: str, values: Categories, sample: Ints) -> _Options:
    named = np.sort(np.argsort(-values.take(sample).counts, kind="stable")[:LEVELS])
    lookup = np.full(len(values.names), len(named), dtype=np.uint8)
    lookup[named] = np.arange(len(named))
    names, bins = [values.names[level] for level in named], range(len(named) + 1)
    equal, unequal = [], []
    for place, name in enumerate(names):
        # In quotes, "30 and over" is not taken for two conditions.
        level = f"'{name}'" if " " in name else name
        same, other = ("is blank", "is not blank") if name == BLANK else (f"= {level}", f"!= {level}")
        equal.append((f"{feature} {same}", [place], 1.0))
        unequal.append((f"{feature} {other}", [*bins[:place], *bins[place + 1 :]], ALL_BUT))
    return lookup[values.codes], len(bins), equal + unequal


def _on_number(feature: str, values: Floats, sample: Ints) -> _Options:
    seen = values[sample]
    seen = seen[~np.isnan(seen)]
    distinct = np.unique(seen)
    cuts = distinct[:-1] if len(distinct) <= BINS else _round_cuts(seen)
    blank = len(cuts) + 1
    codes = np.where(np.isnan(values), blank, np.searchsorted(cuts, values))
    shown = [f"{cut:.15g}" for cut in cuts]
    options = [(f"{feature} is blank", [blank], 1.0)]
    for place, cut in enumerate(shown):
        options.append((f"{feature} <= {cut}", [*range(place + 1)], 1.0))
        options.append((f"{feature} > {cut}", [*range(place + 1, blank)], 1.0))
    for low in range(len(cuts)):
        for high in range(low + 1, len(cuts)):
            options.append((f"{shown[low]} < {feature} <= {shown[high]}", [*range(low + 1, high + 1)], BAND))
    return codes, blank + 1, options


def _round_cuts(values: Floats) -> Floats:
    """Quantiles, each with no more digits than it needs to stay apart from its neighbours."""
    cuts = np.unique(np.quantile(values, np.arange(1, BINS) / BINS, method="lower"))
    if len(cuts) == 1:
        return np.asarray(cuts)
    steps = np.diff(cuts)
    room = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    rounded = [round(cut, -math.floor(math.log10(step / 3))) for cut, step in zip(cuts.tolist(), room, strict=True)]
    return np.unique(rounded) + 0.0

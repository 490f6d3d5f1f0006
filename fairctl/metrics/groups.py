"""Groups measured against the whole, and an attribute's distances with their chance levels."""

import math
from collections.abc import Sequence
from operator import mul

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.metrics.batch import Batch
from fairctl.metrics.chance import Chance
from fairctl.metrics.disparity import CONSTANT, TOO_FEW, Group
from fairctl.metrics.distances import DISTANCES, Subsets
from fairctl.metrics.performance import Profile, profiles
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean
from fairctl.stats.runs import Runs, end_to_end


def prepare_for_groups(wholes: Batch) -> None:
    """Compute what all groups share now, while little else is in memory and no thread has to wait for it."""
    _ = wholes.places, wholes.distributions.area, wholes.distributions.percentiles


def measure_groups(members: Sequence[Ints], wholes: Batch) -> list[tuple[int, int, Profile]]:
    """`members` holds each group's rising positions among the rows of `wholes`.

    Wherever a group has rows in a whole, this gives the group's place, the whole's, and the profile of those rows.
    """
    starts = np.array([own.searchsorted(wholes.runs.bounds) for own in members])
    lengths = starts[:, 1:] - starts[:, :-1]
    groups, owners = lengths.nonzero()
    rows, scores = end_to_end(members), wholes.distributions
    batch = Batch(wholes.rows.take(rows), Runs.of_lengths(lengths[groups, owners]))
    found = profiles(batch, scores.medians[owners], scores.deciles[owners])
    subsets = Subsets(scores, batch.distributions, owners, _places_of_values(batch, rows, wholes))
    figures = {
        "share": batch.distributions.weights / scores.weights[owners],
        "w1": subsets.w1(),
        "ks": subsets.ks(),
        "quantile_gap": subsets.quantile_gap(),
    }
    for name, values in figures.items():
        for one, value in zip(found, values.tolist(), strict=True):
            one.estimates[name] = Estimate(value=value, rows=one.mean.rows)
    return list(zip(groups.tolist(), owners.tolist(), found, strict=True))


def _places_of_values(groups: Batch, rows: Ints, wholes: Batch) -> Ints:
    """Where each distinct score of each group stands among those of the wholes, from which it took these rows."""
    if groups.places is not None:
        rows = rows[np.append(True, groups.places[1:] != groups.places[:-1])]
    return rows if wholes.places is None else wholes.places[rows]


def compare_distances(groups: Sequence[Group], overall: Mean, chance: Chance) -> dict[str, Estimate]:
    """The attribute's distances. Each group's own gain an interval and a chance level."""
    compared = sum(group.compared for group in groups)
    found = _distances(groups, overall, chance) if compared else {}
    if compared < 2 or not overall.deviation:
        return {name: undefined(TOO_FEW if compared < 2 else CONSTANT) for name in DISTANCES}
    return found


def _distances(groups: Sequence[Group], overall: Mean, chance: Chance) -> dict[str, Estimate]:
    """By the triangle inequality, a distance is within chance's level of its true value."""
    compared = [place for place, group in enumerate(groups) if group.compared]
    scales = [_scale(group.profile, overall) for group in groups]
    compared_scales = [scales[place] for place in compared]
    # A group that is more spread out than the whole is also noisier.
    wider = [max(1, group.profile.mean.deviation / (overall.deviation or 1)) for group in groups]
    found = {}
    for name in DISTANCES:
        ceiling, noises = (1.0, scales) if name == "ks" else (math.inf, list(map(mul, scales, wider)))
        draws = chance.draws(name, max(compared_scales))
        alone, together = draws.common_level(1), draws.common_level(len(compared))
        estimates = [group.profile.estimates[name] for group in groups]
        values = [estimate.value or 0.0 for estimate in estimates]
        for estimate, value, noise, scale in zip(estimates, values, noises, scales, strict=True):
            estimate.low, estimate.high = max(0.0, value - alone * noise), min(ceiling, value + alone * noise)
            estimate.chance = min(ceiling, alone * scale)
        worst = max(compared, key=values.__getitem__)
        found[name] = Estimate(
            value=values[worst],
            low=max(0.0, *(values[place] - together * noises[place] for place in compared)),
            high=min(ceiling, max(values[place] + together * noises[place] for place in compared)),
            rows=estimates[worst].rows,
            chance=min(ceiling, draws.level(compared_scales)),
            worst=groups[worst].name,
            simultaneous=True,
        )
    return found


def _scale(group: Profile, overall: Mean) -> float:
    """Chance's s, for a group that is part of the whole."""
    share, size = group.estimates["share"].value or 0.0, group.mean.size
    return math.sqrt(max((1 - 2 * share) / size + 1 / overall.size, (1 - share) ** 2 / size, 1e-24))

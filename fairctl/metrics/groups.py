"""Groups measured against the whole, and an attribute's distances with their chance levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Ints
from fairctl.metrics.batch import Batch
from fairctl.metrics.chance import Chance
from fairctl.metrics.disparity import CONSTANT, TOO_FEW, Group
from fairctl.metrics.distances import DISTANCES, Subsets
from fairctl.metrics.performance import Profile, profiles
from fairctl.metrics.scored import Scored
from fairctl.stats.distribution import PERCENTILES
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Mean
from fairctl.stats.runs import Runs, end_to_end


def measure_groups(members: Sequence[Ints], ranked: Scored) -> list[Profile]:
    """Each group's rising positions in `ranked`, whose scores rise and whose rows all have weight."""
    rows, whole = end_to_end(members), ranked.distribution
    batch = Batch(ranked.take(rows), Runs.of_lengths([len(own) for own in members]))
    found, groups = profiles(batch, whole), batch.distributions
    subsets = Subsets(whole, groups, ranked.places[rows if batch.new_values is None else rows[batch.new_values]])
    figures = {
        "share": groups.weights / whole.weight,
        "w1": subsets.w1(),
        "ks": subsets.ks(),
        "quantile_gap": np.abs(groups.interpolated_quantile(PERCENTILES) - whole.percentiles).max(axis=1),
    }
    for name, values in figures.items():
        for one, value in zip(found, values.tolist(), strict=True):
            one.estimates[name] = Estimate(value=value, rows=one.mean.rows)
    return found


def compare_distances(groups: Sequence[Group], overall: Mean, chance: Chance) -> dict[str, Estimate]:
    """The attribute's distances. Each group's own gain an interval and a chance level."""
    compared = sum(group.compared for group in groups)
    found = _distances(groups, overall, chance) if compared else {}
    if compared < 2 or not overall.deviation:
        return {name: undefined(TOO_FEW if compared < 2 else CONSTANT) for name in DISTANCES}
    return found


def _distances(groups: Sequence[Group], overall: Mean, chance: Chance) -> dict[str, Estimate]:
    """By the triangle inequality, a distance is within chance's level of its true value."""
    compared = np.array([group.compared for group in groups])
    means = [group.profile.mean for group in groups]
    shares = np.array([group.profile.estimates["share"].value for group in groups])
    sizes = np.array([mean.size for mean in means])
    scales = np.sqrt(np.maximum((1 - 2 * shares) / sizes + 1 / overall.size, (1 - shares) ** 2 / sizes).clip(1e-24))
    # A group that is more spread out than the whole is also noisier.
    wider = np.maximum(1, np.array([mean.deviation for mean in means]) / (overall.deviation or 1))
    found = {}
    for name in DISTANCES:
        noise = scales if name == "ks" else scales * wider
        draws = chance.draws(name, float(scales[compared].max()))
        alone, together = (chance.common_level(draws, count) for count in (1, int(compared.sum())))
        ceiling = 1.0 if name == "ks" else np.inf
        estimates = [group.profile.estimates[name] for group in groups]
        values = np.array([estimate.value for estimate in estimates])
        ends = np.column_stack([values - alone * noise, values + alone * noise, alone * scales]).clip(0, ceiling)
        for estimate, own in zip(estimates, ends.tolist(), strict=True):
            estimate.low, estimate.high, estimate.chance = own
        worst, margins = int(np.where(compared, values, -1).argmax()), together * noise
        found[name] = replace(
            estimates[worst],
            low=max(0.0, float((values - margins)[compared].max())),
            high=min(ceiling, float((values + margins)[compared].max())),
            chance=min(ceiling, chance.level(draws, scales[compared])),
            worst=groups[worst].name,
            simultaneous=True,
        )
    return found

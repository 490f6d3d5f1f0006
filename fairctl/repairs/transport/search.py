"""The least correction that brings every attribute's unfairness to a target."""

import math
from collections.abc import Callable, Sequence
from functools import cache

RESOLUTION = 1000
MOST_FOR_EVERY_START = 3
"""With more attributes than this, only the start that raises them all together is tried."""


def least_correction(
    attributes: int,
    excesses: Callable[[Sequence[float]], Sequence[float]],
    movement: Callable[[Sequence[float]], float],
) -> list[float]:
    """The ε per attribute, to three decimals, at which no excess over the target is above 0. All ε = 0 must do.

    Raising one ε can use up room that another needed. So all are raised together first, and also each one
    first in turn, until none can rise; of those outcomes, the one that moves the scores least wins.
    """

    @cache
    def measured(steps: tuple[int, ...]) -> Sequence[float]:
        return excesses(fractions(steps))

    def raised(steps: tuple[int, ...], which: Sequence[int]) -> tuple[int, ...]:
        def trial(step: int) -> tuple[int, ...]:
            return tuple(step if attribute in which else old for attribute, old in enumerate(steps))

        return trial(_last_within(lambda step: measured(trial(step)), steps[which[0]]))

    def fractions(steps: Sequence[int]) -> list[float]:
        return [step / RESOLUTION for step in steps]

    everyone = list(range(attributes))
    starts = [everyone, *([attribute] for attribute in everyone if 1 < attributes <= MOST_FOR_EVERY_START)]
    outcomes = []
    for first in starts:
        steps = raised((0,) * attributes, first)
        for attribute in everyone if attributes > 1 else []:
            steps = raised(steps, [attribute])
        outcomes.append(fractions(steps))
    return min(outcomes, key=movement) if len(outcomes) > 1 else outcomes[0]


def _last_within(excesses: Callable[[int], Sequence[float]], low: int) -> int:
    """A step from `low` up that meets the target, where the next does not.

    Each excess is nearly straight in ε, so the next probe is where the first of their chords crosses 0.
    """
    high, slow_probes = RESOLUTION, 0
    if max(excesses(high)) <= 0:
        return high
    while (span := high - low) > 1:
        chords = zip(excesses(low), excesses(high), strict=True)
        share = 0.5 if slow_probes > 2 else min(below / (below - above) for below, above in chords if above > 0)
        probe = min(max(low + math.floor(share * span), low + 1), high - 1)
        low, high = (probe, high) if max(excesses(probe)) <= 0 else (low, probe)
        slow_probes = slow_probes + 1 if high - low > (span + 1) // 2 else 0
    return low

"""The least correction that brings every attribute's unfairness to a target."""

from collections.abc import Callable, Sequence

RESOLUTION = 1000


def least_correction(
    attributes: int, meets_target: Callable[[Sequence[float]], bool], movement: Callable[[Sequence[float]], float]
) -> list[float]:
    """The ε per attribute, to three decimals. Full correction, all ε = 0, must meet the target.

    Raising one ε can use up room that another needed. So all are raised together first, and also each one
    first in turn, until none can rise; of those outcomes, the one that moves the scores least wins.
    """

    def raised(steps: list[int], which: Sequence[int]) -> list[int]:
        def trial(step: int) -> list[int]:
            return [step if attribute in which else old for attribute, old in enumerate(steps)]

        low, high = steps[which[0]], RESOLUTION + 1
        probe = RESOLUTION
        while high - low > 1:
            low, high = (probe, high) if meets_target(fractions(trial(probe))) else (low, probe)
            probe = (low + high) // 2
        return trial(low)

    def fractions(steps: list[int]) -> list[float]:
        return [step / RESOLUTION for step in steps]

    everyone = list(range(attributes))
    starts = [everyone, *([attribute] for attribute in everyone)] if attributes > 1 else [everyone]
    outcomes = []
    for first in starts:
        steps = raised([0] * attributes, first)
        for attribute in everyone if attributes > 1 else []:
            steps = raised(steps, [attribute])
        outcomes.append(fractions(steps))
    return min(outcomes, key=movement)

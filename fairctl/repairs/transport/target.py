"""--target-unfairness: the ε at which an audit of the calibration rows finds each `w1` at the target or below."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, rows_by_code
from fairctl.base.errors import quoted, require
from fairctl.metrics.distances import largest_w1
from fairctl.repairs.bounds import ceiling_of
from fairctl.repairs.cap import fit_cap
from fairctl.repairs.transport.fitter import Fitter
from fairctl.repairs.transport.search import least_correction
from fairctl.stats.membership import Membership


def epsilons_for_target(fitter: Fitter, target: float, names: list[str], max_change: float | None) -> list[float]:
    """With strata, the target holds inside each of those that can be repaired."""
    levels = list(zip(fitter.levels, fitter.known, strict=True))
    parts = [
        (rows, [Membership.of_codes(codes[rows], known, pick(fitter.weights, rows)) for codes, known in levels])
        for rows in _repaired_strata(fitter)
    ]

    def fair(epsilons: Sequence[float]) -> Floats:
        values = fitter.fair_scores(epsilons)
        if max_change is None:
            return values
        ceiling, strata = ceiling_of(fitter.bounds), fitter.strata
        cap = fit_cap(
            max_change,
            fitter.scores,
            values,
            fitter.weights,
            ceiling=ceiling,
            strata=strata,
            keep_total=not fitter.level_up,
        )
        return cap(fitter.scores, values, strata)

    def unfairness(epsilons: Sequence[float]) -> Floats:
        scores = fair(epsilons)
        return np.max([largest_w1(scores[rows], pick(fitter.weights, rows), groups) for rows, groups in parts], axis=0)

    def movement(epsilons: Sequence[float]) -> float:
        return float(np.average((fair(epsilons) - fitter.scores) ** 2, weights=fitter.weights))

    least, name = max(zip(unfairness([0.0] * len(names)), names, strict=True))
    floor = "Tied scores and small cells" if max_change is None else "--max-change, tied scores and small cells"
    require(
        least <= target,
        f"--target-unfairness {target:g} cannot be met: full correction leaves w1 at {least:.3g} for {quoted(name)}. "
        f"{floor} set that floor. Raise the target, or try --ties split.",
    )
    return least_correction(len(names), lambda epsilons: (unfairness(epsilons) - target).tolist(), movement)


def _repaired_strata(fitter: Fitter) -> list[Ints | slice]:
    if fitter.strata is None:
        return [slice(None)]
    stages = fitter.chain([0.0] * len(fitter.levels)).stages
    mapped = {cell.stratum for stage in stages for cell in stage.cells if len(cell.scores)}
    members = rows_by_code(fitter.strata, int(fitter.strata.max()) + 1)
    return [members[stratum] for stratum in sorted(mapped)]

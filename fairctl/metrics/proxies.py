"""Proxies: how well the features give a sensitive attribute away."""

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, sample_rows
from fairctl.metrics.performance import auc_of
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import auc_bounds

MOST_ROWS = 20_000
MOST_GROUPS = 8
STRONGEST = 5
PRIOR_ROWS = 5


def proxies(
    matrix: Floats, spans: dict[str, slice], known: Ints, codes: Ints, seed: int, *, coded: int = 0
) -> tuple[Estimate, dict[str, Estimate]]:
    """The AUC of all features together, and of the strongest single ones, over the rows in `known`.

    A linear discriminant for each of the largest groups against the rest is fitted on half of the rows and
    scored on the other half. The groups' AUCs are averaged by their size. The last `coded` columns hold a category's
    codes, and enter as each level's mix of groups among the rows that are not scored.
    """
    rng = np.random.default_rng(seed)
    rows = rng.permutation(known[sample_rows(len(known), MOST_ROWS, rng)])
    fitting, scoring = rows[::2], rows[1::2]
    count = int(codes.max()) + 1
    sizes = np.minimum(*(np.bincount(codes[half], minlength=count) for half in (fitting, scoring)))
    groups = [group for group in np.argsort(-sizes, kind="stable")[:MOST_GROUPS] if sizes[group] >= 2]
    if len(groups) < 2 or not spans:
        return undefined("fewer than two groups have enough rows"), {}
    width = matrix.shape[1] - coded
    parts, columns = [matrix[rows, :width]], {}
    for name, span in spans.items():
        columns[name] = np.arange(span.start, span.stop)
        if span.start >= width:
            columns[name] = sum(part.shape[1] for part in parts) + np.arange(len(groups))
            learning = np.zeros(len(matrix), dtype=bool)
            learning[known], learning[scoring] = True, False
            levels = matrix[:, span.start].astype(np.intp)
            parts.append(np.column_stack([_leaning(levels, codes == group, learning, rows) for group in groups]))
    inputs, held = np.hstack([part[::2] for part in parts]), np.hstack([part[1::2] for part in parts])
    inputs -= inputs.mean(axis=0)
    gram, moments = inputs.T @ inputs, inputs.T @ (codes[fitting, None] == groups)
    members = codes[scoring, None] == groups

    def strength(span: Ints) -> Estimate:
        own = gram[np.ix_(span, span)]
        coefficients = np.linalg.solve(own + np.diag(1e-3 * np.diag(own) + 1e-9), moments[span])
        # Rounding keeps equal rows tied, whatever order the product sums them in.
        scores = np.round(held[:, span] @ coefficients, 10)
        areas = [auc_of(score, member) for score, member in zip(scores.T, members.T, strict=True)]
        bounds = [
            auc_bounds(area, size, len(held) - size)
            for area, size in zip(areas, members.sum(axis=0).tolist(), strict=True)
        ]
        value, low, high = np.average(np.column_stack([areas, bounds]), axis=0, weights=sizes[groups]).tolist()
        return Estimate(value=value, low=low, high=high, rows=len(held), sampled=len(rows) < len(known))

    each = sorted(((name, strength(span)) for name, span in columns.items()), key=lambda entry: -(entry[1].value or 0))
    return strength(np.concatenate(list(columns.values()))), dict(each[:STRONGEST])


def _leaning(levels: Ints, members: Bools, learning: Bools, rows: Ints) -> Floats:
    """For some rows, how far the other learning rows of their level lean toward a group. Rare levels lean less."""
    excess = learning * (members - members[learning].mean())
    totals, sizes = (np.bincount(levels, weights)[levels[rows]] for weights in (excess, learning))
    return (totals - excess[rows]) / (sizes - learning[rows] + PRIOR_ROWS)

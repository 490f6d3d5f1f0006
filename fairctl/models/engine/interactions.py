"""Finding the pairs of features whose product explains most of what the one-way shapes miss."""

from itertools import combinations

import numpy as np

from fairctl.base.arrays import Floats, blocks, sample_rows
from fairctl.models.engine.regression import Regression
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Curve, Product, Steps
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.features import Columns, take_rows

COARSE_CELLS = 5
SAMPLE = 100_000


def strongest_products(regression: Regression, columns: Columns, count: int) -> list[Product]:
    """Pairs of `columns`, ranked by the score statistic of the plain fit's residuals on their coarse cells."""
    rows = sample_rows(len(regression.labels), SAMPLE, np.random.default_rng(0))
    sample, weights = take_rows(columns, rows), regression.weights[rows]
    margins: list[Curve | Steps] = []
    for name, values in sample.items():
        kind = Steps if isinstance(values, Categories) else Curve
        if margin := kind.learn(name, values, weights, COARSE_CELLS):  # type: ignore[arg-type]
            margins.append(margin)
    if len(margins) < 2:
        return []
    coarse = Shapes([*margins])
    linear = regression.loss.predictor.linear(regression.plain.theta)[rows]
    residuals = weights * regression.family.loss(regression.labels[rows], linear)[1]
    bends = weights**2 * regression.family.curvature(regression.labels[rows], linear)
    # The family says which rows vary most, and the residuals say by how much.
    variances = bends * (residuals @ residuals) / bends.sum()
    design = coarse.design(sample, regression.predictor.design.runner)
    centre = design.sums(variances) / max(variances.sum(), 1e-300)
    sums, spreads = np.zeros((2, design.size, design.size))
    for block in blocks(len(rows), 4096):
        # Centred cells leave out what each feature explains alone.
        cells = design.dense(block) - centre
        sums += cells.T @ (cells * residuals[block, None])
        spreads += (cells**2).T @ (cells**2 * variances[block, None])
    squares: Floats = sums**2 / np.maximum(spreads, 1e-300)

    def excess(pair: tuple[int, int]) -> float:
        own = squares[coarse.spans[pair[0]], coarse.spans[pair[1]]]
        return float(own.sum() - own.size) / np.sqrt(2 * own.size)

    pairs = sorted(combinations(range(len(margins)), 2), key=excess, reverse=True)[:count]
    return [Product(first=margins[first], second=margins[second]) for first, second in pairs]

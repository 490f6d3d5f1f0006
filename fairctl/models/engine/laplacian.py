"""The penalty on score gaps between similar rows."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks, pick, sample_rows
from fairctl.base.runner import Runner
from fairctl.models.engine.objective import Predictor
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.graph import Graph, similarity_graph
from fairctl.similarity.points import Points
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.features import Columns, row_count, take_rows

GRAPH_ROWS = 50_000


@dataclass
class Laplacian:
    """λ·gap(f), over the rows of the graph."""

    predictor: Predictor
    graph: Graph
    strength: float

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        scores, slopes = self.predictor.scores(theta)
        centred = scores - scores.mean()
        pull = self.strength * self.graph.laplacian(centred)
        return float(centred @ pull), self.predictor.design.sums(2 * pull * slopes)

    def curvature(self, theta: Floats) -> Floats:
        design, slopes, graph = self.predictor.design, self.predictor.scores(theta)[1], self.graph
        merged = graph.points.sums(design.sparse(slopes * graph.points.row_weights)).tocsc()  # type: ignore[attr-defined]
        across = np.hstack([merged.T @ graph.times(merged[:, part].toarray()) for part in blocks(design.size, 128)])
        return self.strength * (2 * design.gram(graph.degrees * slopes**2) - across - across.T)


@dataclass
class Neighbourhood:
    """A graph over some of a table's rows."""

    rows: Ints
    graph: Graph
    delta: float

    def penalty(self, predictor: Predictor, strength: float) -> Laplacian:
        """`predictor` is for the whole table."""
        whole = len(self.rows) == len(predictor.design)
        return Laplacian(predictor if whole else predictor.take(self.rows), self.graph, strength)

    def roughness(self, scores: Floats) -> float | None:
        return self.graph.roughness(scores[self.rows])


def neighbourhood(
    coordinates: Encoding,
    columns: Columns,
    weights: Floats | None,
    runner: Runner,
    *,
    delta: float | None,
    exact: bool,
    seed: int,
) -> Neighbourhood:
    rng, count = np.random.default_rng(seed), row_count(columns)
    # The penalty is a mean over people, which this many estimate well at any table size.
    rows = sample_rows(count, count if exact else GRAPH_ROWS, rng)
    points = Points.merge(coordinates.matrix(take_rows(columns, rows), runner), pick(weights, rows))
    delta = delta or automatic_delta(points.coordinates, np.random.default_rng(seed))
    graph = similarity_graph(points, delta, runner, rng, exact=exact)
    graph.sampled |= len(rows) < count
    return Neighbourhood(rows, graph, delta)

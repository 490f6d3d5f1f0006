"""The penalty on score gaps between similar rows."""

from dataclasses import dataclass, field

import numpy as np

from fairctl.base.arrays import Floats, Ints, pick, sample_rows
from fairctl.base.runner import Runner
from fairctl.models.engine.curvature import KeptCurvature, drawn, rarity, sample_size
from fairctl.models.engine.objective import Predictor
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.graph import Graph, SampledGraph, similarity_graph
from fairctl.similarity.points import Points
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.features import Columns, row_count, take_rows

GRAPH_ROWS = 50_000
STRONG = 30
"""Times a greater strength, the rounding in a float32 curvature would swamp the wiggle's."""


@dataclass
class Laplacian:
    """λ·gap(f), over the rows of the graph."""

    predictor: Predictor
    graph: Graph
    strength: float
    _form: KeptCurvature = field(default_factory=KeptCurvature, init=False)

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        scores, slopes = self.predictor.scores(theta)
        centred = scores - scores.mean()
        pull = self.strength * self.graph.laplacian(centred)
        return float(centred @ pull), self.predictor.design.sums(2 * pull * slopes)

    def curvature(self, theta: Floats) -> Floats:
        slopes = self.predictor.scores(theta)[1]
        bends = self.graph.degrees * slopes**2
        return 2 * self.strength * self._form.at(self.predictor.design, bends, lambda: self._built(slopes, bends))

    def _built(self, slopes: Floats, bends: Floats) -> Floats:
        """JᵀLJ, where J says how each row's score moves with θ."""
        design, graph, points = self.predictor.design, self.graph, self.graph.points
        precise = self.strength > STRONG
        if isinstance(graph, SampledGraph):
            favour = points.sums(points.row_weights * slopes**2 * rarity(design, bends)) / points.mass
            by_edge = graph.edge_shares * (favour[graph.edges.starts] + favour[graph.edges.ends])
            kept, chances = drawn(by_edge, sample_size(design))
            return design.gram_of_gaps(
                *graph.row_pairs(kept), slopes, graph.edge_shares[kept] / chances, precise=precise
            )
        merged = design.set_sums(np.arange(len(design)), points.of_row, points.row_weights * slopes, len(points))
        across = merged.T @ graph.times(merged)
        return design.gram(bends, precise=precise) - (across + across.T) / 2


@dataclass
class Links:
    """A graph, with the scores of its rows."""

    graph: Graph
    predictor: Predictor

    def penalty(self, strength: float) -> Laplacian:
        return Laplacian(self.predictor, self.graph, strength)

    def roughness(self, theta: Floats) -> float | None:
        return self.graph.roughness(self.predictor.scores(theta)[0])


@dataclass
class Neighbourhood:
    """A graph over some of a table's rows."""

    rows: Ints
    graph: Graph
    delta: float

    def links(self, predictor: Predictor) -> Links:
        """`predictor` is for the whole table."""
        return Links(self.graph, predictor if len(self.rows) == len(predictor.design) else predictor.take(self.rows))

    def penalty(self, predictor: Predictor, strength: float) -> Laplacian:
        return self.links(predictor).penalty(strength)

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
    points = Points.merge(
        coordinates.matrix(take_rows(columns, rows), runner), pick(weights, rows), coded=coordinates.coded
    )
    delta = delta or automatic_delta(points.coordinates, np.random.default_rng(seed), coded=points.coded)
    graph = similarity_graph(points, delta, runner, rng, exact=exact)
    graph.sampled |= len(rows) < count
    return Neighbourhood(rows, graph, delta)

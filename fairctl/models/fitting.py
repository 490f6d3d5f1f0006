"""The default method: a penalised logistic regression, recalibrated last."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats, as_frequencies, pick, sample_rows, sigmoid
from fairctl.base.runner import Runner
from fairctl.models.objective import CrossEntropy, Quadratic, Smoothness, Sum, Term, logits
from fairctl.models.solver import Solution, gauss_newton
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.graph import Graph, similarity_graph
from fairctl.similarity.points import Points

GRAPH_ROWS = 50_000


@dataclass
class Neighbourhood:
    """A graph, with the model's inputs for its rows."""

    matrix: Floats
    graph: Graph
    delta: float

    def penalty(self, strength: float) -> Term:
        return Smoothness(self.matrix, self.graph, strength)

    def roughness(self, theta: Floats) -> float | None:
        return self.graph.roughness(sigmoid(logits(self.matrix, theta)))


def neighbourhood(
    matrix: Floats,
    weights: Floats | None,
    runner: Runner,
    *,
    distance_width: int,
    delta: float | None,
    exact: bool,
    seed: int,
) -> Neighbourhood:
    """The graph over a table's rows. Only the first `distance_width` columns count toward distance."""
    rng = np.random.default_rng(seed)
    thinned = len(matrix) > GRAPH_ROWS and not exact
    if thinned:
        # The penalty is a mean over people, which this many estimate well at any table size.
        rows = sample_rows(len(matrix), GRAPH_ROWS, rng)
        matrix, weights = matrix[rows], pick(weights, rows)
    points = Points.merge(matrix[:, :distance_width], weights)
    delta = delta or automatic_delta(points.coordinates, np.random.default_rng(seed))
    graph = similarity_graph(points, delta, runner, rng, exact=exact)
    graph.sampled |= thinned
    return Neighbourhood(matrix, graph, delta)


@dataclass
class Fit:
    coefficients: Floats
    """After recalibration."""
    solution: Solution
    objective: Term


class Logistic:
    """A labelled table, and its plain fit, from which every penalised fit starts."""

    def __init__(
        self, matrix: Floats, labels: Floats, weights: Floats, runner: Runner, ridge: float | None = None
    ) -> None:
        self.matrix, self.labels, self.weights, self.runner = matrix, labels, weights, runner
        self.ridge = ridge or 1 / float(as_frequencies(weights).sum())
        objective = Sum(CrossEntropy(matrix, labels, weights, runner), Quadratic.ridge(matrix.shape[1], self.ridge))
        start = np.zeros(matrix.shape[1] + 1)
        start[0] = np.log((weights @ labels) / (weights @ (1 - labels)))
        solution = gauss_newton(objective, start, lambda step: runner.report("Fitting the plain model", step, None))
        self.plain = Fit(solution.theta, solution, objective)

    def penalised(self, neighbours: Neighbourhood, strength: float) -> Fit:
        if strength == 0:
            return self.plain
        objective = Sum(self.plain.objective, neighbours.penalty(strength))
        solution = gauss_newton(
            objective, self.plain.coefficients, lambda step: self.runner.report("Fitting", step, None)
        )
        # The ridge stays on, so that separable data still give finite coefficients.
        restraint = Quadratic.ridge(1, self.ridge * float(solution.theta[1:] @ solution.theta[1:]))
        theta = _recalibrated(solution.theta, self.matrix, self.labels, self.weights, restraint, self.runner)
        return Fit(theta, solution, objective)


def fine_tuned(memory: Quadratic, trained: Floats, neighbours: Neighbourhood, strength: float, runner: Runner) -> Fit:
    """Smooth the scores on a target, held near the trained optimum, and recalibrate to the trained scores."""
    objective = Sum(memory, neighbours.penalty(strength))
    solution = gauss_newton(objective, memory.centre, lambda step: runner.report("Fitting", step, None))
    if strength == 0:
        return Fit(trained, solution, objective)
    matrix, weights = neighbours.matrix, neighbours.graph.points.row_weights
    soft_labels = sigmoid(logits(matrix, trained))
    restraint = Quadratic(np.array([0.0, 1.0]), 1e-12 * np.eye(2))
    return Fit(_recalibrated(solution.theta, matrix, soft_labels, weights, restraint, runner), solution, objective)


def _recalibrated(
    theta: Floats, matrix: Floats, labels: Floats, weights: Floats, restraint: Quadratic, runner: Runner
) -> Floats:
    """Undo the penalty's pull toward the mean: refit the logit's slope and intercept, and fold them in."""
    objective = Sum(CrossEntropy(logits(matrix, theta)[:, None], labels, weights, runner), restraint)
    intercept, slope = gauss_newton(objective, np.array([0.0, 1.0])).theta
    return np.concatenate([[intercept + slope * theta[0]], slope * theta[1:]])

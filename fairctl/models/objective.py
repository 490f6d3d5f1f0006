"""The terms of the training objectives. θ[0] is the intercept, and f = sigmoid(θ[0] + Xθ[1:])."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np

from fairctl.base.arrays import Floats, blocks, sigmoid
from fairctl.base.runner import Runner
from fairctl.similarity.graph import Graph

BLOCK_VALUES = 1 << 19


class Term(Protocol):
    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""

    def curvature(self, theta: Floats) -> Floats:
        """The Gauss-Newton matrix: the Hessian, less any part that could be negative."""


def logits(matrix: Floats, theta: Floats) -> Floats:
    return theta[0] + matrix @ theta[1:]


def _pulled_back(matrix: Floats, per_row: Floats) -> Floats:
    gradient = np.empty(matrix.shape[1] + 1)
    gradient[0], gradient[1:] = per_row.sum(), per_row @ matrix
    return gradient


def _added(parts: Iterable[tuple[float, Floats]]) -> tuple[float, Floats]:
    return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)


def _jacobian(matrix: Floats, slopes: Floats) -> Floats:
    jacobian = np.empty((len(matrix), matrix.shape[1] + 1))
    jacobian[:, 0] = slopes
    np.multiply(matrix, slopes[:, None], out=jacobian[:, 1:])
    return jacobian


class CrossEntropy:
    """Weighted mean cross-entropy. Labels may be soft."""

    def __init__(self, matrix: Floats, labels: Floats, weights: Floats, runner: Runner) -> None:
        shares = weights / weights.sum()
        pieces = blocks(len(matrix), max(1024, BLOCK_VALUES // max(8, matrix.shape[1])))
        self._pieces = [(matrix[piece], labels[piece], shares[piece]) for piece in pieces]
        self._runner = runner

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        def part(piece: tuple[Floats, Floats, Floats]) -> tuple[float, Floats]:
            matrix, labels, shares = piece
            odds = logits(matrix, theta)
            losses = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds))) - labels * odds
            return float(shares @ losses), _pulled_back(matrix, shares * (sigmoid(odds) - labels))

        return part(self._pieces[0]) if len(self._pieces) == 1 else _added(self._runner.map(part, self._pieces))

    def curvature(self, theta: Floats) -> Floats:
        def part(piece: tuple[Floats, Floats, Floats]) -> Floats:
            matrix, _, shares = piece
            scores = sigmoid(logits(matrix, theta))
            root = _jacobian(matrix, np.sqrt(shares * scores * (1 - scores)))
            return root.T @ root

        return np.asarray(sum(self._runner.map(part, self._pieces)))


@dataclass
class Quadratic:
    """½ (θ - centre)ᵀ H (θ - centre): the ridge, and the memory of training in fine-tuning."""

    centre: Floats
    hessian: Floats

    @classmethod
    def ridge(cls, features: int, size: float) -> "Quadratic":
        return cls(np.zeros(features + 1), np.diag([0.0] + [size] * features))

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        gradient = self.hessian @ (theta - self.centre)
        return float((theta - self.centre) @ gradient) / 2, gradient

    def curvature(self, theta: Floats) -> Floats:
        return self.hessian


@dataclass
class Smoothness:
    """λ·gap(f), over the rows of the graph."""

    matrix: Floats
    graph: Graph
    strength: float

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        scores = sigmoid(logits(self.matrix, theta))
        pull = self.strength * self.graph.laplacian(scores)
        return float(scores @ pull), _pulled_back(self.matrix, 2 * pull * scores * (1 - scores))

    def curvature(self, theta: Floats) -> Floats:
        scores = sigmoid(logits(self.matrix, theta))
        return 2 * self.strength * self.graph.quadratic_form(_jacobian(self.matrix, scores * (1 - scores)))


class Sum:
    def __init__(self, *terms: Term) -> None:
        self._terms = terms

    def evaluate(self, theta: Floats) -> tuple[float, Floats]:
        return _added(term.evaluate(theta) for term in self._terms)

    def curvature(self, theta: Floats) -> Floats:
        return np.asarray(sum(term.curvature(theta) for term in self._terms))

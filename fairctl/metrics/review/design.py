"""The columns of a regression. Levels are held as codes, so that a thousand job titles cost little more than ten."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from fairctl.base.arrays import Floats, Ints, blocks, pick

BLOCK = 1 << 16
FEW_LEVELS = 4
"""Up to this many, columns of 0 and 1 are faster than codes."""


@dataclass(frozen=True)
class Term:
    name: str
    columns: Floats | None = None
    """Columns by rows."""
    codes: Ints | None = None
    levels: int = 0
    """With `codes`. Level 0 is the base, and has no coefficient."""

    @classmethod
    def of_levels(cls, name: str, codes: Ints, levels: int) -> Self:
        if levels <= FEW_LEVELS:
            return cls(name, codes == np.arange(1, levels)[:, None])
        return cls(name, codes=codes, levels=levels)

    def take(self, rows: Ints) -> Self:
        return replace(self, columns=pick(self.columns, np.s_[:, rows]), codes=pick(self.codes, rows))

    @property
    def width(self) -> int:
        return self.levels - 1 if self.columns is None else len(self.columns)


class Design:
    """An intercept and some terms. Coefficients follow the terms' order, after the intercept."""

    def __init__(self, terms: list[Term], rows: int) -> None:
        self.terms, self.rows = terms, rows
        ends = np.cumsum([1, *(term.width for term in terms)])
        self.width = int(ends[-1])
        self.places = [slice(start, stop) for start, stop in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True)]
        placed = list(zip(terms, self.places, strict=True))
        self._coded = [(term.codes, term.levels, place) for term, place in placed if term.codes is not None]
        self._plain = np.r_[(0, *(place for term, place in placed if term.columns is not None))]

    @cached_property
    def _matrix(self) -> Floats:
        return np.vstack([np.ones(self.rows), *(term.columns for term in self.terms if term.columns is not None)])

    def take(self, rows: Ints) -> "Design":
        return Design([term.take(rows) for term in self.terms], len(rows))

    def times(self, coefficients: Floats) -> Floats:
        """X·β."""
        result = coefficients[self._plain] @ self._matrix
        for codes, _, place in self._coded:
            result += np.append(0.0, coefficients[place])[codes]
        return result

    def totals(self, values: Floats) -> Floats:
        """Xᵀ·v."""
        result = np.empty(self.width)
        result[self._plain] = self._matrix @ values
        for codes, levels, place in self._coded:
            result[place] = np.bincount(codes, values, levels)[1:]
        return result

    def gram(self, weights: Floats) -> Floats:
        """Xᵀ·W·X."""
        plain, result = np.zeros((len(self._plain),) * 2), np.zeros((self.width, self.width))
        for block in blocks(self.rows, BLOCK):
            columns = self._matrix[:, block]
            weighted = columns * weights[block]
            plain += weighted @ columns.T
            for codes, levels, place in self._coded:
                own = codes[block].astype(np.intp)
                result[self._plain, place] += [np.bincount(own, column, levels)[1:] for column in weighted]
        for (codes, levels, place), (others, count, beside) in combinations(self._coded, 2):
            pairs = np.bincount(codes.astype(np.intp) * count + others, weights, levels * count)
            result[place, beside] = pairs.reshape(levels, count)[1:, 1:]
        result += result.T
        for _, _, place in self._coded:
            result[place, place] = np.diag(result[0, place])
        result[np.ix_(self._plain, self._plain)] = plain
        return result

    def quadratic(self, matrix: Floats) -> Floats:
        """Each row's xᵀ·M·x, for a symmetric M."""
        result, plain = np.empty(self.rows), matrix[np.ix_(self._plain, self._plain)]
        beside_plain = [np.pad(2 * matrix[self._plain, place], ((0, 0), (1, 0))) for _, _, place in self._coded]
        for block in blocks(self.rows, BLOCK):
            products = plain @ self._matrix[:, block]
            for (codes, _, _), crossed in zip(self._coded, beside_plain, strict=True):
                products += crossed[:, codes[block]]
            result[block] = np.einsum("ij,ij->j", products, self._matrix[:, block])
        for codes, _, place in self._coded:
            result += np.append(0.0, matrix.diagonal()[place])[codes]
        for (codes, _, place), (others, _, beside) in combinations(self._coded, 2):
            result += np.pad(2 * matrix[place, beside], (1, 0))[codes, others]
        return result

    def terms_in(self, direction: Floats) -> list[str]:
        """The terms that take a real part in a direction of the coefficients, the largest part first."""
        parts = np.array([np.abs(direction[place]).max(initial=0) for place in self.places])
        return [self.terms[term].name for term in np.argsort(-parts) if parts[term] > 0.1 * parts.max()]


class Unidentified:
    """The directions in which the coefficients can move and change no row that has weight."""

    def __init__(self, gram: Floats) -> None:
        self._scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        values, vectors = np.linalg.eigh(gram / np.outer(self._scale, self._scale))
        self._directions = vectors[:, values <= 1e-11 * values[-1]]

    def filled(self, gram: Floats) -> Floats:
        """The matrix, made invertible. Whatever the rows do identify is unchanged."""
        directions = self._directions * self._scale[:, None]
        return gram + directions @ directions.T

    def along(self, contrast: Floats) -> Floats | None:
        """A free direction that changes this sum of coefficients. None if the rows identify the sum."""
        scaled = contrast / self._scale
        overlap = scaled @ self._directions
        return (
            self._directions @ overlap / self._scale
            if np.linalg.norm(overlap) > 1e-6 * np.linalg.norm(scaled)
            else None
        )

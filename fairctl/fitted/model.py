"""A trained model, as saved in a fairctl.model file."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from fairctl.arrays import Floats, sigmoid
from fairctl.errors import require
from fairctl.fitted.batches import AnyFrame, apply_to_frame
from fairctl.fitted.document import UNSAVED, Document
from fairctl.notes import Note
from fairctl.stored import Vector
from fairctl.tables.encoding import Encoding
from fairctl.tables.features import Columns
from fairctl.tables.groups import Attribute
from fairctl.version import VERSION

if TYPE_CHECKING:
    import polars as pl

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Memory:
    """What fine-tuning starts from. It never changes after training."""

    coefficients: Vector
    optimum: Vector
    """The coefficients before recalibration."""
    curvature: Vector
    """The upper triangle of the training objective's Gauss-Newton matrix, line by line."""

    def hessian(self) -> Floats:
        matrix = np.zeros((len(self.optimum),) * 2)
        matrix[np.triu_indices(len(self.optimum))] = self.curvature
        return matrix + np.triu(matrix, 1).T


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one fit went: the training, or the fine-tuning."""

    rows: int
    strength: float
    sampled: bool
    converged: bool
    before: Figures
    after: Figures
    history: list[Figures]
    seed: int
    fairctl: str = VERSION


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(Document):
    FORMAT: ClassVar[str] = "fairctl.model"

    label: str
    positive: str
    sensitive: list[Attribute]
    method: Literal["ifrt", "ifda"]
    paper: bool
    delta: float
    encoding: Encoding
    not_in_distance: list[str]
    coefficients: Vector
    """The intercept, then one per encoded column."""
    baseline: Vector
    """The same fit with no penalty."""
    trained: Memory
    training: Run
    effective_rows: float | None = None
    """With covariate-shift weights, the effective sample size."""
    trade_off: list[Figures] = field(default_factory=list)
    tuning: Run | None = None
    notes: list[Note] = field(default_factory=list, metadata=UNSAVED, repr=False)

    def __post_init__(self) -> None:
        size = self.encoding.width + 1
        vectors = (self.coefficients, self.baseline, self.trained.coefficients, self.trained.optimum)
        require(all(len(vector) == size for vector in vectors), "the coefficients do not match the encoding")
        require(len(self.trained.curvature) == size * (size + 1) // 2, "the curvature does not match the encoding")
        require(len(set(self.encoding.columns)) == len(self.encoding.features), "a feature is listed twice")
        require(self.delta > 0 and self.distance_encoding.features, "the distance is not defined")

    @property
    def distance_encoding(self) -> Encoding:
        return self.encoding.without(self.not_in_distance)

    def scores(self, columns: Columns, coefficients: Floats | None = None) -> Floats:
        return sigmoid(self.encoding.logits(columns, self.coefficients if coefficients is None else coefficients))

    def apply(self, frame: AnyFrame, name: str = "score") -> AnyFrame:
        """A polars, pandas or pyarrow batch, with its scores added."""
        return apply_to_frame(frame, {name: np.empty(0)}, lambda table: [self.scores(self.encoding.read(table))])

    def table(self) -> "pl.DataFrame":
        """The coefficients, beside those of the fit with no penalty."""
        import polars as pl

        terms = ["(intercept)", *self.encoding.labels]
        return pl.DataFrame({"term": terms, "coefficient": self.coefficients, "baseline": self.baseline})

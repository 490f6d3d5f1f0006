"""A trained model, as saved in a fairctl.model file."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from fairctl.base.arrays import Floats, sigmoid
from fairctl.base.document import Document, built
from fairctl.base.errors import require
from fairctl.base.notes import Note
from fairctl.models.history import Measurements, Run
from fairctl.models.layout import training_sections, tuning_sections
from fairctl.render.layout import Section
from fairctl.results.display import Displayed
from fairctl.tables.appending import AnyFrame, apply_to_frame
from fairctl.tables.columns.encoding import CategoryFeature, Encoding, NumberFeature
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import Attribute

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class TrainedState:
    """What fine-tuning starts from. It never changes after training."""

    coefficients: Floats
    optimum: Floats
    """The coefficients before recalibration."""
    curvature: Floats
    """The upper triangle of the training objective's Gauss-Newton matrix, line by line."""

    def hessian(self) -> Floats:
        matrix = np.zeros((len(self.optimum),) * 2)
        matrix[np.triu_indices(len(self.optimum))] = self.curvature
        return matrix + np.triu(matrix, 1).T


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Document, Displayed):
    FORMAT: ClassVar[str] = "fairctl.model"
    SCHEMA: ClassVar[str] = "fairctl.models.schema"

    label: str
    positive: str
    sensitive: list[Attribute]
    method: Literal["ifrt", "ifda"]
    paper: bool
    delta: float
    encoding: Encoding
    not_in_distance: list[str]
    coefficients: Floats
    """The intercept, then one per encoded column."""
    baseline: Floats
    """The same fit with no penalty."""
    trained: TrainedState
    training: Run
    effective_rows: float | None = None
    """With covariate-shift weights, the effective sample size."""
    trade_off: list[Measurements] = field(default_factory=list)
    tuning: Run | None = None
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        size = self.encoding.width + 1
        vectors = (self.coefficients, self.baseline, self.trained.coefficients, self.trained.optimum)
        require(all(len(vector) == size for vector in vectors), "the coefficients do not match the encoding")
        require(len(self.trained.curvature) == size * (size + 1) // 2, "the curvature does not match the encoding")
        require(len(set(self.encoding.columns)) == len(self.encoding.features), "a feature is listed twice")
        require(self.delta > 0 and self.distance_encoding.features, "the distance is not defined")

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        kinds = {"number": NumberFeature, "category": CategoryFeature}
        parts = {
            "sensitive": built(list[Attribute], content["sensitive"]),
            "encoding": Encoding([kinds[saved["kind"]](**saved) for saved in content["encoding"]["features"]]),
            "coefficients": np.array(content["coefficients"]),
            "baseline": np.array(content["baseline"]),
            "trained": built(TrainedState, content["trained"]),
            "training": built(Run, content["training"]),
            "tuning": built(Run | None, content["tuning"]),
        }
        return cls(**content | parts)

    @property
    def distance_encoding(self) -> Encoding:
        return self.encoding.without(self.not_in_distance)

    def scores(self, columns: Columns, coefficients: Floats | None = None) -> Floats:
        return sigmoid(self.encoding.logits(columns, self.coefficients if coefficients is None else coefficients))

    def apply(self, frame: AnyFrame, name: str = "score") -> AnyFrame:
        """A polars, pandas or pyarrow batch, with its scores added."""
        return apply_to_frame(frame, {name: np.empty(0)}, lambda table: [self.scores(self.encoding.read(table))])

    def training_sections(self) -> list[Section]:
        features = len(self.encoding.features)
        return training_sections(self.training, features, self.delta, self.trade_off, self.effective_rows)

    def tuning_sections(self) -> list[Section]:
        return tuning_sections(self.tuning, self.delta) if self.tuning else []

    def sections(self) -> list[Section]:
        return self.training_sections() + self.tuning_sections()

    def table(self) -> "pl.DataFrame":
        """The coefficients, beside those of the fit with no penalty."""
        import polars as pl

        terms = ["(intercept)", *self.encoding.labels]
        return pl.DataFrame({"term": terms, "coefficient": self.coefficients, "baseline": self.baseline})

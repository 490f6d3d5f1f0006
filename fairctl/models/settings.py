"""The options of `train`, `finetune` and `predict`."""

from typing import TYPE_CHECKING, Annotated, Literal

from fairctl.base.files import PathLike
from fairctl.base.options import COLUMNS, Option
from fairctl.base.settings import Seeded, Settings, Threaded
from fairctl.results.settings import RowSettings
from fairctl.tables.settings import Exact, Id, Positive, Sensitive, SimilaritySettings, Weight

if TYPE_CHECKING:
    from fairctl.models.model import Model
    from fairctl.tables.io.source import Data

PENALTY = "Penalty"
SHIFT = "Covariate shift"
STRENGTHS = (0, 1e6)

ModelFile = Annotated["Model | PathLike", Option("Model", "A model saved by train or finetune.", "FILE", path="input")]


class PenaltySettings(Settings):
    strength: Annotated[float, Option(PENALTY, "The penalty's weight; 0 is none.", "X", range=STRENGTHS)] = 1.0
    paper: Annotated[
        bool, Option(PENALTY, "Run the IFRT paper's algorithm as printed. Training strength defaults to 10.")
    ] = False


class TrainingSettings(PenaltySettings, SimilaritySettings, Seeded):
    """What `train` and `compare` share."""

    label: Annotated[str, Option(COLUMNS, "The true outcome, with two classes.", "COL")]
    positive: Positive = None
    sensitive: Sensitive = ()
    use_sensitive: Annotated[bool, Option(COLUMNS, "Make the sensitive columns inputs of the model.")] = False
    weight: Weight = None
    id: Id = None


class TrainSettings(TrainingSettings):
    max_auc_loss: Annotated[
        float | None,
        Option(
            PENALTY,
            "Take the greatest strength, up to 30, that costs no more AUC than this on held-back rows.",
            "X",
            range=(0, 0.5),
        ),
    ] = None
    target: Annotated[
        "Data | None",
        Option(
            SHIFT, "Unlabelled rows like those to be scored. Training is weighted toward them.", "FILE", path="table"
        ),
    ] = None
    method: Annotated[
        Literal["ifrt", "ifda"], Option(SHIFT, "ifrt links source rows only; ifda links source and target.", "NAME")
    ] = "ifrt"


class FinetuneSettings(PenaltySettings, Seeded):
    model: ModelFile
    weight: Weight = None
    exact: Exact = False


class PredictSettings(RowSettings, Threaded):
    model: ModelFile

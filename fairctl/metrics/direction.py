"""The check for a score that runs against its label, which would turn every error rate upside down."""

from fairctl.base.errors import InputError, quoted
from fairctl.base.notes import Notes
from fairctl.stats.estimate import Estimate


def check_direction(
    auc: Estimate | None, score: str, label: str, notes: Notes, *, stated: bool, cure: str | None = None
) -> None:
    """Refuse a score whose whole AUC interval is under a half. If the direction is `stated` outright, only warn."""
    if auc is None or auc.value is None or auc.high is None or auc.high >= 0.5:
        return
    problem = (
        f"{quoted(score)} runs against {quoted(label)}: high scores go with negative labels (AUC {auc.value:.3f})."
    )
    if not stated:
        cure = cure or "Give the label value that a high score predicts, as in --positive 0."
        raise InputError(f"{problem} {cure}")
    notes.warn(f"{problem} Error rates mean what they say only if --positive is the value that a high score predicts.")

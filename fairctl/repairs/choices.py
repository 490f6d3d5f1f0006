"""What a user can choose for a repair. Both the options and the array code read these, so nothing heavy is here."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

Bounds: TypeAlias = Literal["probability", "non-negative", "none"]
Scheme: TypeAlias = Literal["nested", "marginal"]
Constraint: TypeAlias = Literal["equal-opportunity", "equalized-odds", "parity"]
Epsilon: TypeAlias = float | Mapping[str, float] | None
MIN_CELL = 5

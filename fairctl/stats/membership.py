"""Who is in which group."""

from dataclasses import dataclass

from fairctl.base.arrays import Floats, Ints, pick, rows_by_code


@dataclass(frozen=True)
class Members:
    rows: Ints
    weights: Floats | None

    @property
    def present(self) -> bool:
        return len(self.rows) > 0 and (self.weights is None or bool(self.weights.any()))


@dataclass(frozen=True)
class Membership:
    """Each known group's rows and weights. A row whose group is unknown is in none."""

    groups: list[Members]

    @classmethod
    def of_codes(cls, codes: Ints, known: int, weights: Floats | None = None) -> "Membership":
        """Codes from `known` up are unknown."""
        members = rows_by_code(codes, max(known, int(codes.max()) + 1))[:known]
        return cls([Members(rows, pick(weights, rows)) for rows in members])

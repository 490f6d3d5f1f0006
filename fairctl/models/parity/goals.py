"""How fair each attribute is asked to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairctl.base.errors import quoted, require, require_range, suggestion
from fairctl.tables.table import name_key


@dataclass(frozen=True)
class Goal:
    """For one attribute: the share of its unfairness to keep, or else the `w1` to reach."""

    epsilon: float = 1.0
    w1: float | None = None


def epsilons_for(
    attributes: Sequence[str], epsilon: float | Mapping[str, float] | None, defaults: Sequence[float]
) -> list[float]:
    """One ε per attribute, from one number for all or from some by name."""
    given = epsilon if isinstance(epsilon, Mapping) else {} if epsilon is None else dict.fromkeys(attributes, epsilon)
    values = dict(zip(map(name_key, attributes), defaults, strict=True))
    for name, value in given.items():
        require(
            name_key(name) in values,
            f"--epsilon names {quoted(name)}, which is not sensitive. {suggestion(name, attributes)}",
        )
        require_range("--epsilon", value, 0, 1)
        values[name_key(name)] = float(value)
    return list(values.values())

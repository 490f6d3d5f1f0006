"""Expressions that read the same in every dialect."""

from collections.abc import Iterable


def case(branches: Iterable[tuple[str, str]], otherwise: str | None = None, *, of: str = "") -> str:
    """The result of the first test that holds. With `of`, each test is a value to compare it with."""
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    if not lines:
        return otherwise or "NULL"
    lines += [f"ELSE {otherwise}"] if otherwise else []
    start = f"CASE {of}".rstrip()
    if sum(map(len, lines)) < 90:
        return f"{start} {' '.join(lines)} END"
    return "\n".join([start, *(indented(line) for line in lines), "END"])


def held(value: str, low: str | None = None, high: str | None = None) -> str:
    """The value, held between limits. LEAST and GREATEST treat NULL differently in each engine."""
    return case([(f"{value} {sign} {limit}", limit) for sign, limit in (("<", low), (">", high)) if limit], value)


def without_dust(value: str) -> str:
    """Zero for a number so small that a product of two could underflow, which is an error in PostgreSQL."""
    return case([(f"ABS({value}) < 1e-100", "0")], value)


def indented(text: str) -> str:
    # Only line feeds count: other line separators may stand inside a literal.
    return "  " + text.replace("\n", "\n  ")

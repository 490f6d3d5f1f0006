"""Numbers for people to read, and users' text made harmless in each medium."""

import math
import re
from collections.abc import Iterable

from fairctl.stats.estimate import Estimate

# These patterns are compiled on first use, since most runs need none and each would slow every start.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_MARKDOWN = r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\."
_NUMBER = r"[+-]?\d+(\.\d+)?"
INTERVAL = re.compile(r"\[[-+\w.,%]+, [-+\w.,%]+\]")
UNDEFINED = "n/a"


def printable(text: str) -> str:
    """Control characters spelled out, so that no terminal or XML parser obeys them."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown_safe(text: str) -> str:
    plain = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(_MARKDOWN, r"\\\g<0>", plain).replace("@", "@&#8203;")


def spreadsheet_safe(text: str) -> str:
    text = printable(text)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(_NUMBER, text)
    return f"'{text}" if is_formula else text


def cell_len(text: str) -> int:
    """The width of printable text, in which some characters take two cells and some none."""
    if text.isascii():
        return len(text)
    from rich import cells

    return cells.cell_len(text)


def chopped(line: str, width: int) -> list[str]:
    """textwrap counts characters, so a line that it made may still be too wide."""
    if cell_len(line) <= width:
        return [line]
    from rich.cells import chop_cells

    return chop_cells(line, width)


def number(value: float | None, digits: int = 3, beside: float = 0.0) -> str:
    """Three decimals for rates, four significant digits for amounts, and two for small numbers.

    A small value that stands `beside` a larger one gets no more decimals than that one.
    """
    if value is None:
        return UNDEFINED
    size = abs(value)
    return _written(value, size if size >= 10 else min(max(size, abs(beside)), 1), digits)


def _written(value: float, scale: float, digits: int) -> str:
    if scale >= 1e12 or 0 < scale < 1e-6:
        return f"{value:z.{digits - 1}g}"
    return f"{value:z,.{_decimals(scale, digits)}f}"


def _decimals(scale: float, digits: int) -> int:
    power = math.floor(math.log10(scale)) if scale else 0
    return max(0, digits - power) if power > 0 else max(digits, digits - 2 - power)


class Digits:
    """One way to write figures that stand together, with the digits that tell each interval's ends apart."""

    def __init__(
        self,
        estimates: Iterable[Estimate | None],
        *,
        percent: bool = False,
        signed: bool = False,
        apart: tuple[float, float] = (0, 0),
    ) -> None:
        """`apart` holds two more numbers that must not look equal, unless they are."""
        known = [estimate for estimate in estimates if estimate and estimate.value is not None]
        self._percent, self._signed = percent, signed
        ends = [(e.low, e.high) for e in known if e.low is not None and e.high is not None and e.low < e.high]
        sizes = [abs(estimate.value or 0) for estimate in known] + [min(high - low, 1) for low, high in ends]
        self._scale, self._digits = max(sizes, default=0.0), 3
        while self._digits < 6 and any(len({*map(self.number, (a, a / 2 + b / 2, b))}) < 3 for a, b in ends):
            self._digits += 1
        while self._digits < 12 and apart[0] != apart[1] and self.number(apart[0]) == self.number(apart[1]):
            self._digits += 1

    def number(self, value: float | None) -> str:
        if value is None:
            return UNDEFINED
        if self._percent:
            text = f"{value:z,.{min(_decimals(min(self._scale, 1), self._digits), 8) - 2}%}"
        else:
            text = _written(value, self._scale, self._digits)
        return f"+{text}" if self._signed and value > 0 else text

    def interval(self, estimate: Estimate) -> str:
        low, high = estimate.low, estimate.high
        if low == high:
            return ""
        return f"[{'-inf' if low is None else self.number(low)}, {'inf' if high is None else self.number(high)}]"

    def with_interval(self, estimate: Estimate) -> str:
        return f"{self.number(estimate.value)} {self.interval(estimate)}".strip()


def interval(low: float | None, high: float | None, beside: float = 0.0) -> str:
    estimate = Estimate(value=max(abs(end or 0) for end in (low, high, beside)), low=low, high=high)
    return Digits([estimate]).interval(estimate)


def with_interval(estimate: Estimate | None) -> str:
    return "" if estimate is None else Digits([estimate]).with_interval(estimate)


def p_value(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def change(name: str, before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return ""
    if name == "roughness":
        return f"{after / before - 1:+.0%}" if before else ""
    difference = after - before if abs(after - before) > 1e-9 * abs(before) else 0.0
    return ("+" if difference > 0 else "") + number(difference, 4, before)

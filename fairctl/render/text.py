"""Numbers for people to read, and users' text made harmless in each medium."""

import math
import re

from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
UNDEFINED = "n/a"


def printable(text: str) -> str:
    """Control characters spelled out, so that no terminal or XML parser obeys them."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown_safe(text: str) -> str:
    plain = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN.sub(r"\\\g<0>", plain).replace("@", "@&#8203;")


def spreadsheet_safe(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text) else text


def number(value: float | None, digits: int = 3, beside: float = 0.0) -> str:
    """Three decimals for rates, and four significant digits for amounts.

    A tiny value gets an exponent, unless it stands `beside` a larger one, next to which it is simply zero.
    """
    if value is None:
        return UNDEFINED
    size = abs(value)
    if size >= 1e12 or (size and max(size, abs(beside)) < 2 * 10**-digits):
        return f"{value:.2g}"
    decimals = digits if size < 10 else max(0, digits - int(math.log10(size)))
    return f"{value:z,.{decimals}f}"


def interval(low: float | None, high: float | None, beside: float = 0.0) -> str:
    if low is None and high is None:
        return ""
    start = "-inf" if low is None else number(low, beside=beside or high or 0)
    return f"[{start}, {'inf' if high is None else number(high, beside=beside)}]"


def with_interval(metric: Metric | None) -> str:
    if metric is None:
        return ""
    # A share is read against 1, but an amount may be on any scale.
    scale = 1.0 if CATALOGUE[metric.metric].range[1] == 1 else 0.0
    return (
        f"{number(metric.value, beside=scale or metric.high or 0)} {interval(metric.low, metric.high, scale)}".strip()
    )


def p_value(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def change(name: str, before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return ""
    if name == "roughness":
        return f"{after / before - 1:+.0%}" if before else ""
    difference = after - before if abs(after - before) > 1e-9 * abs(before) else 0.0
    return ("+" if difference > 0 else "") + number(difference, 4, before)

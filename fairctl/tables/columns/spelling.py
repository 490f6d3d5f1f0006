"""The ways in which people write a number: decimal marks, grouping, signs and currencies."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairctl.base.arrays import Bools

CURRENCY = r"(?:us|[acr])?[$€£¥₹]|usd|eur|gbp|chf"
_SPACES = " \u00a0\u202f\u2009"
GROUPING = f"'’{_SPACES}"
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(decimal: str, grouped: str) -> str:
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?$"


def _in_threes(thousands: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{thousands}{GROUPING}]\d{{3}})+"


_IN_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"
PATTERNS = {".": _number_pattern(".", f"{_in_threes(',')}|{_IN_LAKHS}"), ",": _number_pattern(",", _in_threes("."))}


def matches(text: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.fill_null(pc.match_substring_regex(text, pattern), False))


def without_signs(text: pa.Array) -> pa.Array:
    for pattern, replacement in (
        ("[−–]", "-"),
        (rf"^([-+(]?)(?:{CURRENCY})[{_SPACES}]*", r"\1"),
        (rf"[{_SPACES}]*(?:{CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text

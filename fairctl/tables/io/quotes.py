"""Where the records of delimited text end, given its quotes. It takes a few array passes, however untidy the text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairctl.base.arrays import Bools, Ints

Bytes = NDArray[np.uint8]
QUOTE, SPACE, LF, CR = b'" \n\r'


@dataclass
class Quoting:
    changes: Ints
    """The positions at which quoted text begins and ends, in turn."""
    fault: int | None = None
    """The first position at which a quoted cell goes on after its closing quote."""
    padding: Ints | None = None
    """The spaces around quoted cells."""
    standard: bool = True
    """False if a quote stands in an unquoted cell, as in 5" disk, which other readers might refuse."""


def line_ends(content: bytes, text: Bytes) -> Ints:
    """The position of the last byte of each line end. A last CR may be half of one, and is left for later."""
    ends = np.flatnonzero(text == LF)
    if b"\r" in content:
        returns = np.flatnonzero(text[:-1] == CR)
        if len(alone := returns[text[returns + 1] != LF]):
            ends = np.sort(np.concatenate([ends, alone]))
    return ends


def quoting(text: Bytes, delimiter: int) -> Quoting:
    """`text` holds whole lines, and begins outside quotes."""
    quotes = np.flatnonzero(text == QUOTE)
    # Position -1 is the last line end, which is just what comes before the first cell.
    before, after = text.take(quotes[::2] - 1), text[1:].take(quotes[1::2])
    if all((_is_edge(side, delimiter) | (side == QUOTE)).all() for side in (before, after)):
        return Quoting(quotes)
    apart = np.diff(quotes) > 1
    firsts, lasts = quotes[np.append(True, apart)], quotes[np.append(apart, True)]
    padded = _by_runs(text, delimiter, firsts, lasts, padded=delimiter != SPACE)
    # A quote after a space may also be plain text, as in: he said, "no" twice.
    plain = padded if padded.fault is None else _by_runs(text, delimiter, firsts, lasts, padded=False)
    return plain if plain.fault is None else padded


def _by_runs(text: Bytes, delimiter: int, firsts: Ints, lasts: Ints, *, padded: bool) -> Quoting:
    """Each run of quotes is even and changes nothing, or is odd. An odd one at the start of a cell turns quoting on
    or off. Elsewhere it closes a cell or is plain text, and either way quoting is off after it."""
    before = _past_spaces(text, firsts - 1, -1) if padded else firsts - 1
    after = _past_spaces(text, lasts + 1, 1) if delimiter != SPACE else lasts + 1
    at_start, odd = _is_edge(text[before], delimiter), (lasts - firsts) % 2 == 0
    turns = np.cumsum(odd & at_start)
    inside_after = (turns - np.maximum.accumulate(np.where(odd & ~at_start, turns, 0))) % 2 == 1
    inside_before = np.append(False, inside_after[:-1])
    opens = ~inside_before & at_start
    closes = (inside_before | opens) & ~inside_after
    faults = lasts[closes & ~_is_edge(text[after], delimiter)]
    padding = np.concatenate([_between(before[opens], firsts[opens]), _between(lasts[closes], after[closes])])
    return Quoting(
        firsts[inside_before != inside_after],
        int(faults[0]) if len(faults) else None,
        np.sort(padding) if len(padding) else None,
        bool((inside_before | at_start).all()),
    )


def _is_edge(characters: Bytes, delimiter: int) -> Bools:
    return (characters == delimiter) | (characters == LF) | (characters == CR)


def _past_spaces(text: Bytes, positions: Ints, step: int) -> Ints:
    moving = np.flatnonzero(text[positions] == SPACE)
    while len(moving):
        positions[moving] += step
        moving = moving[text[positions[moving]] == SPACE]
    return positions


def _between(lows: Ints, highs: Ints) -> Ints:
    """All the positions strictly between each low and its high."""
    sizes = highs - lows - 1
    return np.repeat(highs - np.cumsum(sizes), sizes) + np.arange(sizes.sum())

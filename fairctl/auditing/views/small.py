"""What may be shown of small groups in a page that is passed on."""

LEAST_ROWS = 5


def is_hidden(rows: float, *, show_small: bool = False) -> bool:
    """Whether so few people get a count, and no rate, mean, ratio or chart."""
    return not show_small and 0 < rows < LEAST_ROWS

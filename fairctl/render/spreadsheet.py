"""Figures as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import fields

from fairctl.metrics.record import Metric
from fairctl.render.text import spreadsheet_safe


def metrics_csv(metrics: Sequence[Metric]) -> str:
    names = [column.name for column in fields(Metric)]
    return rows_csv(names, ([getattr(metric, name) for name in names] for metric in metrics))


def rows_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for values in rows:
        writer.writerow(
            spreadsheet_safe(v) if isinstance(v, str) else str(v).lower() if isinstance(v, bool) else v for v in values
        )
    return text.getvalue()

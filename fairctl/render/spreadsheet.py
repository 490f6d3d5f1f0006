"""Metrics as CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import fields

from fairctl.metrics.record import Metric
from fairctl.render.text import spreadsheet_safe


def metrics_csv(metrics: Sequence[Metric]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = [column.name for column in fields(Metric)]
    writer.writerow(names)
    for metric in metrics:
        values = (getattr(metric, name) for name in names)
        writer.writerow(
            spreadsheet_safe(v) if isinstance(v, str) else str(v).lower() if isinstance(v, bool) else v for v in values
        )
    return text.getvalue()

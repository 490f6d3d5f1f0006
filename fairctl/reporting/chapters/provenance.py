"""The last chapter: how the page was made, and from what."""

import hashlib
import os
import shlex
from collections.abc import Mapping
from typing import Any

from fairctl.base.version import VERSION
from fairctl.render.layout import Section
from fairctl.reporting.contents import Contents, Part, Record
from fairctl.reporting.settings import ReportSettings
from fairctl.tables.io.source import Source
from fairctl.tables.table import Table

CSV_OPTIONS = ("delimiter", "encoding", "decimal")
_NOT_IN_COMMAND = ("threads", "progress", "worst_pairs")


def provenance_part(
    source: object, table: Table | None, record: Record, contents: Contents, given: Mapping[str, Any]
) -> Part:
    sampled = [metric.metric for metric in contents.audit.metrics if metric.sampled] if contents.audit else []
    sampled += [what for part in contents.parts for what in part.sampled]
    measured_by = f"; measured by {record.fairctl}" if record.fairctl != VERSION else ""
    entries = {
        "Command": _command(source, given),
        "Input SHA-256": source.sha256() if isinstance(source, Source) else _frame_hash(table) if table else "",
        "Rows": f"{record.rows:,}, from {record.input}",
        "Version": f"fairctl {VERSION}{measured_by}",
        "Seed": str(record.seed),
        "Sampled": ", ".join(dict.fromkeys(sampled)) or "nothing",
        "In-sample": "; ".join([*(what for part in contents.parts for what in part.in_sample), contents.in_sample]),
    }
    rows = [[name, entry] for name, entry in entries.items() if entry]
    return Part("Provenance", tables=[Section("", ["", ""], rows, prose=True)])


def _command(source: object, given: Mapping[str, Any]) -> str:
    """The command that makes this page. Options that change nothing in it are left out, so the bytes repeat."""
    words = ["fairctl", "report", _written(source)]
    reading = {name: getattr(source, name) for name in CSV_OPTIONS} if isinstance(source, Source) else {}
    options = ReportSettings.options()
    for name, value in sorted({**given, **reading}.items()):
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif name in options and options[name].option.whole and isinstance(value, tuple):
            words += [word for item in value for word in (flag, item)]
        elif value is not None and value is not False and name not in _NOT_IN_COMMAND:
            words += [flag, _written(value)]
    return shlex.join(words)


def _written(value: object) -> str:
    if isinstance(value, Source):
        return os.fspath(value.path)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return ",".join(f'"{item}"' if "," in str(item) else str(item) for item in value)
    return str(value) if isinstance(value, str | int | float | os.PathLike) else f"<{type(value).__name__}>"


def _frame_hash(table: Table) -> str:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.arrow().combine_chunks())
    return f"{hashlib.sha256(sink.getvalue()).hexdigest()} (of the frame as an Arrow stream)"

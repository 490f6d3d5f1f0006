"""Findings: one flat list of metrics, from which every format is rendered."""

import os
from collections.abc import Callable, Collection
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from fairctl.base.document import Document
from fairctl.base.errors import InputError, quoted, require, require_choice, suggestion
from fairctl.base.files import PathLike, write_whole
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.markdown import markdown
from fairctl.render.spreadsheet import metrics_csv
from fairctl.render.terminal import WIDTH, terminal
from fairctl.results.display import Displayed
from fairctl.tables.columns.groups import UNKNOWN

if TYPE_CHECKING:
    import polars as pl

FORMAT_OF_EXTENSION = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".xml": "junit"}


class Findings(Document, Displayed):
    INDENT: ClassVar[int] = 1
    FORMATS: ClassVar[tuple[str, ...]]
    metrics: list[Metric]

    @cached_property
    def _by_place(self) -> dict[tuple[str | None, ...], Metric]:
        return {(m.score, m.metric, m.attribute, m.group, m.segment, m.feature): m for m in self.metrics}

    @cached_property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(metric.score for metric in self.metrics))

    @cached_property
    def segments(self) -> list[str]:
        return list(dict.fromkeys(metric.segment for metric in self.metrics if metric.segment is not None))

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Each attribute's groups."""
        found: dict[str, dict[str, None]] = {}
        for metric in self.metrics:
            if metric.attribute is not None:
                names = found.setdefault(metric.attribute, {})
                if metric.metric == "count" and metric.group is not None:
                    names[metric.group] = None
        return {attribute: list(names) for attribute, names in found.items()}

    def get(
        self,
        metric: str,
        attribute: str | None = None,
        group: str | None = None,
        *,
        score: str | None = None,
        segment: str | None = None,
        feature: str | None = None,
    ) -> Metric | None:
        """One metric, by default of the last score and of all rows. None if it was not computed."""
        _require_among("metric", metric, CATALOGUE)
        score = self.scores[-1] if score is None else score
        return self._by_place.get((score, metric, attribute, group, segment, feature))

    def value(
        self,
        metric: str,
        attribute: str | None = None,
        group: str | None = None,
        *,
        score: str | None = None,
        segment: str | None = None,
        feature: str | None = None,
    ) -> float | None:
        """One metric's value. None if it is undefined, or was not computed."""
        found = self.get(metric, attribute, group, score=score, segment=segment, feature=feature)
        if found is None:
            _require_among("score", score, self.scores)
            _require_among("attribute", attribute, self.groups)
            _require_among("segment", segment, self.segments)
            if attribute and self.groups[attribute] and group != UNKNOWN:
                _require_among("group", group, self.groups[attribute])
        return None if found is None else found.value

    def table(self) -> "pl.DataFrame":
        import polars as pl

        kinds = {"rows": pl.Int64, "sampled": pl.Boolean, "simultaneous": pl.Boolean}
        kinds |= dict.fromkeys(("value", "low", "high", "chance", "p_value", "deviation"), pl.Float64)
        schema = {column.name: kinds.get(column.name, pl.String) for column in fields(Metric)}
        return pl.DataFrame([vars(metric) for metric in self.metrics], schema=schema)

    def render(self, format: str = "table", *, width: int = WIDTH, colour: bool = False) -> str:
        return self._drawn(format, self.sections, width, colour)

    def _drawn(self, format: str, sections: Callable[[], list[Section]], width: int, colour: bool) -> str:
        require_choice("--format", format, self.FORMATS)
        if format == "json":
            return self.to_json()
        if format == "csv":
            return metrics_csv(self.metrics)
        return markdown(sections()) if format == "markdown" else terminal(sections(), width, colour=colour)

    def save(self, path: PathLike, format: str | None = None) -> None:
        write_whole(path, self.render(format or format_of(path)))


def _require_among(noun: str, name: str | None, known: Collection[str]) -> None:
    if name is not None and name not in known:
        raise InputError(
            f"There is no {noun} {quoted(name)}. {suggestion(str(name), list(known)) if known else ''}".strip()
        )


def format_of(path: PathLike) -> str:
    extension = os.path.splitext(path)[1].lower()
    require(
        extension in FORMAT_OF_EXTENSION or not extension,
        f"Metrics cannot be written as {extension}. Use {', '.join(FORMAT_OF_EXTENSION)}, or give --format.",
    )
    return FORMAT_OF_EXTENSION.get(extension, "table")

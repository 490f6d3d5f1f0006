"""One SELECT, built from named working values. It gives every column of a table, and one more."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairctl.base.errors import quoted, require
from fairctl.sql.dialects import DIALECTS
from fairctl.sql.expressions import case, indented
from fairctl.sql.settings import QuerySettings
from fairctl.tables.conventions import Conventions
from fairctl.tables.table import name_key

_NAME_PART = r'"(?:[^"]|"")+"|[^."]+'
TERMS = 40
"""Engines limit the depth of an expression, so a longer sum or list of conditions is taken in parts."""


@dataclass
class Step:
    """Values that need only the steps before, and this step's joins."""

    joins: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)

    def selected(self) -> str:
        return _listed([f"{expression} AS {name}" for name, expression in self.values.items()])


class Query:
    def __init__(self, settings: QuerySettings, name: str, conventions: Conventions) -> None:
        self.settings, self.dialect, self._name = settings, DIALECTS[settings.dialect], name
        self.conventions = conventions
        if self.dialect.plain_name is None:
            settings.refuse(
                f"does not apply to {settings.dialect}, where quotes leave a name's case alone", "keep_case"
            )
        # One query may read another's result, and their working columns must not clash.
        self._prefix = f"fairctl_{zlib.crc32(name.lower().encode()) & 0xFFF:03x}_"
        self._names: set[str] = set()
        self._tables: dict[str, str] = {}
        self._steps: list[Step] = []
        self._step_of: dict[str, int] = {}
        self._conditions: list[str] = []
        self.has_knots = False
        self.knots_file: str | None = None
        """The CSV text of the table that the query reads, if its knots are kept apart."""

    def column(self, name: str) -> str:
        require(
            name_key(name) != name_key(self._name),
            f"The query reads a column {quoted(name)}, so its result needs another name. Give one with --as.",
        )
        return f"t.{self._identifier(name)}"

    def knots_table(self) -> str | None:
        if self.settings.knots is None:
            return None
        path = Path(self.settings.knots)
        require(path.suffix.lower() == ".csv", "--knots needs a file named after its table, as in knots.csv.")
        return self._table_name(path.stem, "--knots")

    def let(self, hint: str, expression: str) -> str:
        """A name for a value, which is computed once for each row."""
        name, step = self.new_name(hint), self._step_for(expression)
        self._steps[step].values[name] = expression
        self._step_of[name] = step + 1
        return name

    def total(self, hint: str, terms: Sequence[str]) -> str:
        while len(terms) > TERMS:
            terms = [self.total(hint, terms[start : start + TERMS]) for start in range(0, len(terms), TERMS)]
        return self.let(hint, "\n+ ".join(terms))

    def table(self, hint: str, select: str) -> str:
        name = self.new_name(hint)
        self._tables[name] = select
        return name

    def join(self, table: str, condition: str) -> str:
        """The alias of the one row of `table`, if any, that meets the condition. There it is called {row}."""
        alias, step = self.new_name("row"), self._step_for(condition)
        self._steps[step].joins.append(f"LEFT JOIN {table} {alias} ON {condition.format(row=alias)}")
        self._step_of[alias] = step
        return alias

    def only_if(self, condition: str) -> None:
        """The result is NULL for the rows that fail this."""
        if len(self._conditions) == TERMS:
            self._conditions = [f"{self.let('valid', self._if_valid('1'))} = 1"]
        self._conditions.append(condition)

    def new_name(self, hint: str) -> str:
        stem = self._prefix + re.sub(r"[^a-z0-9]+", "_", hint.lower())[:30].strip("_")
        name, count = stem, 1
        while name in self._names:
            count += 1
            name = f"{stem}_{count}"
        self._names.add(name)
        return name

    def text(self, result: str) -> str:
        source = self._table_name(self.settings.table, "--table")
        added = f"{self._if_valid(result)} AS {self._identifier(self._name)}"
        tables, select = self._lateral(source, added) if self.dialect.lateral else self._stepwise(source, added)
        named = ",\n".join(f"{name} AS (\n{body}\n)" for name, body in (self._tables | tables).items())
        return f"WITH {named}\n{select}\n" if named else f"{select}\n"

    def _lateral(self, source: str, added: str) -> tuple[dict[str, str], str]:
        lines = ["SELECT t.*,", indented(added), f"FROM {source} t"]
        for step in self._steps:
            end = f"{self.dialect.fence}) {self.new_name('step')}"
            lines += [*step.joins, f"{self.dialect.lateral} (SELECT", step.selected(), end]
        return {}, "\n".join(lines)

    def _stepwise(self, source: str, added: str) -> tuple[dict[str, str], str]:
        tables, order = {}, []
        if self.dialect.keeps_order and any(step.joins for step in self._steps):
            order = [f"ORDER BY {self.let('position', 'ROW_NUMBER() OVER ()')}"]
        for step in self._steps:
            lines = ["SELECT t.*,", step.selected(), f"FROM {source} t", *step.joins, self.dialect.fence]
            source = self.new_name("step")
            tables[source] = "\n".join(filter(None, lines))
        working = _listed([name for step in self._steps for name in step.values])
        star = f"t.* {self.dialect.exclude} (\n{working}\n)" if self.dialect.exclude else "t.*"
        return tables, "\n".join([f"SELECT {star},", indented(added), f"FROM {source} t", *order])

    def _if_valid(self, result: str) -> str:
        return case([("\n  AND ".join(self._conditions), result)]) if self._conditions else result

    def _step_for(self, expression: str) -> int:
        """The first step that has all that the expression uses."""
        step = max((self._step_of.get(name, 0) for name in re.findall(self._prefix + r"\w*", expression)), default=0)
        if step == len(self._steps):
            self._steps.append(Step())
        return step

    def _identifier(self, name: str) -> str:
        return self.dialect.identifier(name, keep_case=self.settings.keep_case)

    def _table_name(self, name: str, flag: str) -> str:
        require(
            re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name),
            f'{flag} needs the name of a table, as in scores or risk."Scores 2025", not {quoted(name)}.',
        )
        return ".".join(
            self.dialect.identifier(part[1:-1].replace('""', '"'), keep_case=True)
            if part.startswith('"')
            else self._identifier(part)
            for part in re.findall(_NAME_PART, name)
        )


def _listed(items: Sequence[str]) -> str:
    return indented(",\n".join(items))

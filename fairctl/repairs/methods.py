"""The methods of repair. Each is the module `fit` in the folder of its name, imported only when it is used."""

from importlib import import_module
from typing import Protocol, cast

from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.repairs.repair import Repair
from fairctl.repairs.settings import MethodName, MitigateSettings
from fairctl.tables.table import Table


class Method(Protocol):
    def columns(self, settings: MitigateSettings) -> list[str | None]:
        """The columns that the fit reads."""

    def fit(self, table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Repair: ...


def method_named(name: MethodName) -> Method:
    return cast(Method, import_module(f"fairctl.repairs.{name}.fit"))

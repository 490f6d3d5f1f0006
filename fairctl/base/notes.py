"""Remarks that travel with a result. The command line prints them on stderr."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Note:
    level: Literal["note", "warning"]
    text: str


class Notes(list[Note]):
    def note(self, text: str) -> None:
        self._add(Note("note", text))

    def warn(self, text: str) -> None:
        self._add(Note("warning", text))

    def _add(self, note: Note) -> None:
        if note not in self:
            self.append(note)

"""Everything that goes to stderr: notes, summaries, errors and the progress bar."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from fairctl.base.notes import Note
    from fairctl.render.layout import Section

PATIENCE = 0.3
"""Seconds before a progress bar appears."""


def in_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width_of(stream: TextIO) -> int:
    return max(60, shutil.get_terminal_size().columns) if stream.isatty() else 80


class Console:
    def __init__(self, *, quiet: bool) -> None:
        self.quiet = quiet
        self._started = time.monotonic()
        self._bar: Any = None
        self._step = ""

    def progress(self, step: str, done: int, total: int | None) -> None:
        if self.quiet or time.monotonic() - self._started < PATIENCE or not sys.stderr.isatty():
            return
        if done == total and step == "Writing rows":
            # The rows are about to reach stdout, which may be this terminal.
            self.clear()
            return
        from rich import console, progress

        from fairctl.render.text import printable

        if self._bar is None:
            columns = (
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
            )
            self._bar = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.start()
        if step != self._step:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(printable(step), total=total)
            self._step = step
        self._bar.update(self._bar.task_ids[0], completed=done)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar, self._step = None, ""

    def say(self, level: str, text: str) -> None:
        from fairctl.render.text import printable

        self.clear()
        colour = {"error": "31", "warning": "33"}.get(level)
        tag = f"\x1b[1;{colour}m{level}:\x1b[0m" if colour and in_colour(sys.stderr) else f"{level}:"
        sys.stderr.write(f"{tag} {printable(text)}\n")

    def notes(self, notes: Iterable["Note"]) -> None:
        self.clear()
        for note in notes:
            if note.level == "warning" or not self.quiet:
                self.say(note.level, note.text)

    def summary(self, sections: Sequence["Section"]) -> None:
        from fairctl.render.terminal import terminal

        self.clear()
        if sections and not self.quiet:
            sys.stderr.write(terminal(sections, width_of(sys.stderr), colour=in_colour(sys.stderr)) + "\n")

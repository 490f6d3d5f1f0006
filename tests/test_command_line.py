"""A plain command line is read without typer, and means what it would with it."""

from importlib import import_module

import pytest
import typer.main
from hypothesis import given, settings
from hypothesis import strategies as st

from fairctl.cli.app import COMMANDS, program
from fairctl.cli.command import Command


@pytest.mark.parametrize("name", COMMANDS)
def test_plain_words_are_read_as_typer_reads_them(name):
    ours = Command(getattr(import_module(f"fairctl.cli.{name}"), name))
    theirs = typer.main.get_command(program([name])).commands[name]
    flags = [flag for parameter in theirs.params for flag in parameter.opts if flag.startswith("-")]
    word = st.sampled_from(["a.csv", "-", "", "-1", "x=1", "--", "--help", "-ofile", "--as=x", *flags])
    required = [[p.opts[0], "x"] if p.opts[0][0] == "-" else ["x"] for p in theirs.params if p.required]
    read = []

    @settings(max_examples=30)
    @given(st.lists(st.tuples(st.sampled_from(flags), word) | st.tuples(word), max_size=3))
    def check(pairs):
        words = [word for pair in [*required, *pairs] for word in pair]
        if (typed := ours.read_plain(words)) is not None:
            given = theirs.make_context(name, list(words)).params
            assert typed == {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v or v == ""}
            read.append(words)

    check()
    assert len(read) > 3

"""Setting up tab completion. click writes the script, and this puts it where the shell will find it."""

import os
from collections.abc import Callable
from pathlib import Path

import click

_PLACES = {
    "bash": (".bash_completions/fairctl.sh", ".bashrc", "source ~/.bash_completions/fairctl.sh"),
    "zsh": (".zfunc/_fairctl", ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit"),
    "fish": (".config/fish/completions/fairctl.fish", None, ""),
}
"""For each shell: the script, the start-up file, and the line there that loads the script."""


def completion_options(function: Callable[..., None]) -> Callable[..., None]:
    for flag, action, help in (
        ("--show-completion", _show, "Print that script."),
        ("--install-completion", _install, "Install a script for tab completion in bash, zsh or fish."),
    ):
        option = click.option(flag, is_flag=True, is_eager=True, expose_value=False, callback=action, help=help)
        function = option(function)
    return function


def _show(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        click.echo(_script(context))
        context.exit()


def _install(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if not asked or context.resilient_parsing:
        return
    if _shell() not in _PLACES:
        context.fail("SHELL is not bash, zsh or fish. In PowerShell, add --show-completion's output to $PROFILE.")
    script, start_up, line = _PLACES[_shell()]
    path = Path.home() / script
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_script(context))
        if start_up:
            with open(Path.home() / start_up, "a+b") as file:
                file.seek(0)
                if line.encode() not in file.read():
                    file.write(f"\n{line}\n".encode())
    except OSError as error:
        context.fail(f"Cannot write {error.filename}: {error.strerror}.")
    click.echo(f"Wrote {path}. Completion starts in the next terminal that you open.")
    context.exit()


def _shell() -> str:
    return Path(os.environ.get("SHELL") or "powershell").name


def _script(context: click.Context) -> str:
    from click.shell_completion import get_completion_class

    completer = get_completion_class(_shell())
    if completer is None:
        context.fail("There is no completion for this shell. Set SHELL to bash, zsh or fish.")
    return completer(context.command, {}, "fairctl", "_FAIRCTL_COMPLETE").source()

"""The command line: one file per command. Only typer is imported until a command runs."""

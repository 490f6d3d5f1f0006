"""The command line: one file per command. Only click is imported until a command runs."""

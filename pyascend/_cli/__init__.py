"""The command line. Each command is one file, which is listed in `main.COMMANDS` and has:

- a docstring, whose first line is the command's help;
- `add_arguments(parser)`;
- `run(arguments)`, which returns the exit status, or raises UsageError.

Every run imports all of those files, so each imports what is slow or optional inside `run`.
"""


class UsageError(Exception):
    """The user's mistake. It is printed as one line, and the exit status is 2."""

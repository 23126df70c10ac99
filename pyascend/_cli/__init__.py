"""The command line. Every run imports every command, so each imports what is slow only to run."""


class UsageError(Exception):
    """The user's mistake. It is printed as one line, and the exit status is 2."""

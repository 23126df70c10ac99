"""The kinds of an audit's findings. They are here so that the command line needs no torch."""

KINDS = ("refused", "differs", "aicpu", "unlisted")  # worst first

"""An audit's report. It needs no torch, so the process that supervises a program can keep one."""

KINDS = ("refused", "differs", "aicpu", "waits", "unlisted")  # of findings, worst first

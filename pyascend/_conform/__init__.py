"""Holds a set of aclnn libraries against pyascend, for the `conform` command.

cases       a seeded set of calls, as host arrays
library     makes a call through ctypes, with device memory and a stream, as CANN requires
worker      does that in a child process, which may crash
comparison  sets the outcome beside the verdict and pyascend's answer
report      runs them all, and prints
"""

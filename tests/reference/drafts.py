"""Runs a block of a test once for each plan that the planner drafts."""

import pyascend
from pyascend._bindings.report import forced_draft


def each_draft(op, *operands, **options):
    """Yields each draft's explanation, while all calls are forced to run by that draft."""
    number, drafts = 0, 1
    while number < drafts:
        with forced_draft(number):
            try:
                plan = pyascend.explain(op, *operands, **options)
            except pyascend.AclnnError:
                return
            yield plan
        number, drafts = number + 1, plan._drafts

"""What a chip would do with a call, by the tables in _rules/entry_points.py and _rules/units.py.

arguments      reads one argument, with no element data
calls          the call as it was written, and as the device sees it
device_dtypes  the dtypes that CANN's source picks
first_phase    the checks that it makes
stages         the kernels that the device then launches
notes          what is surprising in the dtypes
hazards        what may go wrong on the device
goal           whose answers advice aims at: the chip's present ones, or torch's
common_dtype   the dtypes that the inputs could be given, and what each does to the answers
advice         a rewrite that stays on the AI Core, which pair_advice and mask_advice search for
examination    puts all that together, beside what pyascend's own call would do
tables         prints the facts, for the docs
"""

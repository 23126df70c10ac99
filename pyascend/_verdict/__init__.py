"""What a chip would do with a call, by the tables in _rules/entry_points.py and _rules/units.py.

arguments     reads the caller's arguments into a DeviceCall, with no element data
first_phase   the checks in CANN's source, and the compute dtype
stages        the kernels that the device then launches
notes         what is surprising in its dtypes
hazards       what may go wrong on the device
goal          whose answers advice aims at: the chip's present ones, or torch's
common_dtype  the dtypes that both inputs could be given, and what each does to the answers
advice        searches those for a rewrite that stays on the AI Core
examination   puts all that together, beside what pyascend's own call would do
tables        prints the facts, for the docs
"""

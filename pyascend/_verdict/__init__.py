"""What a chip would do with a call, by the tables in _rules/entry_points.py and _rules/units.py.

arguments    reads one argument
calls        the call as it was written, and as the device gets it
first_phase  the checks that CANN's source makes
stages       the kernels that the device then launches
hazards      what is surprising in a call, and what may go wrong on the device
answers      which dtypes and scalars give the answers of a call, on the chip or in torch
advice       the search for a rewrite that stays on the AI Core
examination  puts all that together, beside what pyascend's own call would do
"""

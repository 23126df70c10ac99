# Every layer numbers a call's operands alike: the output first, and then the inputs.

cdef enum:
    OUT = 0
    FIRST_INPUT = 1
    MAX_OPERANDS = 4

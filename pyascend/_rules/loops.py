"""What the kernels do."""

from __future__ import annotations

from enum import IntEnum


class Operation(IntEnum):
    LESS = 0
    LESS_EQUAL = 1
    EQUAL = 2
    NOT_EQUAL = 3
    OR = 4
    AND = 5
    XOR = 6
    NOT = 7
    SELECT = 8  # of a mask, the value where it is true, and the value where it is false
    ANY = 9
    ALL = 10
    COUNT_NONZERO = 11
    COPY = 12
    FILL = 13  # of a mask and a value, which it stores only where the mask is true
    IS_INF = 14
    IS_FINITE = 15
    IS_CLOSE = 16


COMPARISONS = (Operation.LESS, Operation.LESS_EQUAL, Operation.EQUAL, Operation.NOT_EQUAL)
REDUCTIONS = (Operation.ANY, Operation.ALL, Operation.COUNT_NONZERO)
INPUT_COUNTS = {
    **dict.fromkeys(Operation, 2),
    **dict.fromkeys((*REDUCTIONS, Operation.NOT, Operation.COPY), 1),
    **dict.fromkeys((Operation.IS_INF, Operation.IS_FINITE), 1),
    Operation.SELECT: 3,
}

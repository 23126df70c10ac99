"""What a verdict's advice must know of the operators, to rewrite a call and keep its answers."""

from __future__ import annotations

import math
from typing import NamedTuple

from .operators import BY_NAME, OPERATORS, Operator

ALL_ONES = None  # for an input: the integer with every bit of the first input's dtype set


class Identity(NamedTuple):
    """Another operator, which gives the same answers on these of the call's inputs."""

    operator: Operator
    inputs: tuple[int | None, ...]


# Each is of use where the other operator has AI Core kernels for more dtypes.
IDENTITIES = {
    **{op.name: Identity(BY_NAME[op.opposite], (1, 0)) for op in OPERATORS if op.opposite},
    "masked_fill": Identity(BY_NAME["where"], (1, 2, 0)),
    "bitwise_not": Identity(BY_NAME["bitwise_xor"], (0, ALL_ONES)),
}

NOT_EQUAL = BY_NAME["ne"]  # with 0, it makes a mask of any dtype that it takes

# If t is the largest value of x's dtype that is at most s, then x > s exactly where x > t, and
# x <= s exactly where x <= t. The other two orderings need the smallest that is at least s.
SCALAR_ROUNDS_TOWARDS = {"gt": -math.inf, "le": -math.inf, "lt": math.inf, "ge": math.inf}

# Why an operator's answers can change even in a dtype that holds all its inputs' values.
DEPENDS_ON_DTYPE = {
    "bitwise_not": "a wider dtype has more bits to invert",
    "isclose": "the tolerance is then computed in another dtype",
}

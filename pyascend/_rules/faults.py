"""Why the core refuses a call. It reports a code and an operand, and each front end words that."""

from __future__ import annotations

from enum import IntEnum

from .operators import Operator
from .platforms import PLATFORMS, Platform


class Fault(IntEnum):
    """Each but NO_FAULT has the status ACLNN_ERR_PARAM_INVALID."""

    NO_FAULT = 0
    UNLISTED_OPERATOR = 1  # CANN's documents do not list it for the platform
    TENSOR_DTYPE = 2  # an input tensor's dtype is outside the operator's list
    SCALAR_DTYPE = 3  # the platform has no scalar of that dtype
    OUT_DTYPE = 4  # the platform has no tensor of `out`'s dtype
    NO_COMPUTE_DTYPE = 5  # the inputs' dtypes do not promote
    BOOL_OUT = 6  # `out` is bool, but a bitwise result is not
    RANK_TOO_HIGH = 7
    NO_BROADCAST = 8  # the inputs' shapes do not broadcast
    TOO_MANY_ELEMENTS = 9  # they broadcast to more than 2**56
    OUT_SHAPE = 10  # `out` does not have the broadcast shape
    UNSOUND_MEMORY = 11  # the front end said so, and knows why
    READ_ONLY_OUT = 12
    SELF_OVERLAP = 13  # two elements of `out` share a byte
    SCALAR_TOO_WIDE = 14  # a bitwise scalar fits the tensor's width neither signed nor unsigned


# The faults by which a call steps outside what CANN's documents list for the platform.
UNLISTED = (Fault.UNLISTED_OPERATOR, Fault.TENSOR_DTYPE, Fault.SCALAR_DTYPE, Fault.OUT_DTYPE)


def why_unlisted(operator: Operator, platform: Platform) -> str:
    """For UNLISTED_OPERATOR, with a way out. It names no operand, so all front ends share it."""
    relative = next(
        other
        for other in PLATFORMS
        if other.family is platform.family and operator.input_dtypes(other)
    )
    return (
        f"CANN's documents do not list {operator.cann_name} for {platform.name}; to compute it "
        f"by the rules of that chip's family, use the platform {relative.name}"
    )

"""Why the core refuses a call. src/core/call has the words for each cause."""

from __future__ import annotations

from enum import IntEnum


class Fault(IntEnum):
    """In the order of the checks. Each but NO_FAULT has the status ACLNN_ERR_PARAM_INVALID."""

    NO_FAULT = 0
    UNLISTED_OPERATOR = 1  # CANN's documents do not list it for the platform
    TENSOR_DTYPE = 2  # an input tensor's dtype is outside the operator's list
    SCALAR_DTYPE = 3  # a scalar's is
    OUT_DTYPE = 4  # `out`'s is
    UNSIGNED_MIX = 5  # a wide unsigned dtype meets another dtype
    FLOAT_SCALAR = 6  # a bitwise operator is given a float
    NO_SCALAR_FORM = 7  # the operator takes the tensor's dtype, but not beside a scalar
    UNFIT_OUT = 8  # `out`'s dtype is listed, but cannot take this result
    MIXED_FORMATS = 9
    RANK_TOO_HIGH = 10
    UNKNOWN_AXIS = 11
    REPEATED_AXIS = 12
    VALUE_WITH_AXES = 13  # a fill value is neither a scalar nor a 0-d tensor
    NO_BROADCAST = 14  # the inputs' shapes do not broadcast
    TOO_MANY_ELEMENTS = 15  # they broadcast to more than SIZE_LIMIT
    OUT_SHAPE = 16  # `out` does not have the result's shape
    UNSOUND_MEMORY = 17  # the front end said so, and knows why
    READ_ONLY_OUT = 18
    SELF_OVERLAP = 19  # two elements of `out` share a byte
    SCALAR_TOO_WIDE = 20  # a bitwise scalar fits the tensor's width neither signed nor unsigned
    VALUE_OUT_OF_RANGE = 21  # the integer dtype that a value is converted to cannot hold it

    # A described tensor's layout. With the first three, it cannot even be an operand.
    NEGATIVE_SIZE = 22
    NEGATIVE_STORAGE_SIZE = 23
    UNKNOWN_FORMAT = 24
    TOO_LARGE = 25  # a size or a reach is above SIZE_LIMIT
    PRIVATE_FORMAT = 26
    OUTSIDE_STORAGE = 27  # as storageDims gives it
    OUTSIDE_MEMORY = 28


# The faults by which a call steps outside what CANN's documents list for the platform.
UNLISTED = (Fault.UNLISTED_OPERATOR, Fault.TENSOR_DTYPE, Fault.SCALAR_DTYPE, Fault.OUT_DTYPE)

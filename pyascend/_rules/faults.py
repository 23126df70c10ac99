"""Why the core refuses a call. src/core/call has the words for each cause."""

from __future__ import annotations

from enum import IntEnum, auto


class Fault(IntEnum):
    """In the order of the checks. Each but NO_FAULT has the status ACLNN_ERR_PARAM_INVALID."""

    NO_FAULT = 0
    UNLISTED_OPERATOR = auto()  # CANN's documents do not list it for the platform
    TENSOR_DTYPE = auto()  # an input tensor's dtype is outside the operator's list
    SCALAR_DTYPE = auto()  # a scalar's is
    OUT_DTYPE = auto()  # `out`'s is
    UNSIGNED_MIX = auto()  # a wide unsigned dtype meets one that it is not promoted with
    FLOAT_SCALAR = auto()  # a bitwise operator is given a float
    NO_SCALAR_FORM = auto()  # the operator takes the tensor's dtype, but not beside a scalar
    DIFFERENT_DTYPES = auto()  # the operator promotes nothing
    FLOAT_SOURCE = auto()  # a tensor of floats would be stored as integers or bools
    UNFIT_OUT = auto()  # `out`'s dtype is listed, but cannot take this result
    MIXED_FORMATS = auto()
    BAD_TOLERANCE = auto()
    RANK_TOO_HIGH = auto()
    NO_AXES = auto()  # there is to be a result for each axis, and the input has none
    UNKNOWN_AXIS = auto()
    REPEATED_AXIS = auto()
    VALUE_WITH_AXES = auto()  # a fill value is neither a scalar nor a 0-d tensor
    NO_BROADCAST = auto()  # the inputs' shapes do not broadcast
    MASK_SHAPE = auto()  # a mask does not have the sizes of the leading axes
    TOO_MANY_ELEMENTS = auto()  # they broadcast to more than SIZE_LIMIT
    OUT_SHAPE = auto()  # `out` does not have the result's shape
    UNSOUND_MEMORY = auto()  # the front end said so, and knows why
    READ_ONLY_OUT = auto()
    SELF_OVERLAP = auto()  # two elements of `out` share a byte
    SCALAR_TOO_WIDE = auto()  # a bitwise scalar fits the result's width neither signed nor unsigned
    VALUE_OUT_OF_RANGE = auto()  # the dtype that a value is converted to cannot hold it

    # These show only once a filter has counted its hits.
    SOURCE_SHAPE = auto()  # the values do not broadcast to the shape of what is chosen
    SHORT_SOURCE = auto()
    SMALL_OUT = auto()

    # A described tensor's layout. With the first three, it cannot even be an operand.
    NEGATIVE_SIZE = auto()
    NEGATIVE_STORAGE_SIZE = auto()
    UNKNOWN_FORMAT = auto()
    TOO_LARGE = auto()  # a size or a reach is above SIZE_LIMIT
    PRIVATE_FORMAT = auto()
    OUTSIDE_STORAGE = auto()  # as storageDims gives it
    OUTSIDE_MEMORY = auto()


# The faults by which a call steps outside what CANN's documents list for the platform.
UNLISTED = (Fault.UNLISTED_OPERATOR, Fault.TENSOR_DTYPE, Fault.SCALAR_DTYPE, Fault.OUT_DTYPE)

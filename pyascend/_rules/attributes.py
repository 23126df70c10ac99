"""An attribute is an argument that is no operand, such as `axis`. An operator's row lists its own.

The core and the loops get them in one struct, `Attributes`, which has a field for each one here.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class AttributeType(IntEnum):
    AXES = 0  # an int or a tuple of ints, or None for every axis
    FLAG = 1
    TOLERANCE = 2  # a float that is neither negative nor NaN


class Attribute(NamedTuple):
    name: str
    type: AttributeType
    default: object
    is_positional: bool = True  # whether it may also be passed by position, after the inputs


AXIS = Attribute("axis", AttributeType.AXES, None)
KEEPDIMS = Attribute("keepdims", AttributeType.FLAG, False, is_positional=False)
RTOL = Attribute("rtol", AttributeType.TOLERANCE, 1e-05)
ATOL = Attribute("atol", AttributeType.TOLERANCE, 1e-08)
EQUAL_NAN = Attribute("equal_nan", AttributeType.FLAG, False)

ATTRIBUTES = (AXIS, KEEPDIMS, RTOL, ATOL, EQUAL_NAN)

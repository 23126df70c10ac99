"""Words about a checked call. The core words its faults."""

from __future__ import annotations

import warnings

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand
from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules.dtypes import FLOATS
from pyascend._rules.operators import DtypeRule
from pyascend._rules.promotion import Input, Kind


def as_input(operand: Operand) -> Input:
    """What the rules may know of an operand."""
    if operand.is_scalar:
        return Input(operand.dtype_code, Kind.SCALAR)
    return Input(operand.dtype_code, Kind.TENSOR if operand.ndim else Kind.ZERO_D)


def word_wrap(call: CheckedCall) -> str:
    """For a call whose scalar wraps."""
    scalar, dtype = call.scalar, to_numpy(call.promoted_dtype)
    assert scalar is not None
    verb = "overflows" if call.promoted_dtype in FLOATS else "wraps"
    return (
        f"the scalar {scalar.as_array()} {verb} to {cast_scalar(scalar, dtype)} in {dtype} "
        f"on {call.platform.name}"
    )


def warn_of_wrap(name: str, call: CheckedCall) -> None:
    # Where only the bits count, nothing is lost.
    if call.wraps and call.operator.dtype_rule is not DtypeRule.BITWISE:
        # The compiled function between the general path and its caller has no frame.
        warnings.warn(f"{name}: {word_wrap(call)}", RuntimeWarning, stacklevel=3)

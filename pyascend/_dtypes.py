"""NumPy's dtypes, beside the codes by which the rules know them."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from pyascend._bindings.operand import numpy_dtype
from pyascend._errors import shown
from pyascend._rules.dtypes import BF16, DType

NumpyDType: TypeAlias = "np.dtype[Any]"


def to_numpy(code: DType) -> NumpyDType:
    return numpy_dtype(code)


def from_user(dtype: Any) -> NumpyDType | str:
    """A NumPy or torch dtype as NumPy's; anything else as a name for a refusal to show."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) and BF16.numpy_name in dtype:
        to_numpy(BF16)  # NumPy knows the name only once this has imported it
    try:
        understood: NumpyDType = np.dtype(dtype)
    except Exception:  # it reads the argument's attributes, and evaluates text
        return shown(dtype)
    return understood

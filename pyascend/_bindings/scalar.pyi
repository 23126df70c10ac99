from typing import Any

import numpy as np

from pyascend._bindings.operand import Operand
from pyascend._rules.promotion import ValueClass

def cast_scalar(scalar: Operand, dtype: np.dtype[Any]) -> Any: ...
def value_class(scalar: Operand, tensor: Operand) -> ValueClass: ...

from typing import Any

from pyascend._dtypes import DType
from pyascend._engine.operand import Operand

def cast_scalar(scalar: Operand, dtype: DType) -> Any: ...

from typing import Any

from pyascend._dtypes import DType
from pyascend._engine.call import Call

def compute_dtype(call: Call) -> DType: ...
def read_plan(call: Call) -> dict[str, Any]: ...

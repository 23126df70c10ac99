"""Drives the Python or the C front end with NumPy arrays."""

from types import SimpleNamespace

import c_front_end
import numpy as np

from pyascend import acl, aclnn
from pyascend._rules.constants import DTYPES
from reference import generate, model

python_front_end = SimpleNamespace(
    **{name: getattr(module, name) for module in (acl, aclnn) for name in module.__all__}
)
FRONT_ENDS = (python_front_end, c_front_end)
DATA_TYPES = {dtype.short_name: int(data_type) for data_type, dtype in DTYPES.items()}


def fits_a_tensor(array):
    if model.is_scalar(array):
        return False
    return array.dtype.isnative and not any(stride % array.itemsize for stride in array.strides)


def placed(rng, array):
    """The same values in a random layout."""
    while True:
        where = generate.placement(rng, array.shape, model.name_of(array))
        view = where.over(np.zeros(where.size, np.uint8))
        if fits_a_tensor(view):
            view.view(f"V{view.itemsize}")[...] = array.view(f"V{view.itemsize}")
            return view


class FrontEnd:
    def __init__(self, api):
        self.api = api

    def tensor(self, array):
        """Over the bytes from the array's lowest element to its highest."""
        item, data_type = array.itemsize, DATA_TYPES[model.name_of(array)]
        strides = [stride // item for stride in array.strides]
        reaches = [max(n - 1, 0) * stride for n, stride in zip(array.shape, strides, strict=True)]
        lowest = array[(*(slice(None, None, -1 if stride < 0 else 1) for stride in strides), ...)]
        span = np.lib.stride_tricks.as_strided(
            lowest.view(f"V{item}"), [sum(map(abs, reaches)) + 1], [item]
        )
        offset = -sum(reach for reach in reaches if reach < 0)
        return self.api.aclCreateTensor(
            array.shape, data_type, strides, offset, 2, None, span.view(np.uint8)
        )

    def plan(self, name, *operands):
        """The executor, and the handles of the operands, which may be arrays."""
        handles = [self.tensor(x) if isinstance(x, np.ndarray) else x for x in operands]
        status, size, executor = getattr(self.api, f"aclnn{name}GetWorkspaceSize")(*handles)
        assert (status, size) == (0, 0), self.api.aclGetRecentErrMsg()
        return executor, handles

    def launch(self, name, executor):
        return getattr(self.api, f"aclnn{name}")(None, 0, executor, None)

    def run(self, name, *operands):
        """Returns the last operand's handle."""
        executor, handles = self.plan(name, *operands)
        assert self.launch(name, executor) == 0, self.api.aclGetRecentErrMsg()
        return handles[-1]

    def shape(self, tensor):
        return self.api.aclGetViewShape(tensor)[1]

    def says(self, cause):
        return cause in self.api.aclGetRecentErrMsg()

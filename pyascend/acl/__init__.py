"""CANN's runtime calls on the host: tensors, scalars, memory and streams.

Calls return a status. `aclGetRecentErrMsg` says why one was not ACL_SUCCESS.
"""

from pyascend.acl import _members
from pyascend.acl._constants import (
    aclDataType,
    aclError,
    aclFormat,
    aclrtMemcpyKind,
    aclrtMemMallocPolicy,
)
from pyascend.acl._device import (
    aclFinalize,
    aclInit,
    aclrtGetSocName,
    aclrtResetDevice,
    aclrtSetDevice,
)
from pyascend.acl._members import *  # noqa: F403
from pyascend.acl._memory import DeviceMemory, aclrtFree, aclrtMalloc, aclrtMemcpy
from pyascend.acl._status import aclGetRecentErrMsg
from pyascend.acl._streams import (
    aclrtCreateStream,
    aclrtDestroyStream,
    aclrtStream,
    aclrtSynchronizeStream,
)
from pyascend.acl._tensors import (
    aclCreateScalar,
    aclCreateTensor,
    aclDestroyScalar,
    aclDestroyTensor,
    aclScalar,
    aclTensor,
)

__all__ = [
    "DeviceMemory",
    "aclCreateScalar",
    "aclCreateTensor",
    "aclDataType",
    "aclDestroyScalar",
    "aclDestroyTensor",
    "aclError",
    "aclFinalize",
    "aclFormat",
    "aclGetRecentErrMsg",
    "aclInit",
    "aclScalar",
    "aclTensor",
    "aclrtCreateStream",
    "aclrtDestroyStream",
    "aclrtFree",
    "aclrtGetSocName",
    "aclrtMalloc",
    "aclrtMemMallocPolicy",
    "aclrtMemcpy",
    "aclrtMemcpyKind",
    "aclrtResetDevice",
    "aclrtSetDevice",
    "aclrtStream",
    "aclrtSynchronizeStream",
]
__all__ += _members.__all__

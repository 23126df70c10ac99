"""CANN's runtime calls on the host: tensors, scalars, memory and streams.

Calls return a status. `aclGetRecentErrMsg` says why one was not ACL_SUCCESS.
"""

import typing as _typing

from pyascend._namespace import public_dir as _public_dir
from pyascend._rules.constants import (
    aclDataType as aclDataType,
    aclError as aclError,
    aclFormat as aclFormat,
    aclrtMemcpyKind as aclrtMemcpyKind,
    aclrtMemMallocPolicy as aclrtMemMallocPolicy,
)
from pyascend.acl._device import (
    aclFinalize as aclFinalize,
    aclInit as aclInit,
    aclrtCreateStream as aclrtCreateStream,
    aclrtDestroyStream as aclrtDestroyStream,
    aclrtGetSocName as aclrtGetSocName,
    aclrtResetDevice as aclrtResetDevice,
    aclrtSetDevice as aclrtSetDevice,
    aclrtStream as aclrtStream,
    aclrtSynchronizeStream as aclrtSynchronizeStream,
)
from pyascend.acl._handles import (
    aclCreateIntArray as aclCreateIntArray,
    aclCreateScalar as aclCreateScalar,
    aclDestroyIntArray as aclDestroyIntArray,
    aclDestroyScalar as aclDestroyScalar,
    aclIntArray as aclIntArray,
    aclScalar as aclScalar,
)
from pyascend.acl._members import *  # noqa: F403
from pyascend.acl._memory import (
    DeviceMemory as DeviceMemory,
    aclrtFree as aclrtFree,
    aclrtMalloc as aclrtMalloc,
    aclrtMemcpy as aclrtMemcpy,
)
from pyascend.acl._status import aclGetRecentErrMsg as aclGetRecentErrMsg
from pyascend.acl._tensors import (
    aclCreateTensor as aclCreateTensor,
    aclDestroyTensor as aclDestroyTensor,
    aclGetDataType as aclGetDataType,
    aclGetFormat as aclGetFormat,
    aclGetStorageShape as aclGetStorageShape,
    aclGetViewOffset as aclGetViewOffset,
    aclGetViewShape as aclGetViewShape,
    aclGetViewStrides as aclGetViewStrides,
    aclTensor as aclTensor,
)

if not _typing.TYPE_CHECKING:  # a checker would take a computed __all__ to export nothing
    __all__ = [name for name in dir() if not name.startswith("_")]
    __dir__ = _public_dir(globals())

"""CANN's two-phase operator calls on the host, such as `aclnnLtTensor`.

Calls return a status. `pyascend.acl.aclGetRecentErrMsg` says why one was not ACLNN_SUCCESS.
"""

import typing as _typing

from pyascend._namespace import public_dir as _public_dir
from pyascend._rules.constants import aclnnStatus as aclnnStatus
from pyascend.aclnn._calls import *  # noqa: F403
from pyascend.aclnn._executor import (
    aclDestroyAclOpExecutor as aclDestroyAclOpExecutor,
    aclOpExecutor as aclOpExecutor,
    aclSetAclOpExecutorRepeatable as aclSetAclOpExecutorRepeatable,
    aclSetInputTensorAddr as aclSetInputTensorAddr,
    aclSetOutputTensorAddr as aclSetOutputTensorAddr,
)

ACLNN_SUCCESS = aclnnStatus.ACLNN_SUCCESS
ACLNN_ERR_PARAM_NULLPTR = aclnnStatus.ACLNN_ERR_PARAM_NULLPTR
ACLNN_ERR_PARAM_INVALID = aclnnStatus.ACLNN_ERR_PARAM_INVALID
ACLNN_ERR_RUNTIME_ERROR = aclnnStatus.ACLNN_ERR_RUNTIME_ERROR
ACLNN_ERR_INNER = aclnnStatus.ACLNN_ERR_INNER

if not _typing.TYPE_CHECKING:  # a checker would take a computed __all__ to export nothing
    __all__ = [name for name in dir() if not name.startswith("_")]
    __dir__ = _public_dir(globals())

"""CANN's two-phase operator calls on the host, such as `aclnnLtTensor`.

Calls return a status. `pyascend.acl.aclGetRecentErrMsg` says why one was not ACLNN_SUCCESS.
"""

from pyascend._errors import aclnnStatus
from pyascend.aclnn import _calls
from pyascend.aclnn._calls import *  # noqa: F403
from pyascend.aclnn._executor import aclOpExecutor
from pyascend.aclnn._reuse import (
    aclDestroyAclOpExecutor,
    aclSetAclOpExecutorRepeatable,
    aclSetInputTensorAddr,
    aclSetOutputTensorAddr,
)

ACLNN_SUCCESS = aclnnStatus.ACLNN_SUCCESS
ACLNN_ERR_PARAM_NULLPTR = aclnnStatus.ACLNN_ERR_PARAM_NULLPTR
ACLNN_ERR_PARAM_INVALID = aclnnStatus.ACLNN_ERR_PARAM_INVALID
ACLNN_ERR_RUNTIME_ERROR = aclnnStatus.ACLNN_ERR_RUNTIME_ERROR
ACLNN_ERR_INNER = aclnnStatus.ACLNN_ERR_INNER

__all__ = [
    "ACLNN_ERR_INNER",
    "ACLNN_ERR_PARAM_INVALID",
    "ACLNN_ERR_PARAM_NULLPTR",
    "ACLNN_ERR_RUNTIME_ERROR",
    "ACLNN_SUCCESS",
    "aclDestroyAclOpExecutor",
    "aclOpExecutor",
    "aclSetAclOpExecutorRepeatable",
    "aclSetInputTensorAddr",
    "aclSetOutputTensorAddr",
    "aclnnStatus",
]
__all__ += _calls.__all__

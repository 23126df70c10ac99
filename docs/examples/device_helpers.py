"""What the two aclnn programs share: checking a status, and putting an array on the device."""

import numpy as np

from pyascend import acl


def check(status: int) -> None:
    if status != acl.ACL_SUCCESS:
        raise SystemExit(acl.aclGetRecentErrMsg())


def upload(host: np.ndarray, data_type: int) -> tuple[acl.aclTensor, acl.DeviceMemory | None]:
    status, memory = acl.aclrtMalloc(host.nbytes, acl.ACL_MEM_MALLOC_HUGE_FIRST)
    check(status)
    check(acl.aclrtMemcpy(memory, host.nbytes, host, host.nbytes, acl.ACL_MEMCPY_HOST_TO_DEVICE))
    strides = [stride // host.itemsize for stride in host.strides]
    shape = host.shape
    tensor = acl.aclCreateTensor(shape, data_type, strides, 0, acl.ACL_FORMAT_ND, shape, memory)
    return tensor, memory

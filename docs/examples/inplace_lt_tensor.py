"""aclnnInplaceLtTensor on float64 and int32, with every step that a device program takes."""

import numpy as np
from device_helpers import check, upload

from pyascend import acl, aclnn

check(acl.aclInit(None))
check(acl.aclrtSetDevice(0))
status, stream = acl.aclrtCreateStream()
check(status)

values = np.arange(8.0).reshape(4, 2)
self_ref, self_memory = upload(values, acl.ACL_DOUBLE)
other, other_memory = upload(np.array([[1, 1], [1, 1], [0, 0], [0, 0]], np.int32), acl.ACL_INT32)

status, size, executor = aclnn.aclnnInplaceLtTensorGetWorkspaceSize(self_ref, other)
check(status)
status, workspace = acl.aclrtMalloc(size) if size > 0 else (acl.ACL_SUCCESS, None)
check(status)
check(aclnn.aclnnInplaceLtTensor(workspace, size, executor, stream))
check(acl.aclrtSynchronizeStream(stream))

count = values.nbytes
check(acl.aclrtMemcpy(values, count, self_memory, count, acl.ACL_MEMCPY_DEVICE_TO_HOST))
print(*values.ravel())

for tensor in (self_ref, other):
    check(acl.aclDestroyTensor(tensor))
for memory in filter(None, (self_memory, other_memory, workspace)):
    check(acl.aclrtFree(memory))
check(acl.aclrtDestroyStream(stream))
check(acl.aclrtResetDevice(0))
check(acl.aclFinalize())

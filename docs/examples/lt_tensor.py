"""aclnnLtTensor, with every step that a program for the device takes."""

import numpy as np
from device_helpers import check, upload

from pyascend import acl, aclnn

check(acl.aclInit(None))
check(acl.aclrtSetDevice(0))
status, stream = acl.aclrtCreateStream()
check(status)

result = np.zeros((4, 2))
self, self_memory = upload(np.arange(8.0).reshape(4, 2), acl.ACL_DOUBLE)
other, other_memory = upload(np.full((4, 2), 5.0), acl.ACL_DOUBLE)
out, out_memory = upload(result, acl.ACL_DOUBLE)

status, size, executor = aclnn.aclnnLtTensorGetWorkspaceSize(self, other, out)
check(status)
status, workspace = acl.aclrtMalloc(size) if size > 0 else (acl.ACL_SUCCESS, None)
check(status)
check(aclnn.aclnnLtTensor(workspace, size, executor, stream))
check(acl.aclrtSynchronizeStream(stream))

count = result.nbytes
check(acl.aclrtMemcpy(result, count, out_memory, count, acl.ACL_MEMCPY_DEVICE_TO_HOST))
print(*result.ravel())

for tensor in (self, other, out):
    check(acl.aclDestroyTensor(tensor))
for memory in filter(None, (self_memory, other_memory, out_memory, workspace)):
    check(acl.aclrtFree(memory))
check(acl.aclrtDestroyStream(stream))
check(acl.aclrtResetDevice(0))
check(acl.aclFinalize())

"""Asks each chip whether it takes a call. The tensors are only described, and have no data."""

import pyascend
from pyascend import acl, aclnn

CHIPS = ["Ascend950", "Ascend910_93", "Ascend910B", "Ascend310B", "Ascend910", "Ascend310P"]


def described(shape: tuple[int, ...], data_type: int) -> acl.aclTensor:
    return acl.aclCreateTensor(shape, data_type, None, 0, acl.ACL_FORMAT_ND, None, None)


scores_shape, limits_shape = (8, 32, 4096, 4096), (8, 1, 1, 4096)
scores, limits = described(scores_shape, acl.ACL_BF16), described(limits_shape, acl.ACL_FLOAT)
mask = described(pyascend.infer_shape(scores_shape, limits_shape), acl.ACL_BOOL)

for chip in CHIPS:
    with pyascend.use_platform(chip):
        status, _, _ = aclnn.aclnnLtTensorGetWorkspaceSize(scores, limits, mask)
    print(f"{chip:13}", "ok" if status == aclnn.ACLNN_SUCCESS else acl.aclGetRecentErrMsg())

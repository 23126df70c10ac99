/* Loops of calls to the C interface, for test_c_interface.py to time. Each returns a status. */
#include "acl/acl.h"
#include "aclnnop/aclnn_lt_tensor.h"

static aclTensor *row(void *data, aclDataType type, int64_t count) {
    const int64_t stride = 1;
    return aclCreateTensor(&count, 1, type, &stride, 0, ACL_FORMAT_ND, &count, 1, data);
}

/* out = a < b on rows of floats, `times` times over, on tensors that are described once. */
int both_phases(void *a, void *b, void *out, int count, int times) {
    aclTensor *self = row(a, ACL_FLOAT, count), *other = row(b, ACL_FLOAT, count);
    aclTensor *result = row(out, ACL_BOOL, count);
    int status = 0;
    for (int i = 0; i < times && !status; i++) {
        uint64_t size;
        aclOpExecutor *executor;
        status = aclnnLtTensorGetWorkspaceSize(self, other, result, &size, &executor);
        if (!status) status = aclnnLtTensor(NULL, size, executor, NULL);
    }
    return status | aclDestroyTensor(self) | aclDestroyTensor(other) | aclDestroyTensor(result);
}

/* The same, but the tensors are created and destroyed each time. */
int whole_calls(void *a, void *b, void *out, int count, int times) {
    int status = 0;
    for (int i = 0; i < times && !status; i++) status = both_phases(a, b, out, count, 1);
    return status;
}

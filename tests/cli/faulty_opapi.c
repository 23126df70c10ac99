/* A libopapi.so with planted faults. Every other function comes from the libopapi_math.so that it
 * is linked to. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_ops_math.h"

typedef aclnnStatus First(const aclTensor*, const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
typedef aclnnStatus InPlace(aclTensor*, const aclTensor*, uint64_t*, aclOpExecutor**);
typedef aclnnStatus Second(void*, uint64_t, aclOpExecutor*, aclrtStream);

/* A wrong answer: Gt runs as Ge. */
aclnnStatus aclnnGtTensorGetWorkspaceSize(const aclTensor* self, const aclTensor* other,
                                          aclTensor* out, uint64_t* size, aclOpExecutor** executor) {
    return aclnnGeTensorGetWorkspaceSize(self, other, out, size, executor);
}

aclnnStatus aclnnGtTensor(void* workspace, uint64_t size, aclOpExecutor* executor,
                          aclrtStream stream) {
    return aclnnGeTensor(workspace, size, executor, stream);
}

/* A wrong status. */
aclnnStatus aclnnInplaceNeScalarGetWorkspaceSize(aclTensor* self, const aclScalar* other,
                                                 uint64_t* size, aclOpExecutor** executor) {
    return 561103;
}

/* A failure in the second phase. */
aclnnStatus aclnnEqScalar(void* workspace, uint64_t size, aclOpExecutor* executor,
                          aclrtStream stream) {
    aclDestroyAclOpExecutor(executor);
    return 361001;
}

/* A crash. */
aclnnStatus aclnnInplaceGeTensor(void* workspace, uint64_t size, aclOpExecutor* executor,
                                 aclrtStream stream) {
    return raise(SIGSEGV);
}

/* No fault: as on a chip, no kernel writes a wide unsigned dtype into this layout. */
aclnnStatus aclnnInplaceBitwiseOrTensorGetWorkspaceSize(aclTensor* self, const aclTensor* other,
                                                        uint64_t* size, aclOpExecutor** executor) {
    InPlace* real = (InPlace*)dlsym(RTLD_NEXT, __func__);
    aclnnStatus status = real(self, other, size, executor);
    aclDataType type;
    int64_t* strides;
    uint64_t rank;
    if (status || aclGetDataType(self, &type) || aclGetViewStrides(self, &strides, &rank)) {
        return status;
    }
    bool has_two_breaks = rank > 1 && strides[rank - 1] == 3 && strides[0] > 3;
    free(strides);
    return (type == ACL_UINT16 || type == ACL_UINT32) && has_two_breaks ? 561103 : 0;
}

/* No fault: as a real CANN does, Lt needs a workspace and a stream. */
enum { WORKSPACE_SIZE = 4096 };

aclnnStatus aclnnLtTensorGetWorkspaceSize(const aclTensor* self, const aclTensor* other,
                                          aclTensor* out, uint64_t* size, aclOpExecutor** executor) {
    First* real = (First*)dlsym(RTLD_NEXT, "aclnnLtTensorGetWorkspaceSize");
    aclnnStatus status = real(self, other, out, size, executor);
    *size = WORKSPACE_SIZE;
    return status;
}

aclnnStatus aclnnLtTensor(void* workspace, uint64_t size, aclOpExecutor* executor,
                          aclrtStream stream) {
    Second* real = (Second*)dlsym(RTLD_NEXT, "aclnnLtTensor");
    if (!stream || size != WORKSPACE_SIZE || aclrtMemset(workspace, size, 0, size)) return 161001;
    return real(workspace, size, executor, stream);
}

// aclnnLtTensor, with every step that a program for the device takes. Prints 1 1 1 1 1 0 0 0.
#include "acl/acl.h"
#include "aclnnop/aclnn_lt_tensor.h"
#include "device_helpers.h"

int main() {
    aclrtStream stream;
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    DeviceTensor self = upload<double>({0, 1, 2, 3, 4, 5, 6, 7}, {4, 2}, ACL_DOUBLE);
    DeviceTensor other = upload<double>({5, 5, 5, 5, 5, 5, 5, 5}, {4, 2}, ACL_DOUBLE);
    DeviceTensor out = upload<double>({0, 0, 0, 0, 0, 0, 0, 0}, {4, 2}, ACL_DOUBLE);

    uint64_t size;
    aclOpExecutor *executor;
    void *workspace = nullptr;
    check(aclnnLtTensorGetWorkspaceSize(self.tensor, other.tensor, out.tensor, &size, &executor));
    if (size > 0) check(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclnnLtTensor(workspace, size, executor, stream));
    check(aclrtSynchronizeStream(stream));
    print<double>(out, 8);

    release(self);
    release(other);
    release(out);
    if (size > 0) check(aclrtFree(workspace));
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
}

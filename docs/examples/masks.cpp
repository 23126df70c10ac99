// Drops the low scores of each row, and finds the rows with nothing left.
// Prints 0.9 0 0.7 0 0 0 0 0, and then 0 1.
#include "acl/acl.h"
#include "aclnnop/aclnn_all.h"
#include "aclnnop/aclnn_lt_scalar.h"
#include "aclnnop/aclnn_masked_fill_scalar.h"
#include "device_helpers.h"

int main() {
    aclrtStream stream;
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    DeviceTensor scores =
        upload<float>({0.9f, 0.2f, 0.7f, 0.1f, 0.3f, 0.4f, 0.1f, 0.2f}, {2, 4}, ACL_FLOAT);
    DeviceTensor low = upload(std::vector<uint8_t>(8), {2, 4}, ACL_BOOL);
    DeviceTensor emptyRows = upload(std::vector<uint8_t>(2), {2}, ACL_BOOL);
    float limitValue = 0.5f, fillValue = 0;
    const int64_t lastAxis = 1;
    aclScalar *limit = aclCreateScalar(&limitValue, ACL_FLOAT);
    aclScalar *fill = aclCreateScalar(&fillValue, ACL_FLOAT);
    aclIntArray *axes = aclCreateIntArray(&lastAxis, 1);

    uint64_t size;
    aclOpExecutor *executor;
    check(aclnnLtScalarGetWorkspaceSize(scores.tensor, limit, low.tensor, &size, &executor));
    run(aclnnLtScalar, size, executor, stream);

    check(aclnnInplaceMaskedFillScalarGetWorkspaceSize(scores.tensor, low.tensor, fill, &size,
                                                       &executor));
    run(aclnnInplaceMaskedFillScalar, size, executor, stream);

    check(aclnnAllGetWorkspaceSize(low.tensor, axes, false, emptyRows.tensor, &size, &executor));
    run(aclnnAll, size, executor, stream);

    print<float>(scores, 8);
    print<uint8_t>(emptyRows, 2);

    check(aclDestroyIntArray(axes));
    check(aclDestroyScalar(fill));
    check(aclDestroyScalar(limit));
    release(emptyRows);
    release(low);
    release(scores);
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
}

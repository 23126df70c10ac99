// Picks the high scores, finds where they are, and replaces them with 1, 2 and 3.
#include "acl/acl.h"
#include "aclnnop/aclnn_masked_scatter.h"
#include "aclnnop/aclnn_masked_select.h"
#include "aclnnop/aclnn_nonzero.h"
#include "aclnnop/aclnn_nonzero_v2.h"
#include "device_helpers.h"

// The second phase has given the tensor the shape of its result.
template <typename T>
static void printResult(const DeviceTensor &result) {
    int64_t *shape;
    uint64_t rank;
    size_t count = 1;
    check(aclGetViewShape(result.tensor, &shape, &rank));
    std::printf("shape");
    for (uint64_t axis = 0; axis < rank; axis++) {
        std::printf(" %ld", static_cast<long>(shape[axis]));
        count *= shape[axis];
    }
    delete[] shape;
    std::printf(": ");
    print<T>(result, count);
}

int main() {
    aclrtStream stream;
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    DeviceTensor scores =
        upload<float>({0.9f, 0.2f, 0.7f, 0.1f, 0.4f, 0.3f, 0.5f, 0.8f}, {2, 4}, ACL_FLOAT);
    DeviceTensor high = upload<uint8_t>({1, 0, 1, 0, 0, 0, 0, 1}, {2, 4}, ACL_BOOL);
    DeviceTensor ranks = upload<float>({1, 2, 3}, {3}, ACL_FLOAT);
    // Each result has room for the case that all 8 elements are chosen.
    DeviceTensor picked = upload(std::vector<float>(8), {8}, ACL_FLOAT);
    DeviceTensor byHit = upload(std::vector<int64_t>(16), {8, 2}, ACL_INT64);
    DeviceTensor byAxis = upload(std::vector<int64_t>(16), {2, 8}, ACL_INT64);

    uint64_t size;
    aclOpExecutor *executor;
    check(aclnnMaskedSelectGetWorkspaceSize(scores.tensor, high.tensor, picked.tensor, &size,
                                            &executor));
    run(aclnnMaskedSelect, size, executor, stream);
    printResult<float>(picked);

    check(aclnnNonzeroGetWorkspaceSize(high.tensor, byHit.tensor, &size, &executor));
    run(aclnnNonzero, size, executor, stream);
    printResult<int64_t>(byHit);

    check(aclnnNonzeroV2GetWorkspaceSize(high.tensor, byAxis.tensor, &size, &executor));
    run(aclnnNonzeroV2, size, executor, stream);
    printResult<int64_t>(byAxis);

    check(aclnnInplaceMaskedScatterGetWorkspaceSize(scores.tensor, high.tensor, ranks.tensor, &size,
                                                    &executor));
    run(aclnnInplaceMaskedScatter, size, executor, stream);
    print<float>(scores, 8);

    for (const DeviceTensor &each : {scores, high, ranks, picked, byHit, byAxis}) release(each);
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
}

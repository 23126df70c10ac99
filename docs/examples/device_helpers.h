// What the C++ examples share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"

inline void check(int status) {
    if (status == ACL_SUCCESS) return;
    const char *message = aclGetRecentErrMsg();
    std::fprintf(stderr, "failed with %d: %s\n", status, message ? message : "no message");
    std::exit(EXIT_FAILURE);
}

struct DeviceTensor {
    aclTensor *tensor;
    void *memory;
};

// Copies row-major values to the device, and describes them.
template <typename T>
DeviceTensor upload(const std::vector<T> &values, const std::vector<int64_t> &shape,
                    aclDataType dataType) {
    const size_t size = values.size() * sizeof(T);
    std::vector<int64_t> strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; axis--) {
        strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
    }
    DeviceTensor result;
    check(aclrtMalloc(&result.memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(result.memory, size, values.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
    result.tensor = aclCreateTensor(shape.data(), shape.size(), dataType, strides.data(), 0,
                                    ACL_FORMAT_ND, shape.data(), shape.size(), result.memory);
    return result;
}

using SecondPhase = aclnnStatus (*)(void *, uint64_t, aclOpExecutor *, aclrtStream);

// Runs an operator with the workspace that its first phase asked for, and waits for it.
inline void run(SecondPhase phase, uint64_t size, aclOpExecutor *executor, aclrtStream stream) {
    void *workspace = nullptr;
    if (size > 0) check(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(phase(workspace, size, executor, stream));
    check(aclrtSynchronizeStream(stream));
    if (size > 0) check(aclrtFree(workspace));
}

template <typename T>
void print(const DeviceTensor &source, size_t count) {
    std::vector<T> values(count);
    const size_t size = count * sizeof(T);
    check(aclrtMemcpy(values.data(), size, source.memory, size, ACL_MEMCPY_DEVICE_TO_HOST));
    for (size_t i = 0; i < count; i++) {
        std::printf("%g%c", static_cast<double>(values[i]), i + 1 < count ? ' ' : '\n');
    }
}

inline void release(const DeviceTensor &unwanted) {
    check(aclDestroyTensor(unwanted.tensor));
    check(aclrtFree(unwanted.memory));
}

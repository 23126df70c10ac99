// What C++ programs for CANN count on. It includes nothing for printf or the fixed-width integers.
#include <memory>
#include <type_traits>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_ops_math.h"

#define SAME(...) static_assert(std::is_same<__VA_ARGS__>::value, #__VA_ARGS__)

SAME(aclError, int);
SAME(aclnnStatus, int32_t);
SAME(aclrtStream, void *);
SAME(aclrtContext, void *);
SAME(aclrtEvent, void *);
SAME(aclFloat16, uint16_t);
SAME(std::decay<decltype(ACL_SUCCESS)>::type, int);
static_assert(ACL_ERROR_INVALID_PARAM == 100000 && ACL_ERROR_FAILURE == 500001, "");
static_assert(OK == 0 && ACL_ERROR_BAD_ALLOC == 200000 && ACL_FLOAT4_E1M2 == 41, "");
static_assert(aclDataType::ACL_BF16 == 27 && aclFormat::ACL_FORMAT_NCL == 47, "");
static_assert(aclrtMemcpyKind::ACL_MEMCPY_DEVICE_TO_HOST == 2 && aclrtRunMode::ACL_HOST == 1, "");

// The operators' headers do not define the status macros, so a program may have its own.
const aclnnStatus ACLNN_SUCCESS = 0;

using Tensor = std::unique_ptr<aclTensor, aclnnStatus (*)(const aclTensor *)>;
using Memory = std::unique_ptr<void, aclError (*)(void *)>;
using Stream = std::unique_ptr<std::remove_pointer<aclrtStream>::type, decltype(&aclrtDestroyStream)>;
using SecondPhase = aclnnStatus (*)(void *, uint64_t, aclOpExecutor *, aclrtStream);

// Four int32 on the device, in a shape of (2, 1, 2) over storage of rank 1.
struct Operand {
    Memory memory{nullptr, aclrtFree};
    Tensor tensor{nullptr, aclDestroyTensor};

    explicit Operand(const std::vector<int32_t> &values) {
        const std::vector<int64_t> shape = {2, 1, 2}, strides = {2, 2, 1}, storage = {4};
        void *address = nullptr;
        aclrtMalloc(&address, 16, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(address, 16, values.data(), 16, ACL_MEMCPY_HOST_TO_DEVICE);
        memory.reset(address);
        tensor.reset(aclCreateTensor(shape.data(), shape.size(), aclDataType::ACL_INT32,
                                     strides.data(), 0, aclFormat::ACL_FORMAT_NCL, storage.data(),
                                     storage.size(), address));
    }
};

static aclrtStream stream;
static uint64_t size;
static aclOpExecutor *executor;

static void finish(aclnnStatus first, SecondPhase second, const Operand &out) {
    int32_t values[4];
    auto status = ACL_SUCCESS;
    status = first == ACLNN_SUCCESS ? second(nullptr, size, executor, stream) : ACL_ERROR_FAILURE;
    if (status == ACL_SUCCESS) status = aclrtSynchronizeStream(stream);
    if (status != ACL_SUCCESS) std::exit(1);
    aclrtMemcpy(values, 16, out.memory.get(), 16, ACL_MEMCPY_DEVICE_TO_HOST);
    printf(" %d,%d,%d,%d", values[0], values[1], values[2], values[3]);
}

// Prints the result, and then the result in place. The parameters' types must match exactly.
template <typename Other, typename SelfRef>
void run(aclnnStatus (*first)(const aclTensor *, const Other *, aclTensor *, uint64_t *,
                              aclOpExecutor **),
         SecondPhase second,
         aclnnStatus (*first_in_place)(SelfRef *, const Other *, uint64_t *, aclOpExecutor **),
         SecondPhase second_in_place, const Other *other) {
    Operand self({1, 3, 6, -2}), out({9, 9, 9, 9});
    finish(first(self.tensor.get(), other, out.tensor.get(), &size, &executor), second, out);
    finish(first_in_place(self.tensor.get(), other, &size, &executor), second_in_place, self);
    printf("\n");
}

#define RUN(Op, Kind, SelfRef, other)                                                  \
    printf(#Op " " #Kind);                                                             \
    run<acl##Kind, SelfRef>(aclnn##Op##Kind##GetWorkspaceSize, aclnn##Op##Kind,        \
                            aclnnInplace##Op##Kind##GetWorkspaceSize, aclnnInplace##Op##Kind, other)
#define RUN_BOTH(Op, WithTensor, WithScalar)          \
    RUN(Op, Tensor, WithTensor, threes.tensor.get()); \
    RUN(Op, Scalar, WithScalar, three)

int main() {
    auto status = aclInit(nullptr);
    status |= aclrtSetDevice(0);
    status |= aclrtCreateStream(&stream);
    // These are released after aclFinalize, and the scalar never is.
    Stream owner(stream, aclrtDestroyStream);
    Operand threes({3, 3, 3, 3});
    int32_t value = 3;
    aclScalar *three = aclCreateScalar(&value, aclDataType::ACL_INT32);

    RUN_BOTH(Lt, const aclTensor, const aclTensor);
    RUN_BOTH(Le, aclTensor, aclTensor);
    RUN_BOTH(Gt, const aclTensor, aclTensor);
    RUN_BOTH(Ge, aclTensor, aclTensor);
    RUN_BOTH(Eq, const aclTensor, const aclTensor);
    RUN_BOTH(Ne, aclTensor, aclTensor);
    RUN_BOTH(BitwiseOr, aclTensor, aclTensor);
    RUN_BOTH(BitwiseAnd, const aclTensor, const aclTensor);

    Operand never_released({0, 0, 0, 0});
    (void)never_released.memory.release();
    (void)never_released.tensor.release();
    aclrtFree(nullptr);
    status |= aclrtResetDevice(0);
    return status | aclFinalize();
}

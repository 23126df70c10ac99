// The tests of floats, each through a pointer of the type that CANN declares.
#include <cmath>

#include "acl/acl.h"
#include "aclnnop/aclnn_is_inf.h"
#include "aclnnop/aclnn_isclose.h"
#include "aclnnop/aclnn_isfinite.h"
#include "device_helpers.h"

template <typename... Arguments>
using FirstPhase = aclnnStatus (*)(Arguments..., uint64_t *, aclOpExecutor **);

int main() {
    FirstPhase<const aclTensor *, aclTensor *> isFinite = aclnnIsFiniteGetWorkspaceSize;
    FirstPhase<const aclTensor *, const aclTensor *> isInf = aclnnIsInfGetWorkspaceSize;
    FirstPhase<const aclTensor *, const aclTensor *, double, double, bool, aclTensor *> isClose =
        aclnnIsCloseGetWorkspaceSize;

    check(aclrtSetDevice(0));
    DeviceTensor a = upload<float>({1, 100, -INFINITY, NAN}, {2, 2}, ACL_FLOAT);
    DeviceTensor b = upload<float>({2, 101, -INFINITY, NAN}, {2, 2}, ACL_FLOAT);
    DeviceTensor out = upload(std::vector<uint8_t>(4), {2, 2}, ACL_BOOL);
    uint64_t size;
    aclOpExecutor *executor;

    check(isFinite(a.tensor, out.tensor, &size, &executor));
    run(aclnnIsFinite, size, executor, nullptr);
    print<uint8_t>(out, 4);

    check(isInf(a.tensor, out.tensor, &size, &executor));
    run(aclnnIsInf, size, executor, nullptr);
    print<uint8_t>(out, 4);

    for (bool equalNan : {false, true}) {
        check(isClose(a.tensor, b.tensor, 0.1, 0, equalNan, out.tensor, &size, &executor));
        run(aclnnIsClose, size, executor, nullptr);
        print<uint8_t>(out, 4);
    }
    for (const DeviceTensor &each : {a, b, out}) release(each);
}

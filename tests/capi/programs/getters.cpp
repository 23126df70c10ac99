// A tensor gives back its description. ASan checks that the arrays came from new[].
#include <vector>

#include "aclnn/acl_meta.h"
#include "opdev/op_errno.h"

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : (puts(#__VA_ARGS__), std::exit(1)))

using Sizes = std::vector<int64_t>;
using ArrayGetter = aclnnStatus (*)(const aclTensor *, int64_t **, uint64_t *);

static_assert(ACLNN_ERR_INNER_NULLPTR == 561103 && ACLNN_ERR_INNER_TILING_ERROR == 561002, "");

static Sizes get(ArrayGetter getter, const aclTensor *tensor) {
    int64_t *values = nullptr;
    uint64_t count = 99;
    EXPECT(getter(tensor, &values, &count) == OK && values != nullptr);
    const Sizes sizes(values, values + count);
    delete[] values;
    return sizes;
}

static void expect_kept(const Sizes &shape, const Sizes &strides, const Sizes &storage,
                        bool has_strides = true) {
    aclTensor *tensor = aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT8_E5M2,
                                        has_strides ? strides.data() : nullptr, 3, ACL_FORMAT_NCL,
                                        storage.data(), storage.size(), nullptr);
    int64_t offset = 0, *values = nullptr;
    uint64_t count;
    aclFormat format = ACL_FORMAT_ND;
    aclDataType type = ACL_FLOAT;
    EXPECT(get(aclGetViewShape, tensor) == shape && get(aclGetViewStrides, tensor) == strides);
    EXPECT(get(aclGetStorageShape, tensor) == storage);
    EXPECT(aclGetViewOffset(tensor, &offset) == OK && offset == 3);
    EXPECT(aclGetFormat(tensor, &format) == OK && format == ACL_FORMAT_NCL);
    EXPECT(aclGetDataType(tensor, &type) == OK && type == ACL_FLOAT8_E5M2);

    for (ArrayGetter getter : {aclGetViewShape, aclGetViewStrides, aclGetStorageShape}) {
        EXPECT(getter(nullptr, &values, &count) == 161001);
        EXPECT(getter(tensor, nullptr, &count) == 161001);
        EXPECT(getter(tensor, &values, nullptr) == 161001);
    }
    EXPECT(aclGetViewOffset(tensor, nullptr) == 161001 && aclGetFormat(nullptr, &format) == 161001);
    EXPECT(aclDestroyTensor(tensor) == OK);
    EXPECT(aclGetViewShape(tensor, &values, &count) == 161002 && values == nullptr);
    EXPECT(aclGetDataType(tensor, &type) == 161002);
}

int main() {
    expect_kept({4, 1, 2}, {1, 77, 4}, {5, 5});
    expect_kept({4, 3, 2}, {6, 2, 1}, {27}, false);
    expect_kept({0, 2}, {9, -1}, {});
    expect_kept({}, {}, {4});
    expect_kept(Sizes(12, 1), Sizes(12, 5), Sizes(10, 2));
}

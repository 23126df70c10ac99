/* The runtime's calls, from a fresh process. */
#include "expect.h"

#include <math.h>

static void init_and_finalize(void) {
    EXPECT(aclGetRecentErrMsg() == NULL);
    OK(aclInit(NULL));
    REFUSED(aclInit(NULL), 100002, "aclInit: it is already initialised");
    OK(aclnnInit(NULL));
    OK(aclnnFinalize());
    OK(aclFinalize());
    REFUSED(aclFinalize(), 100037, "already finalised");
    OK(aclInit("not/read.json"));
    EXPECT(strcmp(aclrtGetSocName(), "Host") == 0);
}

static void the_device(void) {
    int32_t id = 7;
    uint32_t count = 0;
    aclrtRunMode mode = ACL_DEVICE;
    OK(aclrtGetDeviceCount(&count));
    OK(aclrtGetRunMode(&mode));
    EXPECT(count == 1 && mode == ACL_HOST);
    REFUSED(aclrtSetDevice(1), 107001, "the only device is 0");
    REFUSED(aclrtResetDevice(-1), 107001, "deviceId is -1");
    OK(aclrtSetDevice(0));
    OK(aclrtSetDevice(0));
    OK(aclrtResetDevice(0));
    OK(aclrtGetDevice(&id));
    EXPECT(id == 0);
    OK(aclrtSynchronizeDevice());
    OK(aclrtResetDevice(0));
    REFUSED(aclrtResetDevice(0), 507007, "device 0 is not set");
}

static void without_a_device(void) {
    void *result = NULL;
    int32_t id = 7;
    REFUSED(aclrtMalloc(&result, 8, ACL_MEM_MALLOC_HUGE_FIRST), 107002, "aclrtSetDevice(0)");
    REFUSED(aclrtMallocHost(&result, 8), 107002, "no device");
    REFUSED(aclrtCreateStream(&result), 107002, "no device");
    REFUSED(aclrtGetDevice(&id), 107002, "no device");
    REFUSED(aclrtSynchronizeDevice(), 107002, "no device");
    REFUSED(aclrtMemset(&id, 4, 0, 4), 107002, "no device");
    EXPECT(result == NULL && id == 7);
}

static void null_results(void) {
    OK(aclrtSetDevice(0));
    REFUSED(aclrtMalloc(NULL, 8, ACL_MEM_MALLOC_HUGE_FIRST), 100000, "devPtr is null");
    REFUSED(aclrtMallocHost(NULL, 8), 100000, "hostPtr is null");
    REFUSED(aclrtCreateStream(NULL), 100000, "stream is null");
    REFUSED(aclrtGetDevice(NULL), 100000, "deviceId is null");
    REFUSED(aclrtGetDeviceCount(NULL), 100000, "count is null");
    REFUSED(aclrtGetRunMode(NULL), 100000, "runMode is null");
}

static void allocation(void) {
    const int policies[] = {0, 1, 2, 3, 4, 5, 6, 7, 0x100, 0x1000, 0x100000, 0x1002};
    void *memory = NULL;
    OK(aclrtSetDevice(0));
    REFUSED(aclrtMalloc(&memory, 0, ACL_MEM_MALLOC_HUGE_FIRST), 100000, "size is 0");
    REFUSED(aclrtMallocHost(&memory, 0), 100000, "size is 0");
    REFUSED(aclrtMalloc(&memory, 8, (aclrtMemMallocPolicy)99), 100000, "policy is 99");
    REFUSED(aclrtMalloc(&memory, SIZE_MAX, ACL_MEM_MALLOC_HUGE_ONLY), 207001, "no memory");
    REFUSED(aclrtMalloc(&memory, (size_t)1 << 55, ACL_MEM_MALLOC_HUGE_ONLY), 207001, "no memory");
    EXPECT(memory == NULL);
    for (size_t i = 0; i < sizeof(policies) / sizeof(int); i++) {
        OK(aclrtMalloc(&memory, 1 + i, (aclrtMemMallocPolicy)policies[i]));
        EXPECT((uintptr_t)memory % 64 == 0);
        OK(aclrtFree(memory));
    }
}

static void bad_frees(void) {
    char on_stack;
    void *pinned;
    OK(aclrtSetDevice(0));
    char *memory = device_bytes(100, 0);
    OK(aclrtMallocHost(&pinned, 100));
    REFUSED(aclrtFree(NULL), 100000, "devPtr is null");
    REFUSED(aclrtFreeHost(NULL), 100000, "hostPtr is null");
    REFUSED(aclrtFree(&on_stack), 100000, "did not come from aclrtMalloc");
    REFUSED(aclrtFree(memory + 8), 100000, "byte 8 of a block");
    REFUSED(aclrtFree(pinned), 100000, "came from aclrtMallocHost");
    REFUSED(aclrtFreeHost(memory), 100000, "came from aclrtMalloc,");
    OK(aclrtFree(memory));
    OK(aclrtFreeHost(pinned));
    for (int i = 0; i < 1000; i++) OK(aclrtFree(device_bytes(100, 0)));
    /* A hopeless request does not empty the quarantine. */
    REFUSED(aclrtMallocHost(&pinned, (size_t)1 << 55), 207001, "no memory");
    REFUSED(aclrtFree(memory), 100000, "already freed");
    REFUSED(aclrtFreeHost(pinned), 100000, "already freed");
}

static void copies(void) {
    const aclrtMemcpyKind in = ACL_MEMCPY_HOST_TO_DEVICE, out = ACL_MEMCPY_DEVICE_TO_HOST;
    char host[200] = "abcdefgh";
    OK(aclrtSetDevice(0));
    char *memory = device_bytes(16, '.'), *freed = device_bytes(16, 0);
    OK(aclrtFree(freed));
    OK(aclrtMemcpy(NULL, 0, NULL, 0, (aclrtMemcpyKind)77));
    OK(aclrtMemcpyAsync(NULL, 0, NULL, 0, (aclrtMemcpyKind)77, NULL));
    OK(aclrtMemset(NULL, 0, 0, 0));

    REFUSED(aclrtMemcpy(NULL, 8, host, 8, in), 100000, "dst is null");
    REFUSED(aclrtMemcpy(memory, 8, NULL, 8, in), 100000, "src is null");
    REFUSED(aclrtMemcpy(freed, 8, host, 8, in), 100000, "dst is memory that was freed");
    REFUSED(aclrtMemcpy(memory, 8, freed + 4, 8, in), 100000, "src is memory that was freed");
    REFUSED(aclrtMemcpyAsync(memory, 4, host, 8, (aclrtMemcpyKind)77, NULL), 100000, "kind is 77");
    REFUSED(aclrtMemcpy(memory, 7, host, 8, in), 107000, "more than destMax of 7");
    REFUSED(aclrtMemcpy(memory, 99, host, 17, in), 107000, "outside its block of 16 bytes");
    REFUSED(aclrtMemcpy(memory + 9, 99, host, 8, in), 107000, "dst at byte 9");
    REFUSED(aclrtMemcpy(memory + 16, 99, host, 1, in), 107000, "dst at byte 16");
    REFUSED(aclrtMemcpy(memory - 1, 99, host, 2, in), 107000, "dst at byte -1");
    REFUSED(aclrtMemcpy(host, SIZE_MAX, memory + 1, SIZE_MAX, out), 107000, "src at byte 1");
    REFUSED(aclrtMemset(NULL, 8, 0, 8), 100000, "devPtr is null");
    REFUSED(aclrtMemset(freed, 8, 0, 8), 100000, "freed");
    REFUSED(aclrtMemset(memory, 4, 0, 8), 107000, "more than maxCount of 4");
    REFUSED(aclrtMemset(memory + 1, 16, 0, 16), 107000, "outside its block");
    EXPECT(all_are(memory, 16, '.'));

    OK(aclrtMemcpy(memory + 8, 8, host, 8, ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE));
    OK(aclrtMemcpyAsync(memory + 6, 10, memory + 8, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
    OK(aclrtMemset(memory + 1, 15, 0x100 + '#', 2));
    OK(aclrtMemcpy(host, sizeof(host), memory, 16, out));
    EXPECT(strcmp(host, ".##...abcdcdefgh") == 0);
}

static void streams(void) {
    aclrtStream stream;
    char from = 1, to = 0;
    OK(aclrtSetDevice(0));
    OK(aclrtCreateStream(&stream));
    OK(aclrtMemsetAsync(NULL, 0, 0, 0, stream));
    REFUSED(aclrtMemsetAsync(NULL, 1, 0, 1, stream), 100000, "devPtr is null");
    OK(aclrtMemsetAsync(&from, 1, 5, 1, stream));
    OK(aclrtSynchronizeStream(stream));
    EXPECT(from == 5);
    OK(aclrtSynchronizeStream(NULL));
    REFUSED(aclrtDestroyStream(NULL), 100000, "stream is null");
    REFUSED(aclrtSynchronizeStream(&stream), 100000, "not a live aclrtStream");
    OK(aclrtDestroyStream(stream));
    REFUSED(aclrtDestroyStream(stream), 100000, "already destroyed");
    REFUSED(aclrtSynchronizeStream(stream), 100000, "destroyed");
    REFUSED(aclrtMemcpyAsync(&to, 1, &from, 1, ACL_MEMCPY_DEFAULT, stream), 100000, "destroyed");
    REFUSED(aclrtMemsetAsync(&to, 1, 5, 1, stream), 100000, "destroyed");
    EXPECT(to == 0);
}

static void dtypes(void) {
    EXPECT(aclDataTypeSize(ACL_BOOL) == 1 && aclDataTypeSize(ACL_BF16) == 2);
    EXPECT(aclDataTypeSize(ACL_FLOAT) == 4 && aclDataTypeSize(ACL_COMPLEX128) == 16);
    EXPECT(aclDataTypeSize(ACL_STRING) == 0 && aclDataTypeSize(ACL_DT_UNDEFINED) == 0);
    EXPECT(aclDataTypeSize(ACL_FLOAT8_E5M2) == 1 && aclDataTypeSize(ACL_COMPLEX32) == 4);
    EXPECT(aclFloatToFloat16(1.0f) == 0x3C00 && aclFloat16ToFloat(0xC000) == -2.0f);
    EXPECT(aclFloatToFloat16(2049.0f) == 0x6800 && aclFloatToFloat16(2051.0f) == 0x6802);
    EXPECT(aclFloatToFloat16(0x1p-25f) == 0 && aclFloatToFloat16(0x1.000002p-25f) == 1);
    EXPECT(aclFloatToFloat16(65520.0f) == 0x7BFF && aclFloatToFloat16(-1e9f) == 0xFBFF);
    EXPECT(aclFloatToFloat16(INFINITY) == 0x7BFF && aclFloatToFloat16(-INFINITY) == 0xFBFF);
    EXPECT(aclFloatToFloat16(NAN) == 0x7BFF && aclFloatToFloat16(-NAN) == 0xFBFF);
    EXPECT(aclFloat16ToFloat(0x7C00) == 65536.0f && aclFloat16ToFloat(0x7E00) == 98304.0f);
    EXPECT(aclFloat16ToFloat(0xFFFF) == -131008.0f);
    for (int bits = 0; bits <= 0xFFFF; bits++) {
        const int saturated = (bits & 0x7FFF) > 0x7BFF ? (bits & 0x8000) | 0x7BFF : bits;
        EXPECT(aclFloatToFloat16(aclFloat16ToFloat((aclFloat16)bits)) == saturated);
    }
}

/* In any order of frees, each address is still found in its own block. */
static void many_blocks(void) {
    enum { COUNT = 50000, STEP = 7919 };
    static char *blocks[COUNT];
    OK(aclrtSetDevice(0));
    for (int i = 0; i < COUNT; i++) blocks[i] = device_bytes(1 + i % 100, 0);
    for (int n = 0, i = 0; n < COUNT; n++, i = (i + STEP) % COUNT) {
        OK(aclrtMemset(blocks[i] + i % 100, 2, 0, 1));
        EXPECT(aclrtMemset(blocks[i] + i % 100, 2, 0, 2) == 107000);
        OK(aclrtFree(blocks[i]));
        EXPECT(aclrtFree(blocks[i]) == 100000);
    }
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(init_and_finalize), CASE(the_device), CASE(without_a_device), CASE(null_results),
        CASE(allocation),        CASE(bad_frees),  CASE(copies),           CASE(streams),
        CASE(dtypes),            CASE(many_blocks),
    };
    return RUN_CASE(cases, argv[argc - 1]);
}

/* Mistakes that a device would not catch. Each gets a status and a message, and writes nothing. */
#include "expect.h"

enum { COUNT = 32, UNTOUCHED = 0xA5 };

/* Every case starts with 1 < 2, COUNT times, ready to run. */
static char *ones, *twos, *results;
static aclTensor *self, *other, *out;
static uint64_t size;
static aclOpExecutor *executor;

static void first_phase(void) {
    OK(aclnnLtTensorGetWorkspaceSize(self, other, out, &size, &executor));
}

static aclnnStatus second_phase(void) { return aclnnLtTensor(NULL, 0, executor, NULL); }

static void expect_results(int value) { EXPECT(all_are(results, COUNT, value)); }

static void views_outside_a_block(void) {
    const char *cause = "outside its memory of 32 bytes";
    int64_t count = COUNT, claimed = 1000;
    REFUSED(less(self, other, bytes_at(results + 1, COUNT)), 161002, "out reaches bytes 1 to 33");
    REFUSED(less(self, other, bytes_at(results + COUNT, COUNT)), 161002, cause);
    REFUSED(less(self, other, bytes_at(results - 1, COUNT)), 161002, "bytes -1 to 31");
    REFUSED(less(strided(ones, ACL_UINT8, COUNT, 2, 0), other, out), 161002, "self reaches");
    REFUSED(less(self, strided(twos, ACL_UINT8, COUNT, 1, 1), out), 161002, "other reaches");
    REFUSED(less(self, strided(twos, ACL_INT16, COUNT, 1, 0), out), 161002, cause);
    REFUSED(less(self, strided(twos, ACL_UINT8, COUNT, -1, 30), out), 161002, "bytes -1 to 31");
    aclTensor *overclaimed =
        aclCreateTensor(&count, 1, ACL_UINT8, NULL, 8, ACL_FORMAT_ND, &claimed, 1, results);
    REFUSED(less(self, other, overclaimed), 161002, cause);
    expect_results(UNTOUCHED);
}

static aclTensor *described(int64_t count, int64_t storage, int type, int format) {
    return aclCreateTensor(&count, 1, (aclDataType)type, NULL, 0, (aclFormat)format, &storage, 1,
                           ones);
}

static void bad_descriptions(void) {
    const int64_t nine[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, huge[2] = {INT64_MAX, INT64_MAX};
    const int u8 = ACL_UINT8, nd = ACL_FORMAT_ND;
    REFUSED(less(described(COUNT, 31, u8, nd), other, out), 161002, "outside its storage of 31");
    REFUSED(less(described(-3, COUNT, u8, nd), other, out), 161002, "viewDims (-3,)");
    REFUSED(less(described(COUNT, -1, u8, nd), other, out), 161002, "negative size");
    REFUSED(less(described(COUNT, COUNT, u8, 29), other, out), 161002, "ACL_FORMAT_FRACTAL_NZ");
    REFUSED(less(described(COUNT, COUNT, u8, 999), other, out), 161002, "format 999");
    REFUSED(less(described(COUNT, COUNT, 13, nd), other, out), 161002, "dtype ACL_STRING");
    REFUSED(less(described(COUNT, COUNT, 5, nd), other, out), 161002, "dtype 5");
    REFUSED(less(described(3, COUNT, u8, nd), other, out), 161002, "(3,) and other has shape (32,)");
    REFUSED(less(self, other, described(1, 1, u8, nd)), 161002, "the broadcast shape (32,)");
    REFUSED(less(self, other, strided(results, ACL_UINT8, COUNT, 0, 0)), 161002, "overlaps itself");
    REFUSED(less(strided(ones, ACL_INT64, COUNT, INT64_MAX, 0), other, out), 161002, "overflows");
    REFUSED(less(strided(ones, ACL_UINT8, COUNT, INT64_MIN, 0), other, out), 161002, "overflows");
    REFUSED(less(strided(ones, ACL_UINT8, COUNT, 1, INT64_MIN), other, out), 161002, "overflows");
    aclTensor *vast = aclCreateTensor(huge, 2, ACL_UINT8, NULL, 0, ACL_FORMAT_ND, huge, 2, ones);
    REFUSED(less(vast, vast, out), 161002, "at most 2**56 elements");
    aclTensor *deep = aclCreateTensor(nine, 9, ACL_UINT8, nine, 0, ACL_FORMAT_ND, nine, 9, ones);
    REFUSED(less(self, deep, out), 161002, "other has rank 9");
    expect_results(UNTOUCHED);
}

static void pointers_into_a_block_and_host_memory(void) {
    char host[4] = {0, 1, 2, 3};
    void *address;
    aclTensor *backwards = strided(results + 8, ACL_BOOL, 4, -1, 3);
    OK(less(bytes_at(host, 4), bytes_at(twos + COUNT - 4, 4), backwards));
    EXPECT(memcmp(results + 7, "\xA5\0\0\1\1\xA5", 6) == 0);
    OK(less(bytes_at(ones, 4), bytes_at(twos, 4), bytes_at(host, 4)));
    EXPECT(all_are(host, 4, 1));
    OK(aclGetRawTensorAddr(backwards, &address));
    EXPECT(address == results + 8);
    OK(less(bytes_at(NULL, 0), bytes_at(twos + COUNT, 0), bytes_at(NULL, 0)));
}

static void freed_memory(void) {
    first_phase();
    OK(aclrtFree(twos));
    REFUSED(second_phase(), 161002, "aclnnLtTensor: other's memory was freed");
    REFUSED(less(self, other, out), 161002, "GetWorkspaceSize: other has memory that was freed");
    REFUSED(less(bytes_at(twos + 1, 1), self, out), 161002, "self has memory that was freed");
    /* A tensor knows, even once its block has left the quarantine and another has its address. */
    for (int i = 0; i < 10000; i++) OK(aclrtFree(device_bytes(COUNT, 0)));
    REFUSED(less(self, other, out), 161002, "other has memory that was freed");
    expect_results(UNTOUCHED);
}

static void a_freed_block_larger_than_the_quarantine(void) {
    void *vast;
    OK(aclrtMalloc(&vast, (size_t)2100 << 20, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtFree(vast));
    REFUSED(less(self, other, bytes_at(vast, COUNT)), 161002, "out has memory that was freed");
    REFUSED(aclrtFree(vast), 100000, "already freed");
}

static void null_pointers(void) {
    const int64_t one = 1;
    void *address;
    size = 77;
    REFUSED(aclnnLtTensorGetWorkspaceSize(NULL, other, out, &size, &executor), 161001, "self is");
    REFUSED(aclnnLtScalarGetWorkspaceSize(self, NULL, out, &size, &executor), 161001, "other is");
    REFUSED(aclnnLtTensorGetWorkspaceSize(self, other, NULL, &size, &executor), 161001, "out is");
    REFUSED(aclnnInplaceNeTensorGetWorkspaceSize(NULL, other, &size, &executor), 161001, "selfRef");
    REFUSED(aclnnLtTensorGetWorkspaceSize(self, other, out, NULL, &executor), 161001,
            "workspaceSize is null");
    REFUSED(aclnnLtTensorGetWorkspaceSize(self, other, out, &size, NULL), 161001, "executor is");
    EXPECT(size == 77 && executor == NULL);
    REFUSED(second_phase(), 161001, "executor is null");
    REFUSED(aclSetAclOpExecutorRepeatable(NULL), 161001, "executor is null");
    REFUSED(aclDestroyAclOpExecutor(NULL), 161001, "executor is null");
    REFUSED(aclGetRawTensorAddr(NULL, &address), 161001, "tensor is null");
    REFUSED(aclGetRawTensorAddr(self, NULL), 161001, "addr is null");
    REFUSED(less(self, other, bytes_at(NULL, COUNT)), 161001, "out has no data yet");
    OK(aclDestroyTensor(NULL));
    OK(aclDestroyScalar(NULL));
    EXPECT(!aclCreateScalar(NULL, ACL_FLOAT) && strstr(aclGetRecentErrMsg(), "value is null"));
    EXPECT(!aclCreateTensor(NULL, 1, ACL_BOOL, NULL, 0, ACL_FORMAT_ND, &one, 1, ones));
    EXPECT(strstr(aclGetRecentErrMsg(), "viewDims is null"));
    EXPECT(!aclCreateTensor(&one, 1, ACL_BOOL, NULL, 0, ACL_FORMAT_ND, NULL, 1, ones));
    OK(less(aclCreateTensor(NULL, 0, ACL_UINT8, NULL, 0, ACL_FORMAT_ND, NULL, 0, ones), other, out));
    expect_results(1);
}

static void destroyed_and_mistaken_handles(void) {
    int64_t five = 5;
    void *address;
    aclScalar *scalar = aclCreateScalar(&five, ACL_INT64);
    REFUSED(less(self, (aclTensor *)scalar, out), 161002, "other is an aclScalar; it must be an");
    REFUSED(less(self, (aclTensor *)twos, out), 161002, "other is not a live aclTensor");
    REFUSED(aclDestroyScalar((aclScalar *)self), 100000, "scalar is an aclTensor");
    REFUSED(aclnnLtTensor(NULL, 0, (aclOpExecutor *)self, NULL), 161002, "is an aclTensor");
    OK(aclDestroyTensor(other));
    OK(aclDestroyScalar(scalar));
    for (int i = 0; i < 1000; i++) OK(aclDestroyTensor(bytes_at(twos, COUNT)));
    REFUSED(less(self, other, out), 161002, "other is an aclTensor that was already destroyed");
    REFUSED(aclnnLtScalarGetWorkspaceSize(self, scalar, out, &size, &executor), 161002, "destroyed");
    REFUSED(aclGetRawTensorAddr(other, &address), 161002, "destroyed");
    REFUSED(aclDestroyTensor(other), 100000, "already destroyed");
    REFUSED(aclDestroyScalar(scalar), 100000, "already destroyed");
    /* Past the quarantine it cannot say why, but the handle is not taken for a newer one. */
    for (int i = 0; i < 40000; i++) OK(aclDestroyTensor(bytes_at(twos, COUNT)));
    for (int i = 0; i < 40000; i++) EXPECT(bytes_at(twos, COUNT) != other);
    REFUSED(less(self, other, out), 161002, "other is not a live aclTensor");
    expect_results(UNTOUCHED);
}

static void spent_and_destroyed_executors(void) {
    aclrtStream stream;
    OK(aclrtCreateStream(&stream));
    OK(aclrtDestroyStream(stream));
    first_phase();
    REFUSED(aclnnGtTensor(NULL, 0, executor, NULL), 161002, "another operator, aclnnLtTensor");
    REFUSED(aclnnLtScalar(NULL, 0, executor, NULL), 161002, "another operator");
    REFUSED(aclnnInplaceLtTensor(NULL, 0, executor, NULL), 161002, "another operator");
    REFUSED(aclnnLtTensor(NULL, 0, executor, stream), 161002, "aclrtStream that was already");
    expect_results(UNTOUCHED);
    OK(second_phase());
    expect_results(1);

    memset(results, UNTOUCHED, COUNT);
    REFUSED(second_phase(), 161002, "already run");
    REFUSED(aclSetAclOpExecutorRepeatable(executor), 161002, "spent");
    REFUSED(aclDestroyAclOpExecutor(executor), 161002, "spent");
    first_phase();
    OK(aclDestroyAclOpExecutor(executor));
    REFUSED(second_phase(), 161002, "destroyed");
    REFUSED(aclSetInputTensorAddr(executor, 0, self, twos), 161002, "destroyed");
    expect_results(UNTOUCHED);
}

static void an_executor_outlives_its_arguments(void) {
    float limit = 1.5f;
    aclScalar *scalar = aclCreateScalar(&limit, ACL_FLOAT);
    limit = 0;
    OK(aclnnLtScalarGetWorkspaceSize(self, scalar, out, &size, &executor));
    OK(aclSetAclOpExecutorRepeatable(executor));
    OK(aclDestroyScalar(scalar));
    OK(aclDestroyTensor(self));
    OK(aclDestroyTensor(out));
    OK(aclnnLtScalar(NULL, 0, executor, NULL));
    expect_results(1);
    memset(ones, 2, COUNT);
    OK(aclnnLtScalar(NULL, 0, executor, NULL));
    expect_results(0);
    OK(aclDestroyAclOpExecutor(executor));
}

static void workspaces(void) {
    char *small = device_bytes(30, 0), *freed = device_bytes(31, 0), *fit = device_bytes(31, 0);
    OK(aclrtFree(freed));
    /* Written in order, each result would replace the next input with a 1. */
    memset(results, 3, COUNT);
    results[0] = 0;
    self = bytes_at(results, 31), other = bytes_at(twos, 31), out = bytes_at(results + 1, 31);
    first_phase();
    EXPECT(size == 31);
    REFUSED(aclnnLtTensor(NULL, 31, executor, NULL), 161001, "workspace is null, but 31 bytes");
    REFUSED(aclnnLtTensor(fit, 30, executor, NULL), 161002, "too small: workspaceSize is 30");
    REFUSED(aclnnLtTensor(small, 31, executor, NULL), 161002, "outside its block of 30 bytes");
    REFUSED(aclnnLtTensor(freed, 31, executor, NULL), 161002, "workspace is memory that was freed");
    REFUSED(aclnnLtTensor(twos + 1, 31, executor, NULL), 161002, "the workspace overlaps other");
    EXPECT(all_are(results + 1, 31, 3));
    OK(aclnnLtTensor(fit, 31, executor, NULL));
    EXPECT(results[1] == 1 && all_are(results + 2, 30, 0));
}

static void moving_operands(void) {
    char *threes = device_bytes(COUNT + 1, 3), *freed = device_bytes(COUNT, 0);
    OK(aclrtFree(freed));
    out = bytes_at(NULL, COUNT);
    first_phase();
    OK(aclSetAclOpExecutorRepeatable(executor));
    REFUSED(aclSetInputTensorAddr(NULL, 0, self, threes), 161001, "executor is null");
    REFUSED(aclSetInputTensorAddr(executor, 0, NULL, threes), 161001, "tensor is null");
    REFUSED(aclSetOutputTensorAddr(executor, 0, out, NULL), 161001, "addr is null");
    REFUSED(aclSetInputTensorAddr(executor, 2, out, threes), 161002, "index is 2");
    REFUSED(aclSetOutputTensorAddr(executor, 1, out, threes), 161002, "index is 1");
    REFUSED(aclSetInputTensorAddr(executor, 0, other, threes), 161002, "got as self");
    REFUSED(aclSetInputTensorAddr(executor, 0, self, threes + 2), 161002, "outside its memory");
    REFUSED(aclSetInputTensorAddr(executor, 0, self, freed), 161002, "memory that was freed");
    OK(aclSetOutputTensorAddr(executor, 0, out, results));
    OK(second_phase());
    expect_results(1);

    OK(aclrtFree(ones));
    OK(aclSetInputTensorAddr(executor, 0, self, threes));
    OK(second_phase());
    expect_results(0);

    threes[0] = 0; /* an overlap that the first phase did not see needs no workspace */
    OK(aclSetOutputTensorAddr(executor, 0, out, threes + 1));
    OK(second_phase());
    EXPECT(threes[1] == 1 && all_are(threes + 2, COUNT - 1, 0));
}

static void moving_in_place(void) {
    OK(aclnnInplaceBitwiseOrTensorGetWorkspaceSize(self, other, &size, &executor));
    OK(aclSetOutputTensorAddr(executor, 0, self, results));
    OK(aclnnInplaceBitwiseOrTensor(NULL, 0, executor, NULL));
    expect_results(UNTOUCHED | 2);
    EXPECT(all_are(ones, COUNT, 1));
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(views_outside_a_block),
        CASE(bad_descriptions),
        CASE(pointers_into_a_block_and_host_memory),
        CASE(freed_memory),
        CASE(a_freed_block_larger_than_the_quarantine),
        CASE(null_pointers),
        CASE(destroyed_and_mistaken_handles),
        CASE(spent_and_destroyed_executors),
        CASE(an_executor_outlives_its_arguments),
        CASE(workspaces),
        CASE(moving_operands),
        CASE(moving_in_place),
    };
    OK(aclrtSetDevice(0));
    ones = device_bytes(COUNT, 1), self = bytes_at(ones, COUNT);
    twos = device_bytes(COUNT, 2), other = bytes_at(twos, COUNT);
    results = device_bytes(COUNT, UNTOUCHED), out = bytes_at(results, COUNT);
    return RUN_CASE(cases, argv[argc - 1]);
}

/* What the C test programs share. Each is a list of cases, and runs the one that argv[1] names. */
#pragma once
#define _DEFAULT_SOURCE

#include <string.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_ops_math.h"

static inline void fail(int line, const char *what, const char *message) {
    fprintf(stderr, "line %d: %s; the message is: %s\n", line, what, message ? message : "(none)");
    exit(EXIT_FAILURE);
}

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition, aclGetRecentErrMsg()))
#define OK(call) EXPECT((call) == 0)
#define REFUSED(call, status, cause) expect_refusal(__LINE__, call, status, cause)

static inline void expect_refusal(int line, int found, int status, const char *cause) {
    const char *message = aclGetRecentErrMsg();
    char number[16];
    sprintf(number, "[%d ACL", status);
    if (found != status) fail(line, "another status", message);
    if (!message || !strstr(message, cause) || !strstr(message, number)) fail(line, cause, message);
    if (aclGetRecentErrMsg()) fail(line, "the message came twice", message);
}

/* Device memory with every byte set to `fill`. */
static inline char *device_bytes(size_t size, int fill) {
    void *memory;
    OK(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemset(memory, size, fill, size));
    return memory;
}

static inline bool all_are(const void *bytes, size_t size, int value) {
    for (size_t i = 0; i < size; i++) {
        if (((const unsigned char *)bytes)[i] != value) return false;
    }
    return true;
}

/* A row with no storageDims, so that only its block can say that it is too long. */
static inline aclTensor *strided(void *data, aclDataType type, int64_t count, int64_t stride,
                                 int64_t offset) {
    return aclCreateTensor(&count, 1, type, &stride, offset, ACL_FORMAT_ND, NULL, 0, data);
}

static inline aclTensor *bytes_at(void *data, int64_t count) {
    return strided(data, ACL_UINT8, count, 1, 0);
}

/* Both phases of Lt, with no workspace. */
static inline aclnnStatus less(const aclTensor *self, const aclTensor *other, aclTensor *out) {
    uint64_t size;
    aclOpExecutor *executor;
    aclnnStatus status = aclnnLtTensorGetWorkspaceSize(self, other, out, &size, &executor);
    return status ? status : aclnnLtTensor(NULL, size, executor, NULL);
}

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

#define CASE(name) {#name, name}
#define RUN_CASE(cases, name) run_case(cases, sizeof(cases) / sizeof(Case), name)

static inline int run_case(const Case *cases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}

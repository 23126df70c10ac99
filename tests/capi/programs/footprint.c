/* A long-running program does not grow. */
#include "expect.h"

#include <sys/resource.h>
#include <unistd.h>

static long resident_kib(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void use_one_of_everything(void) {
    uint64_t size;
    aclOpExecutor *executor;
    aclrtStream stream;
    char *memory = device_bytes(8, 1);
    aclTensor *tensor = bytes_at(memory, 8);
    aclScalar *scalar = aclCreateScalar(memory, ACL_UINT8);
    OK(aclrtCreateStream(&stream));
    OK(less(tensor, tensor, tensor));
    EXPECT(less(tensor, (aclTensor *)scalar, tensor) == 161002);
    OK(aclnnEqScalarGetWorkspaceSize(tensor, scalar, tensor, &size, &executor));
    OK(aclSetAclOpExecutorRepeatable(executor));
    OK(aclnnEqScalar(NULL, 0, executor, stream));
    OK(aclDestroyAclOpExecutor(executor));
    OK(aclDestroyScalar(scalar));
    OK(aclDestroyTensor(tensor));
    OK(aclrtDestroyStream(stream));
    OK(aclrtFree(memory));
}

static void calls_leak_nothing(void) {
    for (int i = 0; i < 20000; i++) use_one_of_everything(); /* fills the quarantines */
    const long before = resident_kib();
    for (int i = 0; i < 300000; i++) use_one_of_everything();
    EXPECT(resident_kib() - before < 1024);
}

static void freed_blocks_give_their_pages_back(void) {
    const long before = resident_kib();
    for (int i = 0; i < 200; i++) OK(aclrtFree(device_bytes(1 << 20, 1)));
    EXPECT(resident_kib() - before < 40 * 1024);
}

static void the_quarantine_yields_to_a_limit_on_addresses(void) {
    const struct rlimit limit = {1 << 30, 1 << 30};
    void *memory;
    OK(setrlimit(RLIMIT_AS, &limit));
    for (size_t mib = 100; mib <= 800; mib += 50) {
        OK(aclrtMalloc(&memory, mib << 20, ACL_MEM_MALLOC_HUGE_FIRST));
        OK(aclrtFree(memory));
    }
}

static void the_quarantine_leaves_room_for_the_programs_own_malloc(void) {
    const struct rlimit limit = {1 << 30, 1 << 30};
    void *memory;
    OK(setrlimit(RLIMIT_AS, &limit));
    for (int i = 0; i <= 40; i++) {
        OK(aclrtMalloc(&memory, (i < 40 ? 50 : 800) << 20, ACL_MEM_MALLOC_HUGE_FIRST));
        OK(aclrtFree(memory));
        void *volatile own = malloc(800 << 20);
        EXPECT(own != NULL);
        free(own);
    }
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(calls_leak_nothing),
        CASE(freed_blocks_give_their_pages_back),
        CASE(the_quarantine_yields_to_a_limit_on_addresses),
        CASE(the_quarantine_leaves_room_for_the_programs_own_malloc),
    };
    OK(aclrtSetDevice(0));
    return RUN_CASE(cases, argv[argc - 1]);
}

/* Prints the platform, the instruction set and the threads that a large call used; or why not. */
#include "expect.h"

#include <dirent.h>

/* The core's own, since CANN has no such call. */
int pyascend_active_isa(void);
const char *pyascend_isa_name(int isa);

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

int main(void) {
    const int64_t count = 32 << 20;
    if (aclInit(NULL) != ACL_SUCCESS) {
        puts(aclGetRecentErrMsg());
        aclTensor *empty = bytes_at(NULL, 0);
        REFUSED(less(empty, empty, empty), 161002, "PYASCEND_");
        EXPECT(aclrtGetSocName() == NULL);
        return 0;
    }
    OK(aclrtSetDevice(0));
    aclTensor *tensor = bytes_at(device_bytes(count, 0), count);
    OK(less(tensor, tensor, tensor));
    printf("%s %s %d\n", aclrtGetSocName(), pyascend_isa_name(pyascend_active_isa()),
           count_threads());
    return 0;
}

/* Many threads at once, some of them at odds. */
#include "expect.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 6, LARGE = 4 << 20 };

static pthread_barrier_t barrier;
static aclOpExecutor *executor;
static char *memory;
static aclnnStatus statuses[THREADS];

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    OK(pthread_barrier_init(&barrier, NULL, THREADS));
    for (intptr_t i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, work, (void *)i));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    OK(pthread_barrier_destroy(&barrier));
}

static void compare_fresh_memory(size_t count, int value) {
    char *data[3] = {device_bytes(count, value), device_bytes(count, 3), device_bytes(count, 9)};
    aclTensor *tensors[3];
    for (int i = 0; i < 3; i++) tensors[i] = bytes_at(data[i], count);
    OK(less(tensors[0], tensors[1], tensors[2]));
    EXPECT(data[2][0] == (value < 3) && memcmp(data[2], data[2] + 1, count - 1) == 0);
    for (int i = 0; i < 3; i++) {
        OK(aclDestroyTensor(tensors[i]));
        OK(aclrtFree(data[i]));
    }
}

static void *whole_program(void *argument) {
    const int id = (int)(intptr_t)argument;
    char cause[32];
    sprintf(cause, "deviceId is %d;", id + 1);
    pthread_barrier_wait(&barrier);
    for (int turn = 0; turn < 1500; turn++) {
        aclrtStream stream;
        OK(aclrtSetDevice(0));
        OK(aclrtCreateStream(&stream));
        aclError refusal = aclrtSetDevice(id + 1);
        compare_fresh_memory(turn % 300 ? 1 + turn % 70 : LARGE, id);
        REFUSED(refusal, 107001, cause); /* each thread has its own message */
        OK(aclrtDestroyStream(stream));
        OK(aclrtResetDevice(0));
    }
    return NULL;
}

static void whole_programs(void) { in_threads(whole_program); }

static void *launch(void *argument) {
    pthread_barrier_wait(&barrier);
    statuses[(intptr_t)argument] = aclnnLtTensor(NULL, 0, executor, NULL);
    return NULL;
}

static void prepare(void) {
    uint64_t size;
    memory = device_bytes(2 * LARGE, 0);
    aclTensor *input = bytes_at(memory, LARGE), *out = bytes_at(memory + LARGE, LARGE);
    OK(aclnnLtTensorGetWorkspaceSize(input, input, out, &size, &executor));
}

static void only_one_thread_runs_an_executor(void) {
    OK(aclrtSetDevice(0));
    for (int turn = 0; turn < 30; turn++) {
        int refusals = 0;
        prepare();
        in_threads(launch);
        for (int i = 0; i < THREADS; i++) {
            EXPECT(statuses[i] == 0 || statuses[i] == 161002);
            refusals += statuses[i] != 0;
        }
        EXPECT(refusals == THREADS - 1);
        OK(aclrtFree(memory));
    }
}

/* Thread 0 launches until it is refused, and the others pull its memory and executor away. */
static void *launch_or_release(void *argument) {
    const intptr_t id = (intptr_t)argument;
    aclnnStatus status;
    pthread_barrier_wait(&barrier);
    if (id == 0) {
        while ((status = aclnnLtTensor(NULL, 0, executor, NULL)) == 0) continue;
        EXPECT(status == 161002);
        return NULL;
    }
    usleep(300);
    if (id == 1) {
        OK(aclrtFree(memory));
        for (int i = 0; i < 4096; i++) OK(aclrtFree(device_bytes(1, 0))); /* a full quarantine */
    }
    if (id == 2) OK(aclDestroyAclOpExecutor(executor));
    return NULL;
}

static void work_in_progress_keeps_its_memory(void) {
    OK(aclrtSetDevice(0));
    for (int turn = 0; turn < 20; turn++) {
        prepare();
        OK(aclSetAclOpExecutorRepeatable(executor));
        in_threads(launch_or_release);
    }
}

/* Thread 0 forks while the others are inside the library. */
static void *fork_or_work(void *argument) {
    pthread_barrier_wait(&barrier);
    for (int turn = 0; argument && turn < 20000; turn++) OK(aclrtSynchronizeDevice());
    for (int turn = 0; !argument && turn < 20; turn++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(100);
            _exit(aclrtSynchronizeDevice() != 0);
        }
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    return NULL;
}

static void a_forked_child_finds_no_lock_held(void) {
    OK(aclrtSetDevice(0));
    in_threads(fork_or_work);
}

int main(int argc, char **argv) {
    const Case cases[] = {
        CASE(whole_programs),
        CASE(only_one_thread_runs_an_executor),
        CASE(work_in_progress_keeps_its_memory),
        CASE(a_forked_child_finds_no_lock_held),
    };
    return RUN_CASE(cases, argv[argc - 1]);
}

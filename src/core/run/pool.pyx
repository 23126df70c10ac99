"""A pthread pool that never makes its caller wait for a thread that has not started.

Each thread has a range of the items, the same from call to call, so its cache stays warm. It takes
pieces from the front of its own range, then from the back of the others'. The caller is worker 0
and starts at once; a worker that turns up too late finds its offer withdrawn. The pool is not
OpenMP, which hangs in a forked child, but a borrowed OpenMP team can take the workers' ranges.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from core.call.view cimport divide_up
from core.run.team cimport run_on_team, team_member, team_size
from machine cimport (
    SIG_SETMASK, atomic_get, atomic_replace, atomic_set, atomic_swap,
    cache_aligned_int64, cpu_relax, current_cpu, keep_off_cpu, prefetch_all, pthread_atfork,
    pthread_create, pthread_detach, pthread_sigmask, pthread_t, sem_init, sem_post, sem_t, sem_wait,
    sigfillset, sigset_t,
)


cdef enum:
    SPIN_NANOSECONDS = 50_000
    INLINE_CONTEXT_BYTES = 64
    NO_CPU = -1
    UNITS_PER_THREAD = 1 << 12  # so that both ends of a range fit one word


cdef enum:  # in cycles; docs/performance.md has the model and how these were measured
    HAND_OVER = 400  # the caller's time to deal to one spinning worker, and to collect from it
    FIRST_HELP = 2500  # the least job that a second thread shortens
    HEAD_START = 400  # what the caller gets through before a worker has begun
    WAKE_UP = 45_000  # the caller's time to wake one that sleeps
    WORK_PER_WAKE_UP = 400_000  # outlasts the time that it then takes to start
    LONGEST_BURST = 1 << 30  # pays for waking every worker, so there is no need to count on
    TEAM_JOB = 20_000  # the least job that pays for starting and joining an OpenMP team
    SMALL_SHARE = 16_000  # up to here, stealing pieces of a range costs more than it saves
    LARGEST_PIECE = 32_000  # bounds the wait for the last piece


cdef enum:  # the states of a worker
    ABSENT  # it has no thread yet
    ASLEEP
    IDLE  # spinning
    OFFERED  # a job is there, and the caller may still withdraw it
    WORKING
    AWAITED  # working, while the caller sleeps until it is done


cdef struct Worker:
    cache_aligned_int64 state
    int64_t range  # front << 32 | back, in units of WorkCursor.grain items
    Task task
    const void* context
    WorkCursor cursor
    char inline_context[INLINE_CONTEXT_BYTES]  # a small context is copied here, to be fetched early
    sem_t alarm
    pthread_t thread
    int barred_cpu  # the one that its affinity leaves out


cdef struct Pool:
    cache_aligned_int64 busy  # whoever sets this owns the workers and the next two fields
    int64_t last_job_ended  # in nanoseconds
    int64_t burst_cycles  # of the jobs that have followed one another with no pause
    int64_t limit  # on threads


cdef Pool pool
cdef Worker workers[MAX_THREADS]


cdef int64_t now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec * <int64_t>1_000_000_000 + time.tv_nsec


cdef bint spin_while(Worker* worker, int64_t state) noexcept nogil:
    """Returns whether the worker was still in `state` when time ran out."""
    cdef int64_t deadline = 0
    while True:
        for _ in range(64):
            if atomic_get(&worker.state) != state:
                return False
            cpu_relax()
        if deadline == 0:
            deadline = now() + SPIN_NANOSECONDS
        elif now() > deadline:
            return True


cdef void sleep_on(sem_t* alarm) noexcept nogil:
    while sem_wait(alarm):  # interrupted by a signal
        pass


cdef void* serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef WorkCursor cursor
    while True:
        if spin_while(worker, IDLE):
            if atomic_replace(&worker.state, IDLE, ASLEEP):
                sleep_on(&worker.alarm)
            continue
        prefetch_all(worker.inline_context, INLINE_CONTEXT_BYTES)
        if atomic_replace(&worker.state, OFFERED, WORKING):
            cursor = worker.cursor
            worker.task(worker.context, &cursor)
            if atomic_swap(&worker.state, IDLE) == AWAITED:
                sem_post(&workers[0].alarm)


cdef void bar(Worker* worker, int cpu) noexcept nogil:
    if cpu != worker.barred_cpu:
        worker.barred_cpu = cpu
        keep_off_cpu(worker.thread, cpu)


cdef void keep_apart(Worker* worker) noexcept nogil:
    """Linux likes to wake a thread on the waker's CPU, where it would only get in the way."""
    bar(worker, current_cpu())


cdef void start_worker(Worker* worker) noexcept nogil:
    cdef sigset_t everything, previous
    sem_init(&worker.alarm, 0, 0)
    sigfillset(&everything)  # signals are for Python's threads
    pthread_sigmask(SIG_SETMASK, &everything, &previous)
    if pthread_create(&worker.thread, NULL, serve, worker) == 0:
        pthread_detach(worker.thread)
        worker.barred_cpu = NO_CPU
        keep_apart(worker)
    else:  # the others take its range
        atomic_set(&worker.state, ABSENT)
    pthread_sigmask(SIG_SETMASK, &previous, NULL)


cdef void wake(Worker* worker) noexcept nogil:
    if atomic_swap(&worker.state, OFFERED) == ASLEEP:
        keep_apart(worker)
        sem_post(&worker.alarm)
    else:
        start_worker(worker)


cdef void dismiss(Worker* worker) noexcept nogil:
    """Withdraws the offer, or waits for the worker's last piece."""
    if atomic_get(&worker.state) == OFFERED and atomic_replace(&worker.state, OFFERED, IDLE):
        return
    # A worker this slow has lost its core. Sleeping lets it have the caller's.
    if spin_while(worker, WORKING) and atomic_replace(&worker.state, WORKING, AWAITED):
        bar(worker, NO_CPU)
        sleep_on(&workers[0].alarm)
        keep_apart(worker)


cdef bint take_items(WorkCursor* cursor, int64_t* first, int64_t* stop) noexcept nogil:
    """Claims the next items for this thread."""
    cdef int64_t both, rest, front, back, piece
    cdef Worker* worker
    if cursor.threads == 1:
        first[0], stop[0], cursor.items = 0, cursor.items, 0
        return stop[0] > 0
    # In a small job only the caller steals, from workers that have not turned up.
    cdef int ranges = cursor.threads if cursor.largest_piece or cursor.worker == 0 else 1
    while cursor.emptied < ranges:
        worker = &workers[(cursor.worker + cursor.emptied) % cursor.threads]
        both = atomic_get(&worker.range)
        front, back = both >> 32, both & 0x7FFFFFFF
        if front == back:
            cursor.emptied += 1
            continue
        piece = back - front
        if cursor.largest_piece:
            piece = min((piece + 1) // 2, cursor.largest_piece)
        if cursor.emptied == 0:  # its own range
            rest = both + (piece << 32)
        else:
            rest, front = both - piece, back - piece
        if atomic_replace(&worker.range, both, rest):
            first[0] = front * cursor.grain
            stop[0] = min((front + piece) * cursor.grain, cursor.items)
            return True
    return False


cdef int threads_that_pay(int64_t cycles, int64_t hand_over, int64_t most) noexcept nogil:
    """The n that makes cycles / n + (n - 1) * hand_over least, as the caller deals in turn."""
    cdef int threads = 1
    while threads < most and threads * (threads + 1) * hand_over <= cycles:
        threads += 1
    return threads


cdef int threads_for(int64_t items, int64_t cycles) noexcept nogil:
    """How many share a job if they are all awake."""
    if cycles < FIRST_HELP:
        return 1
    return threads_that_pay(cycles, HAND_OVER, min(atomic_get(&pool.limit), items))


cdef int wake_ups_that_pay(int64_t cycles, int threads) noexcept nogil:
    return threads_that_pay(cycles, WAKE_UP, min(threads, 1 + cycles // WORK_PER_WAKE_UP)) - 1


cdef void deal(Task task, const void* context, size_t size, WorkCursor* cursor, int64_t cycles,
               int64_t head_start) noexcept nogil:
    """Gives each thread its range. The caller's is longer by `head_start` cycles."""
    cursor.grain = cursor.items // (cursor.threads * UNITS_PER_THREAD) + 1
    cdef int64_t units = divide_up(cursor.items, cursor.grain)
    cdef int64_t ahead = units * head_start // cycles, front = 0, back
    cdef Worker* worker
    cdef int i
    if cycles > cursor.threads * SMALL_SHARE:
        cursor.largest_piece = max(1, units * LARGEST_PIECE // cycles)
    for i in range(cursor.threads):
        back = ahead + (units - ahead) * (i + 1) // cursor.threads
        worker = &workers[i]
        worker.task, worker.context, worker.cursor = task, context, cursor[0]
        worker.cursor.worker = i
        if i > 0 and size <= INLINE_CONTEXT_BYTES:
            worker.context = memcpy(worker.inline_context, context, size)
        atomic_set(&worker.range, front << 32 | back)
        front = back


cdef void share_with_workers(Task task, const void* context, size_t size, WorkCursor* cursor,
                             int threads, int64_t cycles) noexcept nogil:
    """Waking costs the caller microseconds, so it takes one big job or a burst of small ones."""
    if now() - pool.last_job_ended > SPIN_NANOSECONDS:
        pool.burst_cycles = 0
    pool.burst_cycles = min(pool.burst_cycles + cycles, <int64_t>LONGEST_BURST)
    cdef int wake_ups = wake_ups_that_pay(pool.burst_cycles, threads), i
    if wake_ups or atomic_get(&workers[1].state) == IDLE:
        cursor.threads = threads
        deal(task, context, size, cursor, cycles, HEAD_START)
    for i in range(1, cursor.threads):
        if not atomic_replace(&workers[i].state, IDLE, OFFERED) and wake_ups:
            wake(&workers[i])
            wake_ups -= 1
            pool.burst_cycles = 0
    task(context, cursor)
    for i in range(1, cursor.threads):
        dismiss(&workers[i])
    pool.last_job_ended = now()


cdef void work_as_team_member(void* threads) noexcept nogil:
    cdef int member = team_member()
    cdef WorkCursor cursor
    if member < <int><size_t>threads:
        cursor = workers[member].cursor
        workers[member].task(workers[member].context, &cursor)


cdef int team_threads_for(int threads, int64_t cycles) noexcept nogil:
    """How many of the borrowed team should share the job, or 1 to leave it to our own workers."""
    if cycles < TEAM_JOB:
        return 1
    cdef int size = team_size()
    if size > atomic_get(&pool.limit):  # all its members would wake
        return 1
    if wake_ups_that_pay(cycles, threads) >= 2 * size:  # many more of our own would do better
        return 1
    return min(threads, size)


cdef void parallel_for(Task task, const void* context, size_t size, int64_t items, int64_t cycles,
                       Crew crew) noexcept nogil:
    """Runs `task` until the items are done. A caller that finds the pool busy works alone."""
    cdef WorkCursor cursor = WorkCursor(
        worker=0, threads=1, emptied=0, largest_piece=0, items=items, grain=1)
    cdef int threads = threads_for(items, cycles)
    if threads == 1 or not atomic_replace(&pool.busy, False, True):
        task(context, &cursor)
        return
    if crew == HOST_TEAM:
        cursor.threads = team_threads_for(threads, cycles)
    if cursor.threads > 1:
        deal(task, context, size, &cursor, cycles, 0)
        run_on_team(work_as_team_member, <void*><size_t>cursor.threads)
    else:
        share_with_workers(task, context, size, &cursor, threads, cycles)
    atomic_set(&pool.busy, False)


cdef void reset() noexcept nogil:
    """A forked child has none of the workers."""
    cdef int i
    pool.busy = False
    for i in range(MAX_THREADS):
        if workers[i].state != ABSENT:
            workers[i].state = ABSENT
    sem_init(&workers[0].alarm, 0, 0)


cdef bint start_pool() noexcept nogil:
    reset()
    return pthread_atfork(NULL, NULL, reset) == 0


cdef void set_thread_limit(int64_t threads) noexcept nogil:
    atomic_set(&pool.limit, max(1, min(threads, <int64_t>MAX_THREADS)))


cdef int thread_limit() noexcept nogil:
    return atomic_get(&pool.limit)

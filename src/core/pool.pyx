"""A pthread pool that never makes its caller wait for a thread that has not started.

Each thread has a worker with a range of the items, the same from call to call, so its cache stays
warm. It takes pieces from the front of its own range, then from the back of the others'. The
caller has worker 0 and starts at once; a worker that turns up too late finds its offer withdrawn.
OpenMP would not do: torch brings its own libgomp, and libgomp hangs in a forked child.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from core.view cimport divide_up
from machine cimport (
    SIG_SETMASK, atomic_get, atomic_replace, atomic_set, atomic_swap, cache_aligned_int64,
    cpu_relax, current_cpu, keep_off_cpu, prefetch_all, pthread_atfork, pthread_create,
    pthread_detach, pthread_sigmask, pthread_t, sem_init, sem_post, sem_t, sem_wait, sigfillset,
    sigset_t,
)


cdef enum:
    SPIN_NANOSECONDS = 50_000
    LINE_BYTES = 64
    NO_CPU = -1
    UNITS_PER_THREAD = 1 << 12  # so that both ends of a range fit one word


cdef enum:  # costs, in bytes through a core; a microsecond is 50 to 100 thousand
    COST_PER_THREAD = 40 << 10  # pays for passing a job to a worker that is spinning
    COST_PER_WAKE = 12 << 20  # hides the system call that wakes one that is not
    HEAD_START = 24 << 10  # what the caller gets through before a worker has begun
    SMALL_JOB = 512 << 10  # for each thread; up to here, stealing pieces costs more than it saves
    COST_PER_PIECE = 1 << 20  # bounds the wait for the last piece


cdef enum:  # the states of a worker
    ABSENT, ASLEEP, IDLE, OFFERED, WORKING, AWAITED


cdef struct Worker:
    cache_aligned_int64 state
    int64_t range  # front << 32 | back, in units of WorkCursor.grain items
    Task task
    const void* context
    WorkCursor cursor
    char inline_context[LINE_BYTES]  # a small context is copied here, so that it is fetched early
    sem_t alarm
    pthread_t thread
    int barred_cpu


cdef struct Pool:
    cache_aligned_int64 busy  # whoever sets this owns the next two
    int64_t last_job_ended, burst_cost
    int64_t limit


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
        prefetch_all(worker.inline_context, LINE_BYTES)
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


cdef void offer(Worker* worker) noexcept nogil:
    """Waking costs the caller microseconds, so it takes one big job or a burst of small ones."""
    if atomic_replace(&worker.state, IDLE, OFFERED) or pool.burst_cost < COST_PER_WAKE:
        return
    pool.burst_cost -= COST_PER_WAKE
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
    while cursor.emptied < (cursor.threads if cursor.largest_piece or cursor.worker == 0 else 1):
        worker = &workers[(cursor.worker + cursor.emptied) % cursor.threads]
        both = atomic_get(&worker.range)
        front, back = both >> 32, both & 0x7FFFFFFF
        if front == back:
            cursor.emptied += 1
            continue
        piece = back - front
        if cursor.largest_piece:
            piece = min((piece + 1) // 2, cursor.largest_piece)
        rest = both - piece if cursor.emptied else both + (piece << 32)
        if atomic_replace(&worker.range, both, rest):
            front = back - piece if cursor.emptied else front
            first[0] = front * cursor.grain
            stop[0] = min((front + piece) * cursor.grain, cursor.items)
            return True
    return False


cdef int threads_for(int64_t items, int64_t cost) noexcept nogil:
    return max(1, min(atomic_get(&pool.limit), items, cost // COST_PER_THREAD))


cdef bint help_is_near(int threads, int64_t cost) noexcept nogil:
    if now() - pool.last_job_ended > SPIN_NANOSECONDS:
        pool.burst_cost = 0
    pool.burst_cost = min(pool.burst_cost + cost, threads * COST_PER_WAKE)
    return pool.burst_cost >= COST_PER_WAKE or atomic_get(&workers[1].state) == IDLE


cdef void deal(Task task, const void* context, size_t size, WorkCursor* cursor,
               int64_t cost) noexcept nogil:
    cursor.grain = cursor.items // (cursor.threads * UNITS_PER_THREAD) + 1
    cdef int64_t units = divide_up(cursor.items, cursor.grain)
    cdef Worker* worker
    cdef int i
    cdef int64_t head_start = units * HEAD_START // cost, front = 0, back
    if cost > cursor.threads * SMALL_JOB:
        cursor.largest_piece = max(1, units * COST_PER_PIECE // cost)
    for i in range(cursor.threads):
        back = head_start + (units - head_start) * (i + 1) // cursor.threads
        worker = &workers[i]
        worker.task, worker.context, worker.cursor = task, context, cursor[0]
        worker.cursor.worker = i
        if i and size <= LINE_BYTES:
            worker.context = memcpy(worker.inline_context, context, size)
        atomic_set(&worker.range, front << 32 | back)
        front = back
    for i in range(1, cursor.threads):
        offer(&workers[i])


cdef void parallel_for(Task task, const void* context, size_t size, int64_t items,
                  int64_t cost) noexcept nogil:
    cdef WorkCursor cursor = WorkCursor(worker=0, threads=1, emptied=0, largest_piece=0, items=items, grain=1)
    cdef int threads = threads_for(items, cost), i
    cdef bint owns_pool = threads > 1 and atomic_replace(&pool.busy, False, True)
    if owns_pool and help_is_near(threads, cost):
        cursor.threads = threads
        deal(task, context, size, &cursor, cost)
    task(context, &cursor)
    for i in range(1, cursor.threads):
        dismiss(&workers[i])
    if owns_pool:
        pool.last_job_ended = now()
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

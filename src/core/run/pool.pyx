"""A pthread pool that never makes its caller wait for a thread that has not started.

Each thread has a range of the items, the same from call to call, so its cache stays warm. It takes
pieces from the front of its own range, then from the back of the others'. The caller is worker 0
and starts at once; a worker that turns up too late finds its offer withdrawn. The pool is not
OpenMP, which hangs in a forked child, but torch's threads can take the workers' ranges.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from core.call.view cimport divide_up
from core.run.cpus cimport keep_off_cpu
from core.run.torch_threads cimport can_use_torch_threads, run_on_torch_threads, torch_thread_count
from machine cimport (
    SIG_SETMASK, atomic_get, atomic_replace, atomic_set, atomic_swap, cache_aligned_int64,
    cpu_relax, current_cpu, prefetch_all, pthread_atfork, pthread_create, pthread_detach,
    pthread_sigmask, pthread_t, sem_init, sem_post, sem_t, sem_wait, sigfillset, sigset_t,
)


cdef enum:
    SPIN_NANOSECONDS = 50_000
    INLINE_CONTEXT_BYTES = 64
    NO_CPU = -1
    UNITS_PER_THREAD = 1 << 12  # so that packed ends of a range fit one word


cdef enum:  # in cycles; docs/performance.md has the model and how these were measured
    HAND_OVER = 400  # the caller's time to give a spinning worker its range, and to wait for it
    HEAD_START = 400  # the work that the caller does before a spinning worker has begun
    WAKE_UP = 45_000  # the caller's time to wake a sleeping worker
    WORK_PER_WAKE_UP = 400_000  # with less, the job is over before a woken worker can help much
    LONGEST_BURST = 1 << 30  # a burst's count stops here, where it pays for waking every worker
    SMALLEST_SHARED_JOB = 2500  # a second thread would not shorten a smaller one
    SMALLEST_TORCH_JOB = 20_000  # a smaller one would not pay for entering torch's parallel region
    SMALL_SHARE = 16_000  # up to here, stealing pieces of a range costs more than it saves
    LARGEST_PIECE = 32_000  # limits how long the caller waits for a worker's last piece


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
    sem_t wake_up
    pthread_t thread
    int avoided_cpu  # the CPU that its affinity leaves out, or NO_CPU


cdef struct Pool:
    cache_aligned_int64 busy  # the caller that sets this owns the workers and the next two fields
    int64_t last_job_ended  # in nanoseconds
    int64_t burst_cycles  # the work in a burst: jobs that follow one another with no pause
    int64_t limit  # the most threads in a job, counting the caller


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


cdef void sleep_on(sem_t* wake_up) noexcept nogil:
    while sem_wait(wake_up):  # interrupted by a signal
        pass


cdef void* run_worker(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef WorkCursor cursor
    while True:
        if spin_while(worker, IDLE):
            if atomic_replace(&worker.state, IDLE, ASLEEP):
                sleep_on(&worker.wake_up)
            continue
        prefetch_all(worker.inline_context, INLINE_CONTEXT_BYTES)
        if atomic_replace(&worker.state, OFFERED, WORKING):
            cursor = worker.cursor
            worker.task(worker.context, &cursor)
            if atomic_swap(&worker.state, IDLE) == AWAITED:
                sem_post(&workers[0].wake_up)


cdef void avoid_cpu(Worker* worker, int cpu) noexcept nogil:
    if cpu != worker.avoided_cpu:
        worker.avoided_cpu = cpu
        keep_off_cpu(worker.thread, cpu)


cdef void avoid_callers_cpu(Worker* worker) noexcept nogil:
    """Linux likes to wake a thread on the waker's CPU, where it would only get in the way."""
    avoid_cpu(worker, current_cpu())


cdef void start_worker(Worker* worker) noexcept nogil:
    cdef sigset_t everything, previous
    sem_init(&worker.wake_up, 0, 0)
    sigfillset(&everything)  # signals are for Python's threads
    pthread_sigmask(SIG_SETMASK, &everything, &previous)
    if pthread_create(&worker.thread, NULL, run_worker, worker) == 0:
        pthread_detach(worker.thread)
        worker.avoided_cpu = NO_CPU
        avoid_callers_cpu(worker)
    else:  # the other threads will take its range
        atomic_set(&worker.state, ABSENT)
    pthread_sigmask(SIG_SETMASK, &previous, NULL)


cdef void wake(Worker* worker) noexcept nogil:
    if atomic_swap(&worker.state, OFFERED) == ASLEEP:
        avoid_callers_cpu(worker)
        sem_post(&worker.wake_up)
    else:
        start_worker(worker)


cdef void wait_for_worker(Worker* worker) noexcept nogil:
    """Withdraws the offer, or waits for the worker's last piece."""
    if atomic_get(&worker.state) == OFFERED and atomic_replace(&worker.state, OFFERED, IDLE):
        return
    # A worker this slow has probably lost its CPU, so the caller sleeps and lends its own.
    if spin_while(worker, WORKING) and atomic_replace(&worker.state, WORKING, AWAITED):
        avoid_cpu(worker, NO_CPU)
        sleep_on(&workers[0].wake_up)
        avoid_callers_cpu(worker)


cdef bint take_items(WorkCursor* cursor, int64_t* first, int64_t* stop) noexcept nogil:
    """Claims the next items for this thread."""
    cdef int64_t packed, remaining, front, back, piece
    cdef Worker* worker
    if cursor.threads == 1:
        first[0], stop[0], cursor.items = 0, cursor.items, 0
        return stop[0] > 0
    # In a small job only the caller steals, from workers that have not turned up.
    cdef int ranges = cursor.threads if cursor.largest_piece or cursor.worker == 0 else 1
    while cursor.empty_ranges < ranges:
        worker = &workers[(cursor.worker + cursor.empty_ranges) % cursor.threads]
        packed = atomic_get(&worker.range)
        front, back = packed >> 32, packed & 0x7FFFFFFF
        if front == back:
            cursor.empty_ranges += 1
            continue
        piece = back - front
        if cursor.largest_piece:
            piece = min((piece + 1) // 2, cursor.largest_piece)
        if cursor.empty_ranges == 0:  # its own range
            remaining = packed + (piece << 32)
        else:
            remaining, front = packed - piece, back - piece
        if atomic_replace(&worker.range, packed, remaining):
            first[0] = front * cursor.grain
            stop[0] = min((front + piece) * cursor.grain, cursor.items)
            return True
    return False


cdef int threads_that_pay(int64_t cycles, int64_t hand_over, int64_t most) noexcept nogil:
    """The n for which a job is shortest: it takes cycles / n + (n - 1) * hand_over."""
    cdef int threads = 1
    while threads < most and threads * (threads + 1) * hand_over <= cycles:
        threads += 1
    return threads


cdef int threads_for(int64_t items, int64_t cycles) noexcept nogil:
    """How many threads would share this job if no worker were asleep."""
    if cycles < SMALLEST_SHARED_JOB:
        return 1
    return threads_that_pay(cycles, HAND_OVER, min(atomic_get(&pool.limit), items))


cdef int wake_ups_that_pay(int64_t cycles, int threads) noexcept nogil:
    return threads_that_pay(cycles, WAKE_UP, min(threads, 1 + cycles // WORK_PER_WAKE_UP)) - 1


cdef void assign_ranges(Task task, const void* context, size_t size, WorkCursor* cursor,
                        int64_t cycles, int64_t head_start) noexcept nogil:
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
    """Waking a worker costs microseconds, so only a large job or a burst of small ones does so."""
    if now() - pool.last_job_ended > SPIN_NANOSECONDS:
        pool.burst_cycles = 0
    pool.burst_cycles = min(pool.burst_cycles + cycles, <int64_t>LONGEST_BURST)
    cdef int wake_ups = wake_ups_that_pay(pool.burst_cycles, threads), i
    if wake_ups or atomic_get(&workers[1].state) == IDLE:
        cursor.threads = threads
        assign_ranges(task, context, size, cursor, cycles, HEAD_START)
    for i in range(1, cursor.threads):
        if not atomic_replace(&workers[i].state, IDLE, OFFERED) and wake_ups:
            wake(&workers[i])
            wake_ups -= 1
            pool.burst_cycles = 0
    task(context, cursor)
    for i in range(1, cursor.threads):
        wait_for_worker(&workers[i])
    pool.last_job_ended = now()


cdef void work_for_torch(int64_t first, int64_t stop, void* unused) noexcept nogil:
    """One range is enough for a thread that is given several, as the caller takes what is left."""
    cdef WorkCursor cursor = workers[first].cursor
    workers[first].task(workers[first].context, &cursor)


cdef bint suits_torch_threads(int64_t cycles) noexcept nogil:
    """torch wakes all of its threads, however few have work, so they must be within our limit."""
    return (cycles >= SMALLEST_TORCH_JOB and can_use_torch_threads()
            and torch_thread_count() <= atomic_get(&pool.limit))


cdef void parallel_for(Task task, const void* context, size_t size, int64_t items, int64_t cycles,
                       Threading threading) noexcept nogil:
    """Runs `task` until the items are done. A caller that finds the pool busy works alone."""
    cdef WorkCursor cursor = WorkCursor(
        worker=0, threads=1, empty_ranges=0, largest_piece=0, items=items, grain=1)
    cdef int threads = threads_for(items, cycles)
    if threads > 1 and threading == TORCH_THREADS:
        threads = min(threads, torch_thread_count())
    if threads == 1 or not atomic_replace(&pool.busy, False, True):
        task(context, &cursor)
        return
    if threading == TORCH_THREADS and suits_torch_threads(cycles):
        cursor.threads = threads
        assign_ranges(task, context, size, &cursor, cycles, 0)
        run_on_torch_threads(work_for_torch, threads)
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
    sem_init(&workers[0].wake_up, 0, 0)


cdef bint start_pool() noexcept nogil:
    reset()
    return pthread_atfork(NULL, NULL, reset) == 0


cdef void set_thread_limit(int64_t threads) noexcept nogil:
    atomic_set(&pool.limit, max(1, min(threads, <int64_t>MAX_THREADS)))


cdef int thread_limit() noexcept nogil:
    return atomic_get(&pool.limit)

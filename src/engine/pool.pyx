"""A pthread pool that never makes its caller wait for a thread that has not started.

Each thread has a seat with a range of the items, the same from call to call, so its cache stays
warm. It takes pieces from the front of its own range, then from the back of the others'. The
caller has seat 0 and starts at once; a worker that turns up too late finds its offer withdrawn.
OpenMP would not do: torch brings its own libgomp, and libgomp hangs in a forked child.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from pyascend._engine.machine cimport (
    SIG_SETMASK, atomic_get, atomic_replace, atomic_set, atomic_swap, bar_from_cpu, cpu_relax,
    line_start, prefetch_all, pthread_atfork, pthread_create, pthread_detach, pthread_sigmask,
    pthread_t, sched_getcpu, sem_init, sem_post, sem_t, sem_wait, sigfillset, sigset_t,
)
from pyascend._engine.view cimport divide_up


cdef extern from *:
    """
    /* threadpoolctl recognises a library by a symbol that it exports. */
    __attribute__((visibility("default"))) int pyascend_thread_pool;
    """


cdef enum:
    MAX_SEATS = 256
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
    RELEASE_GIL_FROM = 1 << 20


cdef enum:  # the states of a seat
    ABSENT, ASLEEP, IDLE, OFFERED, WORKING, AWAITED


cdef struct Seat:
    line_start state
    int64_t range  # front << 32 | back, in units of Share.grain items
    Task task
    const void* context
    Share share
    char parcel[LINE_BYTES]  # a small context is copied here, so that it is fetched early
    sem_t alarm
    pthread_t thread
    int barred_cpu


cdef struct Pool:
    line_start busy  # whoever sets this owns the next two
    int64_t last_job_ended, burst_cost
    int64_t limit


cdef Pool pool
cdef Seat seats[MAX_SEATS]

MAX_THREADS = MAX_SEATS


cdef int64_t now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec * <int64_t>1_000_000_000 + time.tv_nsec


cdef bint spin_while(Seat* seat, int64_t state) noexcept nogil:
    """Returns whether the seat was still in `state` when time ran out."""
    cdef int64_t deadline = 0
    while True:
        for _ in range(64):
            if atomic_get(&seat.state) != state:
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
    cdef Seat* seat = <Seat*>argument
    cdef Share share
    while True:
        if spin_while(seat, IDLE):
            if atomic_replace(&seat.state, IDLE, ASLEEP):
                sleep_on(&seat.alarm)
            continue
        prefetch_all(seat.parcel, LINE_BYTES)
        if atomic_replace(&seat.state, OFFERED, WORKING):
            share = seat.share
            seat.task(seat.context, &share)
            if atomic_swap(&seat.state, IDLE) == AWAITED:
                sem_post(&seats[0].alarm)


cdef void bar(Seat* seat, int cpu) noexcept nogil:
    if cpu != seat.barred_cpu:
        seat.barred_cpu = cpu
        bar_from_cpu(seat.thread, cpu)


cdef void keep_apart(Seat* seat) noexcept nogil:
    """Linux likes to wake a thread on the waker's CPU, where it would only get in the way."""
    bar(seat, sched_getcpu())


cdef void start_worker(Seat* seat) noexcept nogil:
    cdef sigset_t everything, previous
    sem_init(&seat.alarm, 0, 0)
    sigfillset(&everything)  # signals are for Python's threads
    pthread_sigmask(SIG_SETMASK, &everything, &previous)
    if pthread_create(&seat.thread, NULL, serve, seat) == 0:
        pthread_detach(seat.thread)
        seat.barred_cpu = NO_CPU
        keep_apart(seat)
    else:  # the others take its range
        atomic_set(&seat.state, ABSENT)
    pthread_sigmask(SIG_SETMASK, &previous, NULL)


cdef void offer(Seat* seat) noexcept nogil:
    """Waking costs the caller microseconds, so it takes one big job or a burst of small ones."""
    if atomic_replace(&seat.state, IDLE, OFFERED) or pool.burst_cost < COST_PER_WAKE:
        return
    pool.burst_cost -= COST_PER_WAKE
    if atomic_swap(&seat.state, OFFERED) == ASLEEP:
        keep_apart(seat)
        sem_post(&seat.alarm)
    else:
        start_worker(seat)


cdef void dismiss(Seat* seat) noexcept nogil:
    """Withdraws the offer, or waits for the worker's last piece."""
    if atomic_get(&seat.state) == OFFERED and atomic_replace(&seat.state, OFFERED, IDLE):
        return
    # A worker this slow has lost its core. Sleeping lets it have the caller's.
    if spin_while(seat, WORKING) and atomic_replace(&seat.state, WORKING, AWAITED):
        bar(seat, NO_CPU)
        sleep_on(&seats[0].alarm)
        keep_apart(seat)


cdef bint take(Share* share, int64_t* first, int64_t* stop) noexcept nogil:
    """Claims the next items for this thread."""
    cdef int64_t both, rest, front, back, piece
    cdef Seat* seat
    if share.threads == 1:
        first[0], stop[0], share.items = 0, share.items, 0
        return stop[0] > 0
    while share.emptied < (share.threads if share.largest_piece or share.seat == 0 else 1):
        seat = &seats[(share.seat + share.emptied) % share.threads]
        both = atomic_get(&seat.range)
        front, back = both >> 32, both & 0x7FFFFFFF
        if front == back:
            share.emptied += 1
            continue
        piece = back - front
        if share.largest_piece:
            piece = min((piece + 1) // 2, share.largest_piece)
        rest = both - piece if share.emptied else both + (piece << 32)
        if atomic_replace(&seat.range, both, rest):
            front = back - piece if share.emptied else front
            first[0] = front * share.grain
            stop[0] = min((front + piece) * share.grain, share.items)
            return True
    return False


cdef int threads_for(int64_t items, int64_t cost) noexcept nogil:
    return max(1, min(atomic_get(&pool.limit), items, cost // COST_PER_THREAD))


cdef bint help_is_near(int threads, int64_t cost) noexcept nogil:
    if now() - pool.last_job_ended > SPIN_NANOSECONDS:
        pool.burst_cost = 0
    pool.burst_cost = min(pool.burst_cost + cost, threads * COST_PER_WAKE)
    return pool.burst_cost >= COST_PER_WAKE or atomic_get(&seats[1].state) == IDLE


cdef void deal(Task task, const void* context, size_t size, Share* share,
               int64_t cost) noexcept nogil:
    share.grain = share.items // (share.threads * UNITS_PER_THREAD) + 1
    cdef int64_t units = divide_up(share.items, share.grain)
    cdef Seat* seat
    cdef int i
    cdef int64_t head_start = units * HEAD_START // cost, front = 0, back
    if cost > share.threads * SMALL_JOB:
        share.largest_piece = max(1, units * COST_PER_PIECE // cost)
    for i in range(share.threads):
        back = head_start + (units - head_start) * (i + 1) // share.threads
        seat = &seats[i]
        seat.task, seat.context, seat.share = task, context, share[0]
        seat.share.seat = i
        if i and size <= LINE_BYTES:
            seat.context = memcpy(seat.parcel, context, size)
        atomic_set(&seat.range, front << 32 | back)
        front = back
    for i in range(1, share.threads):
        offer(&seats[i])


cdef void run_job(Task task, const void* context, size_t size, int64_t items,
                  int64_t cost) noexcept nogil:
    cdef Share share = Share(seat=0, threads=1, emptied=0, largest_piece=0, items=items, grain=1)
    cdef int threads = threads_for(items, cost), i
    cdef bint owns_pool = threads > 1 and atomic_replace(&pool.busy, False, True)
    if owns_pool and help_is_near(threads, cost):
        share.threads = threads
        deal(task, context, size, &share, cost)
    task(context, &share)
    for i in range(1, share.threads):
        dismiss(&seats[i])
    if owns_pool:
        pool.last_job_ended = now()
        atomic_set(&pool.busy, False)


cdef void share_out(Task task, const void* context, size_t size, int64_t items,
                    int64_t cost) noexcept:
    """Runs `task` over all the items. A caller that finds the pool busy runs alone."""
    if cost < RELEASE_GIL_FROM:
        run_job(task, context, size, items, cost)
    else:
        with nogil:
            run_job(task, context, size, items, cost)


cdef void reset() noexcept nogil:
    """A forked child has none of the workers."""
    cdef int i
    pool.busy = False
    for i in range(MAX_SEATS):
        if seats[i].state != ABSENT:
            seats[i].state = ABSENT
    sem_init(&seats[0].alarm, 0, 0)


def set_limit(int64_t threads):
    atomic_set(&pool.limit, max(1, min(threads, MAX_SEATS)))


def get_limit():
    return atomic_get(&pool.limit)


set_limit(1)
reset()
pthread_atfork(NULL, NULL, reset)

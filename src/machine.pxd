# machine.h, and the POSIX calls that Cython does not declare itself.

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef unsigned int pthread_key_t
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef int pthread_once_t  # starts as 0

    int pthread_create(pthread_t*, void* attributes, void* (*)(void*) noexcept nogil, void*)
    int pthread_detach(pthread_t)
    int pthread_once(pthread_once_t*, void (*)() noexcept nogil)
    int pthread_atfork(void (*before)() noexcept nogil, void (*in_parent)() noexcept nogil,
                       void (*in_child)() noexcept nogil)
    int pthread_mutex_init(pthread_mutex_t*, const void* attributes)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_key_create(pthread_key_t*, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t)
    int pthread_setspecific(pthread_key_t, const void*)


cdef extern from "<sched.h>" nogil:
    ctypedef struct cpu_set_t:
        pass

    enum:
        CPU_SETSIZE
    void CPU_ZERO(cpu_set_t*)
    void CPU_SET(int cpu, cpu_set_t*)
    void CPU_CLR(int cpu, cpu_set_t*)
    int CPU_COUNT(const cpu_set_t*)
    bint CPU_EQUAL(const cpu_set_t*, const cpu_set_t*)
    void CPU_OR(cpu_set_t* both, const cpu_set_t*, const cpu_set_t*)
    int sched_getaffinity(int thread, size_t size, cpu_set_t*)
    int pthread_setaffinity_np(pthread_t, size_t size, const cpu_set_t*)


cdef extern from "<semaphore.h>" nogil:
    ctypedef struct sem_t:
        pass

    int sem_init(sem_t*, int shared, unsigned int value)
    int sem_post(sem_t*)
    int sem_wait(sem_t*)


cdef extern from "<signal.h>" nogil:
    ctypedef struct sigset_t:
        pass

    int SIG_SETMASK
    int sigfillset(sigset_t*)
    int pthread_sigmask(int how, const sigset_t* mask, sigset_t* previous)


cdef extern from "machine.h" nogil:
    void fail_loudly()
    int leading_zeros(unsigned int)
    int trailing_zeros(unsigned int)
    int trailing_zeros_64(uint64_t)
    int count_ones(uint64_t)
    uint16_t byte_swap_16(uint16_t)
    uint32_t byte_swap_32(uint32_t)
    uint64_t byte_swap_64(uint64_t)
    bint multiply_overflows(int64_t, int64_t, int64_t* product)

    int64_t atomic_get(const int64_t*)
    void atomic_set(int64_t*, int64_t value)
    int64_t atomic_swap(int64_t*, int64_t value)
    bint atomic_replace(int64_t*, int64_t expected, int64_t value)

    enum:
        SMALLEST_PAGE
        CACHE_LINE
    ctypedef int64_t cache_aligned_int64  # as a struct's first field, gives it a line of its own
    void prefetch(const void* base, int64_t offset)
    void prefetch_to_l2(const void* base, int64_t offset)
    void prefetch_all(const void* start, size_t size)
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    void cpu_relax()
    uint64_t enter_ieee_mode()
    void leave_ieee_mode(uint64_t mode)

    const char* CGROUP_FILE
    const char* CGROUP_ROOT
    void discard_pages(void* start, size_t size)
    void prefer_huge_pages(void* start, size_t size)
    int current_cpu()
    long online_cpus()
    void* RTLD_DEFAULT  # for dlsym, every library that was loaded globally
    void* find_loaded_library(const char* path)
    bint is_gnu_openmp(void* library)
    bint is_forked_child()

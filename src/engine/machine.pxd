from libc.stdint cimport int64_t, uint64_t


cdef extern from "machine.h" nogil:
    ctypedef int64_t line_start  # as a struct's first field, gives the struct its own cache line

    int cpu_isa_level()
    void cpu_relax()
    uint64_t enter_ieee_mode()
    void leave_ieee_mode(uint64_t mode)

    int64_t atomic_get(const int64_t*)
    void atomic_set(int64_t*, int64_t value)
    int64_t atomic_swap(int64_t*, int64_t value)
    bint atomic_replace(int64_t*, int64_t expected, int64_t value)

    void prefetch_all(const void* start, size_t size)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t, int64_t, int64_t* product)


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_key_t:
        pass

    int pthread_create(pthread_t*, void* attributes, void* (*)(void*) noexcept nogil, void*)
    int pthread_detach(pthread_t)
    int pthread_atfork(void*, void*, void (*in_child)() noexcept nogil)
    int pthread_key_create(pthread_key_t*, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t)
    int pthread_setspecific(pthread_key_t, const void*)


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


cdef extern from "<sched.h>" nogil:
    int sched_getcpu()


cdef extern from "machine.h" nogil:
    void bar_from_cpu(pthread_t, int cpu)

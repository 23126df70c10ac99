/* What the engine needs from the CPU and the compiler: features, float modes, affinity, atomics. */
#ifndef PYASCEND_MACHINE_H
#define PYASCEND_MACHINE_H

#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>

/* 0: baseline, 1: avx2, 2: avx512. The builtin also checks that the OS saves the registers. */
static inline int cpu_isa_level(void) {
    unsigned a, b, c = 0, d;
    __get_cpuid(1, &a, &b, &c, &d);
    if (!__builtin_cpu_supports("avx2") || !(c & bit_F16C)) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
}

#define IEEE_MODE 0x1F80
#define MODE_BITS 0xFFC0 /* the rest are sticky flags, which NumPy clears before it looks */
#define get_float_mode() _mm_getcsr()
#define set_float_mode(mode) _mm_setcsr(mode)
#define cpu_relax() _mm_pause()

#elif defined(__aarch64__)
#define cpu_isa_level() 0
#define IEEE_MODE 0
#define MODE_BITS UINT64_MAX
#define get_float_mode() ({ uint64_t fpcr; __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr)); fpcr; })
#define set_float_mode(mode) __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)(mode)) : "memory")
#define cpu_relax() __asm__ volatile("isb")

#else
#include <fenv.h>
#define cpu_isa_level() 0
#define IEEE_MODE FE_TONEAREST
#define MODE_BITS UINT64_MAX
#define get_float_mode() fegetround()
#define set_float_mode(mode) fesetround(mode)
#define cpu_relax() ((void)0)
#endif

/* Turns off flush-to-zero, traps and directed rounding. Returns what leave_ieee_mode needs. */
static inline uint64_t enter_ieee_mode(void) {
    uint64_t mode = get_float_mode();
    if ((mode & MODE_BITS) != IEEE_MODE) set_float_mode(IEEE_MODE);
    return mode;
}

static inline void leave_ieee_mode(uint64_t mode) {
    if ((mode & MODE_BITS) != IEEE_MODE) set_float_mode(mode);
}

/* Lets `thread` run wherever this thread may, except on `cpu`. If that is nowhere, does nothing. */
static inline void bar_from_cpu(pthread_t thread, int cpu) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus)) return;
    if (cpu >= 0) CPU_CLR(cpu, &cpus);
    if (CPU_COUNT(&cpus)) pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

#define CACHE_LINE 128 /* two lines on x86-64, whose prefetcher fetches them in pairs */
typedef int64_t __attribute__((aligned(CACHE_LINE))) line_start;

static inline void prefetch_all(const void *start, size_t size) {
    for (size_t i = 0; i < size; i += 64) __builtin_prefetch((const char *)start + i);
}

#define atomic_get(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define atomic_set(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define atomic_swap(p, value) __atomic_exchange_n(p, value, __ATOMIC_ACQ_REL)

static inline int atomic_replace(int64_t *p, int64_t expected, int64_t value) {
    return __atomic_compare_exchange_n(p, &expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

#endif

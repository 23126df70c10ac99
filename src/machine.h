/* Everything that is particular to Linux, to a CPU, or to GCC and Clang.
 * The one exception is the vector intrinsics in kernels/. */
#ifndef PYASCEND_MACHINE_H
#define PYASCEND_MACHINE_H

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- The compiler ---- */

#define INLINE static inline __attribute__((always_inline))
#define UNALIGNED __attribute__((aligned(1)))
#define VECTOR_OF(bytes) __attribute__((vector_size(bytes), aligned(1)))
#define UNROLLED _Pragma("GCC unroll 16")

#define fail_loudly() __builtin_trap()
#define leading_zeros(bits) __builtin_clz(bits)
#define trailing_zeros(bits) __builtin_ctz(bits)
#define trailing_zeros_64(bits) __builtin_ctzll(bits)
#define count_ones(bits) __builtin_popcountll(bits)
#define byte_swap_16(bits) __builtin_bswap16(bits)
#define byte_swap_32(bits) __builtin_bswap32(bits)
#define byte_swap_64(bits) __builtin_bswap64(bits)
#define multiply_overflows(x, y, product) __builtin_mul_overflow(x, y, product)

#define atomic_get(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define atomic_set(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define atomic_swap(p, value) __atomic_exchange_n(p, value, __ATOMIC_ACQ_REL)

static inline int atomic_replace(int64_t *p, int64_t expected, int64_t value) {
    return __atomic_compare_exchange_n(p, &expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* ---- The CPU ---- */

#define SMALLEST_PAGE 4096
#define CACHE_LINE 64

/* Two lines, since the prefetcher of x86-64 fetches them in pairs. */
typedef int64_t __attribute__((aligned(128))) cache_aligned_int64;

/* Only a hint, so the address may lie anywhere. */
#define prefetch(base, offset) __builtin_prefetch((const void *)((uintptr_t)(base) + (offset)))

/* Only as far as the L2 cache, which can wait for many more lines at once than the L1. */
#define prefetch_to_l2(base, offset) __builtin_prefetch((const void *)((uintptr_t)(base) + (offset)), 0, 2)

static inline void prefetch_all(const void *start, size_t size) {
    for (size_t i = 0; i < size; i += CACHE_LINE) prefetch(start, i);
}

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>

/* The builtin also checks that the OS saves the registers. */
static inline int cpu_has_avx2(void) {
    unsigned a, b, c = 0, d;
    __get_cpuid(1, &a, &b, &c, &d);
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && (c & bit_F16C);
}

static inline int cpu_has_avx512(void) {
    return cpu_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

#define IEEE_MODE 0x1F80
#define MODE_BITS 0xFFC0 /* the rest are the flags of past exceptions */
#define get_float_state() _mm_getcsr()
#define set_float_state(state) _mm_setcsr(state)
#define cpu_relax() _mm_pause()

#else
/* Other CPUs have the baseline kernels only. */
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#define register_avx2_kernels register_baseline_kernels
#define register_avx512_kernels register_baseline_kernels
#define MODE_BITS UINT32_MAX /* the flags of past exceptions are in the upper half */

#if defined(__aarch64__)
#define IEEE_MODE 0

static inline uint64_t get_float_state(void) {
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
    return control | status << 32;
}

static inline void set_float_state(uint64_t state) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(state & MODE_BITS), "r"(state >> 32) : "memory");
}

#define cpu_relax() __asm__ volatile("isb")
#else
#include <fenv.h>
#define IEEE_MODE FE_TONEAREST
#define get_float_state() (fegetround() | (uint64_t)fetestexcept(FE_ALL_EXCEPT) << 32)
#define set_float_state(state) (fesetround((state) & MODE_BITS), feclearexcept(FE_ALL_EXCEPT), \
                                feraiseexcept((uint64_t)(state) >> 32))
#define cpu_relax() ((void)0)
#endif
#endif

/* Turns off flush-to-zero, traps and directed rounding. Returns what leave_ieee_mode needs. */
static inline uint64_t enter_ieee_mode(void) {
    uint64_t state = get_float_state();
    if ((state & MODE_BITS) != IEEE_MODE) set_float_state(IEEE_MODE);
    return state;
}

/* Restores the caller's mode, and its exception flags too. */
static inline void leave_ieee_mode(uint64_t state) {
    if (get_float_state() != state) set_float_state(state);
}

/* ---- Linux ---- */

#define CGROUP_FILE "/proc/self/cgroup"
#define CGROUP_ROOT "/sys/fs/cgroup"
#define current_cpu() sched_getcpu()
#define online_cpus() sysconf(_SC_NPROCESSORS_ONLN)
#define find_loaded_library(path) dlopen(path, RTLD_LAZY | RTLD_NOLOAD)

/* LLVM's and Intel's OpenMP have most of GNU's functions, but not this one. */
#define is_gnu_openmp(library) (dlsym(library, "GOMP_PLUGIN_fatal") != NULL)

/* Gives advice on the pages that lie wholly inside a range. Linux is free to ignore it. */
static inline void advise_pages(void *start, size_t size, int advice) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    uintptr_t first = ((uintptr_t)start + page - 1) / page * page;
    uintptr_t end = ((uintptr_t)start + size) / page * page;
    if (first < end) madvise((void *)first, end - first, advice);
}

#define discard_pages(start, size) advise_pages(start, size, MADV_DONTNEED)
#define prefer_huge_pages(start, size) advise_pages(start, size, MADV_HUGEPAGE)

/* Whether this process came from a fork with no exec since. In doubt, yes. */
static inline int is_forked_child(void) {
    enum { PF_FORKNOEXEC = 0x40 };
    char status[256] = "";
    unsigned flags = PF_FORKNOEXEC;
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file) return 1;
    size_t length = fread(status, 1, sizeof status - 1, file);
    fclose(file);
    const char *after_name = memrchr(status, ')', length);
    if (after_name) sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags);
    return (flags & PF_FORKNOEXEC) != 0;
}

#endif

"""Chooses the kernel build for this CPU. No code of another build ever runs."""

from posix.strings cimport strcasecmp

from kernels.table cimport Kernels
from machine cimport cpu_has_avx2, cpu_has_avx512


cdef extern nogil:  # src/kernels/kernels.pyx, under the name that each of its builds has
    const Kernels* register_baseline_kernels() noexcept
    const Kernels* register_avx2_kernels() noexcept
    const Kernels* register_avx512_kernels() noexcept


cdef const Kernels* kernels_in_use
cdef Isa isa_in_use


cdef const Kernels* active_kernels() noexcept nogil:
    return kernels_in_use


cdef Isa active_isa() noexcept nogil:
    return isa_in_use


cdef const char* isa_name(Isa isa) noexcept nogil:
    if isa == AVX512:
        return "avx512"
    if isa == AVX2:
        return "avx2"
    return "baseline"


cdef bint cpu_supports(Isa isa) noexcept nogil:
    if isa == AVX512:
        return cpu_has_avx512()
    if isa == AVX2:
        return cpu_has_avx2()
    return True


cdef void use_best_up_to(Isa cap) noexcept nogil:
    global kernels_in_use, isa_in_use
    if cap == AVX512 and cpu_supports(AVX512):
        kernels_in_use, isa_in_use = register_avx512_kernels(), AVX512
    elif cap != BASELINE and cpu_supports(AVX2):
        kernels_in_use, isa_in_use = register_avx2_kernels(), AVX2
    else:
        kernels_in_use, isa_in_use = register_baseline_kernels(), BASELINE


cdef bint cap_isa(const char* name) noexcept nogil:
    """Uses this CPU's best instruction set up to `name`. Returns False for an unknown name."""
    cdef int isa
    for isa in range(<int>ISA_COUNT):
        if strcasecmp(name, isa_name(<Isa>isa)) == 0:
            use_best_up_to(<Isa>isa)
            return True
    return False

from kernels.table cimport Kernels


cdef enum Isa:
    BASELINE, AVX2, AVX512
    ISA_COUNT


cdef extern nogil:
    const Kernels* active_kernels "pyascend_active_kernels"() noexcept
    Isa active_isa "pyascend_active_isa"() noexcept
    const char* isa_name "pyascend_isa_name"(Isa isa) noexcept
    bint cpu_supports "pyascend_cpu_supports"(Isa isa) noexcept
    bint cap_isa "pyascend_cap_isa"(const char* name) noexcept

from machine cimport pthread_t


cdef extern nogil:
    long cpu_quota "pyascend_cpu_quota"(const char* cgroup_file, const char* root) noexcept
    long usable_cpus() noexcept
    void keep_off_cpu(pthread_t thread, int cpu) noexcept

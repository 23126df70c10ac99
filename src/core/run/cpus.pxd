cdef extern nogil:
    long cpu_quota "pyascend_cpu_quota"(const char* cgroup_file, const char* mounts_file) noexcept
    long usable_cpus() noexcept

"""The CPUs that this process may use: those of its affinity, up to its container's quota."""

from libc.limits cimport LONG_MAX
from libc.stdio cimport FILE, fclose, fgets, fopen, fscanf, snprintf
from libc.string cimport strlen, strrchr
from posix.dlfcn cimport dlsym

from machine cimport (
    CGROUP_FILE, CGROUP_ROOT, CPU_CLR, CPU_COUNT, CPU_EQUAL, CPU_OR, CPU_SET, CPU_SETSIZE, CPU_ZERO,
    RTLD_DEFAULT, cpu_set_t, is_gnu_openmp, online_cpus, pthread_setaffinity_np, pthread_t,
    sched_getaffinity,
)


cdef extern from "<string.h>" nogil:
    char* strsep(char** rest, const char* separators)


cdef enum:
    PATH_BYTES = 4096


# ---- The quota ----

cdef bint read_numbers(const char* folder, const char* name, long* first,
                       long* second) noexcept nogil:
    """Reads up to two numbers. Returns whether the file starts with a positive one."""
    cdef char path[PATH_BYTES]
    snprintf(path, PATH_BYTES, "%s/%s", folder, name)
    cdef FILE* file = fopen(path, "re")
    if file == NULL:
        return False
    cdef int found = fscanf(file, "%ld %ld", first, second)
    fclose(file)
    return found > 0 and first[0] > 0


cdef long quota_in(const char* folder) noexcept nogil:
    """One group's own quota, rounded up to whole CPUs."""
    cdef long quota = 0, period = 0, unused
    if not read_numbers(folder, "cpu.max", &quota, &period):  # version 1 has two files instead
        read_numbers(folder, "cpu.cfs_quota_us", &quota, &unused)
        read_numbers(folder, "cpu.cfs_period_us", &period, &unused)
    if quota <= 0 or period <= 0:
        return LONG_MAX
    return (quota - 1) // period + 1


cdef long quota_under(const char* root, const char* hierarchy, const char* group) noexcept nogil:
    """The least quota from `group` upwards, since a quota on any ancestor binds us.

    A container often shows its own group as the top one. The folders below are then missing.
    """
    cdef char folder[PATH_BYTES]
    snprintf(folder, PATH_BYTES, "%s/%s%s", root, hierarchy, group)
    cdef long least = LONG_MAX
    while strlen(folder) > strlen(root):
        least = min(least, quota_in(folder))
        strrchr(folder, c"/")[0] = 0
    return least


cdef long quota_of_group(const char* root, char* line) noexcept nogil:
    """The line is "id:controllers:group". Version 2 lists no controllers."""
    strsep(&line, ":")
    cdef char* controllers = strsep(&line, ":")
    cdef const char* group = strsep(&line, "\n")
    if group == NULL:
        return LONG_MAX
    # A hierarchy's folder is named after all its controllers, or has a link for each of them.
    cdef long quota = quota_under(root, controllers, group)
    return min(quota, quota_under(root, strsep(&controllers, ","), group))


cdef long cpu_quota(const char* cgroup_file, const char* root) noexcept nogil:
    """In whole CPUs; LONG_MAX if there is none. The file names our group in each hierarchy."""
    cdef FILE* groups = fopen(cgroup_file, "re")
    if groups == NULL:
        return LONG_MAX
    cdef char line[PATH_BYTES]
    cdef long least = LONG_MAX
    while fgets(line, PATH_BYTES, groups):
        least = min(least, quota_of_group(root, line))
    fclose(groups)
    return least


# ---- Affinity ----

ctypedef int (*CountPlaces)() noexcept nogil
ctypedef int (*CountCpus)(int place) noexcept nogil
ctypedef void (*ListCpus)(int place, int* cpus) noexcept nogil


cdef void undo_openmp_binding(cpu_set_t* cpus) noexcept nogil:
    """If `cpus` is one of OpenMP's places, widens it to all of them.

    Under OMP_PROC_BIND, merely loading GNU OpenMP pins the thread to the first place. The other
    places are meant for the threads that help it.
    """
    if not is_gnu_openmp(RTLD_DEFAULT):  # asking another OpenMP would start it
        return
    cdef CountPlaces count_places = <CountPlaces>dlsym(RTLD_DEFAULT, "omp_get_num_places")
    cdef CountCpus count_cpus = <CountCpus>dlsym(RTLD_DEFAULT, "omp_get_place_num_procs")
    cdef ListCpus list_cpus = <ListCpus>dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids")
    if not (count_places and count_cpus and list_cpus):
        return
    cdef int ids[CPU_SETSIZE]
    cdef cpu_set_t one_place, all_places
    cdef bint is_bound = False
    cdef int place, i
    CPU_ZERO(&all_places)
    for place in range(count_places()):
        if count_cpus(place) > CPU_SETSIZE:
            return
        list_cpus(place, ids)
        CPU_ZERO(&one_place)
        for i in range(count_cpus(place)):
            CPU_SET(ids[i], &one_place)
        is_bound |= CPU_EQUAL(&one_place, cpus)
        CPU_OR(&all_places, &all_places, &one_place)
    if is_bound:
        cpus[0] = all_places


cdef bint find_allowed_cpus(cpu_set_t* cpus) noexcept nogil:
    """Where this thread's helpers may run. Returns False if the machine has too many to list."""
    if sched_getaffinity(0, sizeof(cpu_set_t), cpus) != 0:
        return False
    undo_openmp_binding(cpus)
    return True


cdef void keep_off_cpu(pthread_t thread, int cpu) noexcept nogil:
    """Lets `thread` run on every allowed CPU but this one, unless that leaves it none."""
    cdef cpu_set_t cpus
    if not find_allowed_cpus(&cpus):
        return
    if cpu >= 0:
        CPU_CLR(cpu, &cpus)
    if CPU_COUNT(&cpus):
        pthread_setaffinity_np(thread, sizeof(cpu_set_t), &cpus)


cdef long usable_cpus() noexcept nogil:
    cdef cpu_set_t cpus
    cdef long allowed = CPU_COUNT(&cpus) if find_allowed_cpus(&cpus) else online_cpus()
    return min(allowed, cpu_quota(CGROUP_FILE, CGROUP_ROOT))

"""Starts the core, and holds the settings: the platform, the threads and the instruction set."""

from cpython.contextvars cimport get_value

from core.run.cpus cimport cpu_quota
from core.run.dispatch cimport ISA_COUNT, Isa, active_isa, cap_isa, cpu_supports, isa_name
from core.run.pool cimport MAX_THREADS, set_thread_limit, thread_limit
from core.run.settings cimport SettingError, read_settings
from core.run.startup cimport start_core

from contextvars import ContextVar

from pyascend._rules.platforms import PLATFORMS, find_platform

if not start_core():
    raise ImportError("pyascend needs a thread-local key, and the process has none left")

# ---- The platform ----

cdef dict platform_indices = {platform.name: i for i, platform in enumerate(PLATFORMS)}
cdef object override = ContextVar("pyascend_platform")  # holds an index into PLATFORMS


def set_process_platform(name):
    global process_platform
    process_platform = PLATFORMS.index(find_platform(name))


def override_platform(int index):
    """For this thread or task. Returns the context variable's token."""
    global was_overridden
    was_overridden = True
    return override.set(index)


cpdef int platform_index(object name) except -1:
    """Of the named platform, or for None of the one in force."""
    if name is None:
        index = get_value(override)
        return process_platform if index is None else index
    if type(name) is str and name in platform_indices:
        return platform_indices[name]
    return PLATFORMS.index(find_platform(name))


def read_environment():
    """Takes the platform, the threads and the instruction set from the PYASCEND_* variables."""
    global process_platform
    cdef SettingError error
    cdef int platform = read_settings(&error)
    if platform < 0:
        raise ValueError(error.message.decode("utf-8", "backslashreplace"))
    process_platform = platform


# ---- Threads ----

def set_threads(threads):
    set_thread_limit(min(threads, <int>MAX_THREADS))


def get_threads():
    return thread_limit()


def read_cpu_quota(bytes cgroup_file not None, bytes root not None):
    """What the core makes of these files, as it did of the process's own at its start."""
    return cpu_quota(cgroup_file, root)


# ---- The instruction set ----

def isa_names(bint supported_only):
    cdef int isa
    return tuple([isa_name(<Isa>isa).decode() for isa in range(<int>ISA_COUNT)
                  if cpu_supports(<Isa>isa) or not supported_only])


def get_isa():
    return isa_name(active_isa()).decode()


def limit_isa(bytes name not None):
    """Uses this CPU's best instruction set up to `name`. Returns False for an unknown name."""
    return cap_isa(name)

ctypedef void (*TeamTask)(void* argument) noexcept nogil


cdef extern nogil:
    void borrow_team "pyascend_borrow_team"(const char* library) noexcept
    int team_size() noexcept
    int team_member() noexcept
    void run_on_team(TeamTask task, void* argument) noexcept

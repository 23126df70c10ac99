# What src/codegen/c_tables.py makes of the rule tables.

from codes cimport DType


cdef extern from "c_tables.h" nogil:
    DType dtype_of(int data_type)  # of an aclDataType; NO_DTYPE if no operator takes it

    # Each gives NULL for a value that is not a member.
    const char* status_name(int status)
    const char* data_type_name(int data_type)
    const char* memcpy_kind_name(int kind)
    const char* malloc_policy_name(int policy)

    const char** SOC_NAMES  # by platform

# What src/codegen/c_tables.py makes of the rule tables.

from codes cimport OPERATOR_COUNT, PLATFORM_COUNT, DType


cdef extern from "c_tables.h" nogil:
    DType dtype_of(int data_type)  # of an aclDataType; NO_DTYPE if no operator takes it

    # Each gives NULL for a value that is not a member.
    const char* status_name(int status)
    const char* data_type_name(int data_type)
    const char* format_name(int format)
    const char* private_format_name(int format)
    const char* memcpy_kind_name(int kind)
    const char* malloc_policy_name(int policy)

    ctypedef struct PlatformText:
        const char* name
        const char* pattern  # a POSIX extended expression for all its names, if case is ignored
        const char* scalar_dtypes
        const char* out_dtypes

    ctypedef struct ListingText:  # of an operator on a platform
        const char* input_dtypes
        const char* why_unlisted

    const char** DTYPE_NAMES
    const char** OPERATOR_NAMES
    const PlatformText PLATFORM_TEXTS[PLATFORM_COUNT]
    const ListingText LISTING_TEXTS[PLATFORM_COUNT][OPERATOR_COUNT]
    const char* PLATFORM_NAMES
    const char* WIDE_UNSIGNED_NAMES

from codes cimport Fault
from core.call.check cimport Call
from core.call.text cimport Text
from operands cimport MAX_OPERANDS


cdef struct Wording:
    # What only the front end knows of a refused call.
    const char* names[MAX_OPERANDS]  # of the operands
    const char* axes_name
    # Of the culprit: for an unknown dtype its name; for UNSOUND_MEMORY or READ_ONLY_OUT the reason,
    # which completes a sentence that starts with the operand's name.
    const char* detail


cdef extern nogil:
    void word_fault "pyascend_word_fault"(Text*, const Call*, Fault, const Wording*) noexcept

from core.ascendc.rules cimport VectorFault


cdef int refuse_argument(int instruction, VectorFault code, value) except -1
cdef int call_instruction(int instruction, dst, src0, src1, sel_mask, mode, count, mask,
                          repeat_time, strides, sets_mask, config, platform,
                          bint has_warned=*) except -1

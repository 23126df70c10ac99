cdef int call_instruction(int instruction, dst, src0, src1, sel_mask, mode, count, mask,
                          repeat_time, strides, sets_mask, config, platform) except -1

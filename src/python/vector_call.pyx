"""Describes the Python arguments of an Ascend C instruction to the core, and runs the call.

The front end, pyascend/ascendc/_front_end.py, reads unusual arguments and writes the messages.
"""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from core.ascendc.call cimport (
    CONTIGUOUS_MASK, COUNT_FORM, MASK_LIST, SLOTS, CmpMask, FaultFacts, MaskState, Number, Tensor,
    VectorCall, start_call, written_lanes,
)
from core.ascendc.check cimport check_vector_call
from core.ascendc.rules cimport (
    BOTH_FORMS, COMPARE_LANES, COUNT, DST, FIRST_STRIDE, INSTRUCTIONS, MASK, MASK_HIGH, MASK_LOW,
    MODE, NOT_A_CONFIG, NOT_A_FLAG, NOT_A_MASK, NOT_STRIDES, ONE_SCALAR, ONE_VECTOR, REPEAT_TIME,
    SCALAR_INDEX, SEL_MASK, SELECT_LANES, SRC0, SRC1, VECTOR_AND_SCALAR, Instruction, VectorFault,
)
from core.ascendc.run cimport run_vector_call
from core.call.check cimport OperandInfo
from pyascend._bindings.local_tensor cimport TensorBase, describe_operand
from pyascend._bindings.operand cimport Operand, read_plain
from pyascend._bindings.settings cimport platform_index
from pyascend._bindings.torch_tensors cimport mark_written

from warnings import warn

from pyascend._rules import ascendc_types
from pyascend._rules.dtypes import DType


cdef extern from *:
    """
    static _Thread_local int is_counting = 0;
    static _Thread_local uint64_t mask_register[2] = {UINT64_MAX, UINT64_MAX};
    static _Thread_local CmpMask cmpmask_register = {CMPMASK_UNSET};
    """
    # This thread's mask state, and its CMPMASK register.
    bint is_counting
    uint64_t mask_register[2]  # low, high
    CmpMask cmpmask_register


cdef enum:
    LONG_CALL = 2048  # repeats, for which releasing the GIL is worth its cost

cdef object front_end
cdef object default_config = ascendc_types.DEFAULT_BINARY_CONFIG
cdef object BinaryConfig = ascendc_types.BinaryConfig
cdef object UnaryRepeatParams = ascendc_types.UnaryRepeatParams
cdef object BinaryRepeatParams = ascendc_types.BinaryRepeatParams


def set_front_end(module):
    global front_end
    front_end = module


def get_mask_state():
    """This thread's (is counting, low word, high word)."""
    return is_counting, mask_register[0], mask_register[1]


def set_mask_state(bint counting, uint64_t low, uint64_t high):
    store_mask_state(MaskState(is_counting=counting, low=low, high=high))


cdef inline void store_mask_state(MaskState state) noexcept:
    global is_counting
    is_counting, mask_register[0], mask_register[1] = state.is_counting, state.low, state.high


cdef int refuse_argument(int instruction, VectorFault code, value) except -1:
    raise front_end.error(code, instruction, given=value)


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(2)
cdef class CallReader:
    cdef VectorCall* call
    cdef int cmpmask_slot  # the core fills in this operand
    cdef uint64_t immediates[SLOTS]
    cdef dict invalid_numbers  # by Parameter, as the caller gave them
    cdef tuple owners  # of the memory that the front end found
    cdef Operand written  # what dst is a part of, unless that is a plain ndarray

    # ---- Numbers ----

    cdef inline int read_number(self, int parameter, value) except -1:
        cdef Number* number = &self.call.numbers[parameter]
        try:
            number.value = value if type(value) is int else PyNumber_Index(value)
            number.is_valid = True
        except Exception:  # a fault only if the call depends on it, which the core knows
            if self.invalid_numbers is None:
                self.invalid_numbers = {}
            self.invalid_numbers[parameter] = value
        return 0

    cdef int read_flag(self, sets_mask) except -1:
        try:
            self.call.sets_mask = sets_mask
        except Exception:
            refuse_argument(self.call.instruction, NOT_A_FLAG, sets_mask)
        return 0

    cdef int read_config(self, config) except -1:
        """None stands for no config, except in the instructions whose default is a config."""
        cdef bint is_required = INSTRUCTIONS[self.call.instruction].sources == VECTOR_AND_SCALAR
        self.call.has_config = config is not None or is_required
        if config is default_config:
            self.call.numbers[SCALAR_INDEX] = Number(value=1, is_valid=True)
        elif isinstance(config, BinaryConfig):
            self.read_number(SCALAR_INDEX, config.scalarTensorIndex)
        elif self.call.has_config:
            refuse_argument(self.call.instruction, NOT_A_CONFIG, config)
        return 0

    cdef int read_mask(self, mask) except -1:
        self.call.form = CONTIGUOUS_MASK
        if not self.call.sets_mask and not INSTRUCTIONS[self.call.instruction].reserves_set_mask:
            return 0
        if type(mask) is not int and type(mask) is not list and type(mask) is not tuple:
            mask = front_end.plain_mask(mask)
        if type(mask) is not list and type(mask) is not tuple:
            return self.read_number(MASK, mask)
        if len(mask) != 2:
            refuse_argument(self.call.instruction, NOT_A_MASK, mask)
        low, high = mask
        self.call.form = MASK_LIST
        self.read_number(MASK_LOW, low)
        return self.read_number(MASK_HIGH, high)

    cdef int read_strides(self, params, int operands) except -1:
        cdef int i
        if type(params) is tuple:
            strides = params
        elif operands == 2 and isinstance(params, UnaryRepeatParams):
            strides = (params.dstBlkStride, params.srcBlkStride,
                       params.dstRepStride, params.srcRepStride)
        elif operands == 3 and isinstance(params, BinaryRepeatParams):
            strides = (params.dstBlkStride, params.src0BlkStride, params.src1BlkStride,
                       params.dstRepStride, params.src0RepStride, params.src1RepStride)
        elif isinstance(params, (tuple, list)):
            strides = tuple(params)
        else:
            strides = ()
        if len(<tuple>strides) != 2 * operands:
            refuse_argument(self.call.instruction, NOT_STRIDES, params)
        for i in range(2 * operands):
            self.read_number(FIRST_STRIDE + i, (<tuple>strides)[i])
        return 0

    # ---- Tensors ----

    cdef inline int read_tensor(self, int slot, value) except -1:
        cdef Tensor* tensor = &self.call.tensors[slot]
        cdef OperandInfo info
        if slot == self.cmpmask_slot:
            return 0
        if isinstance(value, TensorBase):
            return self.read_local_tensor(slot, <TensorBase>value)
        if read_plain(value, &info, &self.immediates[slot]):
            if describe_operand(&info, value, tensor):
                return 0
        return self.read_other_tensor(slot, value)

    cdef inline int read_local_tensor(self, int slot, TensorBase value) except -1:
        if (value.why_unsound_now() is not None
                or (slot == DST and value.whole.torch_tensor is not None)):
            front_end.check_local_tensor(self.call.instruction, slot, value)
        self.call.tensors[slot] = value.part
        self.call.tensors[slot].is_read_only = value.is_read_only()
        return self.note_source(slot, value.whole)

    cdef int read_other_tensor(self, int slot, value) except -1:
        if isinstance(value, int):
            return self.read_huge_integer(slot, value)
        cdef Operand operand = front_end.read_operand(self.call.instruction, slot, value)
        array = operand.owner if operand.torch_tensor is None else operand.torch_tensor
        if not describe_operand(&operand.info, array, &self.call.tensors[slot]):
            raise front_end.layout_error(self.call.instruction, slot, operand)
        self.owners = (operand, self.owners)
        return self.note_source(slot, operand)

    cdef int read_huge_integer(self, int slot, value) except -1:
        try:
            nearest = float(value)
        except OverflowError:
            nearest = INFINITY
        self.read_tensor(slot, nearest)
        self.call.tensors[slot].is_huge_integer = True
        return 0

    cdef inline int note_source(self, int slot, Operand whole) except -1:
        if slot == DST and (whole.torch_tensor is not None or whole.source is not whole.owner):
            self.written = whole
        return 0

    # ---- A refusal by the core ----

    cdef int refuse(self, tuple operands) except -1:
        cdef VectorCall* call = self.call
        cdef const FaultFacts* fault = &call.fault
        cdef int slot = max(fault.slot, <int>DST)  # a fault of no operand shows none
        cdef const Tensor* tensor = &call.tensors[slot]
        invalid = self.invalid_numbers or {}
        raise front_end.error(
            fault.code, call.instruction, call.platform, is_masked=call.form != COUNT_FORM,
            dtype=DType(call.dtype), slot=slot, given=operands[slot], own_dtype=DType(tensor.dtype),
            size=tensor.size, start=tensor.start, offset=tensor.array_start + tensor.start,
            parameter=fault.parameter,
            number=invalid.get(fault.parameter, call.numbers[fault.parameter].value),
            repeat=fault.first.repeat, lane=fault.first.lane, element=fault.element,
            limit=fault.limit)


cdef int call_instruction(int instruction, dst, src0, src1, sel_mask, mode, count, mask,
                          repeat_time, strides, sets_mask, config, platform,
                          bint has_warned=False) except -1:
    """Arguments that the instruction does not have are ignored."""
    cdef const Instruction* row = &INSTRUCTIONS[instruction]
    cdef VectorCall call
    cdef CallReader reader = CallReader.__new__(CallReader)
    start_call(&call, instruction, platform_index(platform))
    reader.call, reader.cmpmask_slot = &call, row.cmpmask_slot
    if count is not None and mask is not None:
        refuse_argument(instruction, BOTH_FORMS, None)
    reader.read_flag(sets_mask)
    reader.read_config(config)
    if row.kernel in (COMPARE_LANES, SELECT_LANES):
        reader.read_number(MODE, mode)
    if mask is None and repeat_time is None and strides is None:
        reader.read_number(COUNT, count)
    else:
        reader.read_mask(count if mask is None else mask)  # the argument has two names
        reader.read_number(REPEAT_TIME, repeat_time)
        reader.read_strides(strides, row.strided_operands)

    # Tensors come last, since reading a number can run code that moves their memory.
    reader.read_tensor(DST, dst)
    if row.kernel == SELECT_LANES:
        reader.read_tensor(SEL_MASK, sel_mask)
    reader.read_tensor(SRC0, src0)
    if row.sources not in (ONE_VECTOR, ONE_SCALAR):
        reader.read_tensor(SRC1, src1)

    call.state = MaskState(is_counting=is_counting, low=mask_register[0], high=mask_register[1])
    call.cmpmask = &cmpmask_register
    if not check_vector_call(&call):
        reader.refuse((dst, src0, src1, sel_mask))
    if call.cautions and not has_warned:
        # Warnings come before any write, since a filter may turn them into errors. A handler can
        # also run code that moves the tensors, so the call then starts again.
        for message in front_end.warning_messages(instruction, call.platform, call.cautions):
            warn(message, RuntimeWarning)
        return call_instruction(instruction, dst, src0, src1, sel_mask, mode, count, mask,
                                repeat_time, strides, sets_mask, config, platform, True)
    cdef Operand written = reader.written if written_lanes(&call).count else None
    if written is not None:
        mark_written(written.torch_tensor)
    # A masked call keeps the GIL, because it reads a partly enabled block and writes it back whole.
    if call.is_dense and call.enabled.count >= LONG_CALL:
        with nogil:
            run_vector_call(&call)
    else:
        run_vector_call(&call)
    store_mask_state(call.state)
    if written is not None and written.torch_tensor is None:
        front_end.note_write(written.source)
    return 0

# One call of an Ascend C instruction. A front end describes it, `check_vector_call` (check.pyx)
# turns that into a plan or a fault, and `run_vector_call` (run.pyx) carries out the plan.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from codes cimport NO_DTYPE, DType
from core.ascendc.lanes cimport Lane, Placement, Repeats
from core.ascendc.rules cimport (
    CALL_IS_SOUND, COMPARE_LANES, DST, MISALIGNED, OUT_OF_RANGE, Instruction, VectorFault,
    VectorUnit,
)


cdef enum:
    SLOTS = 4  # DST, SRC0, SRC1 and SEL_MASK
    PARAMETERS = 13  # up to FIRST_STRIDE, and six strides
    NO_SLOT = -1
    CMPMASK_BYTES = 16


cdef enum CallForm:
    COUNT_FORM, CONTIGUOUS_MASK, MASK_LIST


cdef enum OperandKind:
    UNUSED
    VECTOR       # an element for each lane
    PACKED_BITS  # a bit for each lane
    ELEMENT      # a tensor's first element, for every lane
    IMMEDIATE


cdef struct Tensor:
    # A LocalTensor, or an immediate.
    char* data
    DType dtype
    int64_t size  # in elements
    int64_t start  # in bytes from the start of its array, where the Unified Buffer begins
    int64_t array_start  # in bytes from the start of the memory that its array is a view of
    bint is_read_only
    bint is_immediate
    bint is_huge_integer  # an immediate beyond 64 bits, given as the nearest f64


cdef struct Number:
    # An integer argument. Only one that the call depends on has to be valid.
    uint64_t value
    bint is_valid  # whether it is an integer that `value` can hold


cdef struct MaskState:
    bint is_counting
    uint64_t low, high  # the mask register


cdef extern from *:
    # These are declared in C, because the front end keeps a thread-local CmpMask.
    """
    typedef enum { CMPMASK_UNSET, CMPMASK_SET, CMPMASK_OVERWRITTEN } CmpMaskStatus;
    typedef struct { CmpMaskStatus status; uint64_t bits[2], known[2]; } CmpMask;
    """
    ctypedef enum CmpMaskStatus:
        CMPMASK_UNSET, CMPMASK_SET, CMPMASK_OVERWRITTEN

    ctypedef struct CmpMask:
        # The CMPMASK register, in which a comparison can leave its results for a Select.
        CmpMaskStatus status
        uint64_t bits[2]
        uint64_t known[2]  # 0 for each bit whose value on the device is unknown


cdef struct FaultFacts:
    # A fault fills in only the fields that apply to it.
    VectorFault code
    int slot  # the operand at fault
    int parameter  # or the integer argument
    Lane first  # the first lane that breaks the rule
    int64_t element  # that lane's element of the operand
    uint64_t limit  # a parameter's highest value, or the buffer's size or the alignment in bytes


cdef struct VectorCall:
    # ---- From the front end ----
    int instruction, platform  # indices into the tables
    CallForm form
    bint sets_mask  # isSetMask
    bint has_config
    Tensor tensors[SLOTS]
    Number numbers[PARAMETERS]
    MaskState state  # a check that passes replaces it with the state after the call
    CmpMask* cmpmask  # the thread's own; only running the call changes it

    # ---- From the check ----
    const Instruction* row
    const VectorUnit* unit
    int mode  # a CMPMODE or a SELMODE
    OperandKind kinds[SLOTS]
    int scalar_slot  # NO_SLOT if every source is a vector
    DType dtype  # of the lanes
    int64_t itemsize
    uint64_t immediate  # in `dtype`
    Repeats enabled  # the lanes that are read
    Repeats result_groups  # of a comparison: the bits that it writes
    Placement placements[SLOTS]
    # Whether the enabled lanes are each vector's first elements, and may run in any order.
    bint is_dense
    int cautions  # a set of Caution bits
    FaultFacts fault


cdef inline void start_call(VectorCall* call, int instruction, int platform) noexcept nogil:
    """A count form, with no tensors and no valid numbers yet."""
    memset(call.tensors, 0, sizeof(call.tensors))
    memset(call.numbers, 0, sizeof(call.numbers))
    memset(&call.fault, 0, sizeof(call.fault))
    call.instruction, call.platform = instruction, platform
    call.dtype = NO_DTYPE
    call.form, call.scalar_slot, call.immediate, call.cautions = COUNT_FORM, NO_SLOT, 0, 0


cdef inline bint is_comparing(const VectorCall* call) noexcept nogil:
    return call.row.kernel == COMPARE_LANES


cdef inline bint uses_cmpmask(const VectorCall* call) noexcept nogil:
    return call.row.cmpmask_slot != NO_SLOT


cdef inline const Repeats* written_lanes(const VectorCall* call) noexcept nogil:
    if is_comparing(call):
        return &call.result_groups
    return &call.enabled


cdef inline const Repeats* lanes_of(const VectorCall* call, int slot) noexcept nogil:
    """A scalar element is read whenever dst is written, even if no lane is enabled."""
    if slot == DST or call.kinds[slot] == ELEMENT:
        return written_lanes(call)
    return &call.enabled


# A check returns whether the call passes. One that fails says why, through these.

cdef inline bint refuse(VectorCall* call, VectorFault code, int slot) noexcept nogil:
    call.fault.code, call.fault.slot = code, slot
    return False


cdef inline bint is_refused(const VectorCall* call) noexcept nogil:
    return call.fault.code != CALL_IS_SOUND


cdef inline bint note_fault(VectorCall* call, VectorFault code, int slot,
                            Lane lane) noexcept nogil:
    """Records the fault and returns True, unless there is one at this lane or an earlier one."""
    cdef Lane known = call.fault.first
    if is_refused(call):
        if known.repeat < lane.repeat or (known.repeat == lane.repeat and known.lane <= lane.lane):
            return False
    call.fault.first = lane
    refuse(call, code, slot)
    return True


cdef inline bint check_range(VectorCall* call, int parameter, uint64_t highest) noexcept nogil:
    if call.numbers[parameter].is_valid and call.numbers[parameter].value <= highest:
        return True
    call.fault.parameter, call.fault.limit = parameter, highest
    return refuse(call, OUT_OF_RANGE, NO_SLOT)


cdef inline bint check_alignment(VectorCall* call, int slot, int boundary) noexcept nogil:
    """Memory counts as aligned where it starts, so that no answer depends on the allocator."""
    cdef Tensor* tensor = &call.tensors[slot]
    if not call.unit.aligns_slices:
        tensor.array_start = 0
    if (tensor.array_start + tensor.start) % boundary == 0:
        return True
    call.fault.limit = boundary
    return refuse(call, MISALIGNED, slot)

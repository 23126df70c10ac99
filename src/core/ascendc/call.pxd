# One call of an Ascend C instruction. A front end describes it, `check_vector_call` (check.pyx)
# turns that into a plan or a fault, and `run_vector_call` (run.pyx) carries out the plan.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from codes cimport DType
from core.ascendc.lanes cimport Lane, Placement, Repeats
from core.ascendc.rules cimport (
    CALL_IS_SOUND, COMPARE_LANES, DST, OUT_OF_RANGE, Instruction, VectorFault, VectorUnit,
)


cdef enum:
    SLOTS = 4  # DST, SRC0, SRC1 and SEL_MASK
    PARAMETERS = 13  # up to FIRST_STRIDE, and six strides
    NO_SLOT = -1
    CMPMASK_BYTES = 16


cdef enum CallForm:
    COUNT_FORM, CONTIGUOUS_MASK, MASK_LIST


cdef enum Role:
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
    int64_t start  # in bytes from the start of its array, which counts as aligned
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
    int culprit  # a Slot; for OUT_OF_RANGE and ZERO_DST_STRIDE, a Parameter
    Lane first  # the first lane that breaks the rule
    int64_t element  # that lane's element of the culprit, or for an overlap of dst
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
    Role roles[SLOTS]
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
    if slot == DST or call.roles[slot] == ELEMENT:
        return written_lanes(call)
    return &call.enabled


# A check returns whether the call passes. One that fails says why, through these.

cdef inline bint refuse(VectorCall* call, VectorFault code, int culprit) noexcept nogil:
    call.fault.code, call.fault.culprit = code, culprit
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
    call.fault.limit = highest
    return refuse(call, OUT_OF_RANGE, parameter)

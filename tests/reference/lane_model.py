"""Ascend C's vector instructions, one lane at a time. It shares no code with the package.

Every tensor is a part of one array of bytes, so any two may overlap.
"""

import math
import operator
from typing import NamedTuple

import numpy as np

from reference.model import DTYPE, FLOATS, INTEGERS

CHIPS = {
    "Host": "950",
    "Ascend950": "950",
    "Ascend910_93": "A2",
    "Ascend910B": "A2",
    "Ascend310B": "310B",
    "Ascend310P": "310P",
    "Ascend910": "910",
}
BUFFER_KIB = {"950": 248, "A2": 192, "310B": 248, "310P": 256, "910": 256}

_WIDE = "i16 u16 i32 u32 f16 bf16 f32"
_OLD = "i16 u16 i32 u32 f16 f32"
_BITS = ["i16 u16"] * 4
# The 950 in all forms, the 950 in the count form only, A2, 310B, 310P and 910.
_DTYPES = {
    "Compare": [_WIDE, "i8 u8 i64 u64 f64", "f16 f32 i32", "f16 f32", "f16 f32", "f16 f32"],
    "Compares": [_WIDE, "i8 u8 i64 u64 f64", "f16 f32 i32", _OLD, "f16 f32", ""],
    "Select": [_WIDE, "i8 u8 i64 u64", *["f16 f32"] * 4],
    "Duplicate": [_WIDE, "bool i8 u8 i64 u64", _WIDE, _OLD, _OLD, _OLD],
    "And": ["i16 u16 i32 u32", "i8 u8 i64 u64", *_BITS],
    "Or": ["i16 u16 i32 u32", "i8 u8 i64 u64", *_BITS],
    "Not": [_OLD, "i8 u8 i64 u64", *_BITS],
    "Ors": ["i16 u16", "i64 u64", "", "", "", ""],
    "Ands": ["i16 u16", "i64 u64", "", "", "", ""],
}
INSTRUCTIONS = list(_DTYPES)
COMPARISONS = ("Compare", "Compares")
# Which operands have strides of their own. A lone vector has those of "src" on either side.
STRIDED = {name: ["dst", "src"] for name in ("Ors", "Ands", "Not", "Compares")}
STRIDED |= {name: ["dst", "src0", "src1"] for name in ("And", "Or", "Compare", "Select")}
STRIDED["Duplicate"] = ["dst"]
# The forms that use the CMPMASK register: each one's name, and the operand that it leaves out.
CMPMASK_FORMS = [
    ("Compare", "dst"),
    ("Select", "selMask"),
    ("Select", "src1"),
    ("SetCmpMask", "dst"),
    ("GetCmpMask", "src0"),
]
COPIES = ("SetCmpMask", "GetCmpMask")
RELATIONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne]


class Refused(Exception):
    """`place` is the first offending (repeat, lane), for a rule that has one."""

    def __init__(self, rule, place=None):
        self.rule, self.place = rule, place


def require(condition, rule, place=None):
    if not condition:
        raise Refused(rule, place)


class Tensor(NamedTuple):
    """Bytes `base` to `end` of the memory are its array; it starts `skip` elements into that."""

    dtype: str
    base: int
    end: int
    skip: int = 0

    @property
    def itemsize(self):
        return DTYPE[self.dtype].itemsize

    @property
    def start(self):
        return self.base + self.skip * self.itemsize


class State(NamedTuple):
    counting: bool = False
    register: int = 2**128 - 1
    # 128 bits, with None for each that is unknown; or else "unset" or "overwritten".
    cmpmask: tuple | str = "unset"


class Outcome(NamedTuple):
    memory: bytes
    state: State
    warnings: set


class Call(NamedTuple):
    name: str
    platform: str
    operands: dict  # dst, src0, and any src1 and selMask: each a Tensor or a number
    ending: tuple  # (count,), or (mask, repeatTime, strides)
    mode: int | None = None
    scalar_index: int | None = None  # of the config, if one is passed
    set_mask: bool = True
    cmpmask: str | None = None  # the operand for which the CMPMASK register stands

    @property
    def chip(self):
        return CHIPS[self.platform]

    @property
    def masked(self):
        return len(self.ending) > 1

    @property
    def compares(self):
        return self.name in COMPARISONS


def cmpmask_dtypes(name, operand, platform):
    in_910_source = name == "SetCmpMask" or operand == "selMask"
    if CHIPS[platform] == "310B" or (CHIPS[platform] == "910" and not in_910_source):
        return []
    if name in COPIES:
        return list(DTYPE)
    return ["f16", "f32"] if name == "Compare" else dtypes(name, platform, masked=True)


def dtypes(name, platform, masked, cmpmask=None):
    if cmpmask:
        return cmpmask_dtypes(name, cmpmask, platform)
    all_forms, count_only, *older = (listed.split() for listed in _DTYPES[name])
    if CHIPS[platform] != "950":
        return older[["A2", "310B", "310P", "910"].index(CHIPS[platform])]
    if masked:
        return all_forms
    return INTEGERS if platform == "Host" and name in ("Ors", "Ands") else all_forms + count_only


def is_eq_only(name, platform, dtype):
    if CHIPS[platform] == "A2":
        return name in COMPARISONS and dtype == "i32"
    return name == "Compares" and dtype == "f64"


# ---- Operands ----


def find_scalar(call):
    """The name of the source that is the scalar, or None."""
    immediates = [name for name, x in call.operands.items() if not isinstance(x, Tensor)]
    if call.cmpmask:
        scalar = None
    elif call.name == "Duplicate":
        scalar = "src0"
        require(immediates or (call.chip == "950" and not call.masked), "operands")
    elif call.name in ("Ors", "Ands", "Compares") or (call.name, call.mode) == ("Select", 1):
        require(immediates or call.name != "Select" or call.scalar_index is not None, "operands")
        scalar = immediates[0] if immediates else "src0" if call.scalar_index == 0 else "src1"
        require(call.chip == "950" or immediates == ["src1"], "operands")
    else:
        scalar = None
    require(immediates in ([], [scalar]), "operands")
    return scalar


def check_packed_dtype(call, dtype, warnings):
    listed = {"Compare": "u8 i8", "Compares": "u8", "Select": "u8 u16 u32 u64"}[call.name]
    if dtype not in listed.split():
        is_wide_dst = call.name == "Compare" and DTYPE[dtype].itemsize > 1
        require(is_wide_dst or (call.name, dtype) == ("Select", "i8"), "operands")
        require(call.platform != "Ascend950", "operands")
        warnings.add("packed dtype")


def check_dtypes(call, warnings):
    """Returns the lanes' dtype."""
    tensors = {name: x.dtype for name, x in call.operands.items() if isinstance(x, Tensor)}
    if packed := tensors.pop("dst" if call.compares else "selMask", None):
        check_packed_dtype(call, packed, warnings)
    require(len(set(tensors.values())) == 1, "operands")
    dtype = tensors.popitem()[1]
    require(dtype in dtypes(call.name, call.platform, call.masked, call.cmpmask), "operands")
    require(call.mode == 2 or not is_eq_only(call.name, call.platform, dtype), "operands")
    return dtype


def immediate_bytes(call, value, dtype):
    size = DTYPE[dtype].itemsize
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            through = np.float32 if dtype == "bf16" else np.float64
            rounded = through(value).astype(DTYPE[dtype])
        require(isinstance(value, float) or math.isfinite(rounded), "operands")
        return rounded.tobytes()
    require(isinstance(value, int), "operands")
    half = 2 ** (8 * size - 1)
    if call.name in ("Ors", "Ands"):
        lowest, stop = -half, 2 * half
    else:
        lowest, stop = {"i": (-half, half), "u": (0, 2 * half), "b": (0, 2)}[dtype[0]]
    require(lowest <= value < stop, "operands")
    return (value % (2 * half)).to_bytes(size, "little")


# ---- Lanes ----


def first_lanes(total, lanes):
    require(total <= 2**20, "too long to list")  # the tests' tensors end long before
    return [range(min(lanes, total - start)) for start in range(0, total, lanes)]


def counted_repeats(call, lanes, state):
    (count,) = call.ending
    require(0 <= count < 2**31, "range")
    require(not call.compares or call.chip in ("950", "310B") or count % lanes == 0, "ragged")
    if call.chip == "A2" and count and not call.compares:
        state = State(cmpmask=state.cmpmask)
    return first_lanes(count, lanes), state


def is_like_a2(call):
    """In what it does to the mask state."""
    return call.chip == "A2" or (call.cmpmask and call.chip != "950")


def masked_repeats(call, lanes, state, has_element, may_be_empty):
    mask, repeat_time, _ = call.ending
    is_list = isinstance(mask, list)
    if not call.set_mask:
        require(lanes == 128 or state.register >> 64 in (0, 2**64 - 1), "state")
        bits = state.register
    elif is_list:
        require(lanes == 128 or mask[1] == 0, "range")
        bits = mask[0] | mask[1] << 64
    elif state.counting:
        require(not is_like_a2(call), "state")
        bits = mask
    else:
        require(0 <= mask <= lanes, "range")
        bits = 2**mask - 1

    if is_like_a2(call):
        is_kept = (call.cmpmask or not call.compares) and (state.counting or repeat_time > 0)
    else:
        even_counting = call.name == "Select" or (call.name == "Compares" and has_element)
        is_kept = call.chip == "950" and is_list and (even_counting or not state.counting)
    after = state._replace(register=bits) if call.set_mask and is_kept else state

    if state.counting:
        total = bits % 2**32
        return first_lanes(min(total, lanes) if call.cmpmask == "dst" else total, lanes), after
    require(0 <= repeat_time < 256, "range")
    require(bits % 2**lanes or may_be_empty or call.chip not in ("310P", "910"), "range")
    if call.compares and not call.cmpmask and call.chip not in ("950", "310B"):
        bits = -1
    return [[i for i in range(lanes) if bits >> i & 1]] * repeat_time, after


def without_reserved_flag(call, state, warnings):
    """The call as the source takes it, where the pages allow only isSetMask=True."""
    if call.set_mask or call.cmpmask or call.name not in ("Compare", "Select"):
        return call
    warnings.add("isSetMask")
    has_list = isinstance(call.ending[0], list)
    yields = (call.name, call.chip) == ("Compare", "950") and has_list and not state.counting
    return call._replace(set_mask=not yields)


def check_state(call, state):
    if call.cmpmask:
        return
    require(call.chip in ("950", "A2") or (call.set_mask and not state.counting), "state")
    require(not (call.chip == "A2" and call.compares and state.counting), "state")


def find_strides(call):
    """Each vector's (block stride, repeat stride)."""
    if not call.masked:
        return dict.fromkeys(call.operands, (1, 8))
    names, strides = STRIDED[call.name], call.ending[2]
    blocks, repeats = strides[: len(names)], strides[len(names) :]
    require(all(0 <= stride < (256 if len(names) == 3 else 65536) for stride in blocks), "range")
    require(all(0 <= stride < 256 for stride in repeats), "range")
    require(blocks[0] or call.compares, "range")
    found = dict(zip(names, zip(blocks, repeats, strict=True), strict=True))
    return {name: found.get(name, found.get("src")) for name in call.operands}


def result_bits(call, repeats, lanes, size):
    """The lanes of the whole groups that a comparison writes."""
    group = {"950": {1: 256, 2: 128, 4: 64, 8: 64}[size], "310B": 128}.get(call.chip, lanes)
    results = len(repeats) * lanes if call.masked else call.ending[0]
    return first_lanes(math.ceil(results / group) * group, lanes)


def find_accesses(call, repeats, lanes, size, scalar):
    """For each tensor: {(repeat, lane): the addresses of its bytes}, in order."""
    strides, per_block = find_strides(call), 32 // size
    written = result_bits(call, repeats, lanes, size) if call.compares else repeats
    accesses = {}
    for name, tensor in call.operands.items():
        if not isinstance(tensor, Tensor):
            continue
        accesses[name], start = {}, tensor.start
        is_packed = name == "selMask" or (name == "dst" and call.compares)
        for r, enabled in enumerate(written if name in ("dst", scalar) else repeats):
            for i in enabled:
                if name == scalar:
                    offset, width = 0, size
                elif is_packed:
                    offset, width = bit_number(call, r, i, lanes) // 8, 1
                else:
                    block = r * strides[name][1] + i // per_block * strides[name][0]
                    offset, width = 32 * block + i % per_block * size, size
                accesses[name][r, i] = range(start + offset, start + offset + width)
    return accesses


def bit_number(call, repeat, lane, lanes):
    return lane if (call.name, call.mode) == ("Select", 0) else repeat * lanes + lane


# ---- Memory ----


def refuse_first(rule, places):
    require(not places, rule, min(places, default=None))


def buffer_kib(call):
    return math.inf if call.platform == "Host" else BUFFER_KIB[call.chip]


def check_bounds(call, accesses, scalar):
    kib = buffer_kib(call)
    if call.name == "Select" and call.mode and call.chip in ("A2", "310P"):
        kib -= 8
    outside = []
    for name, lanes in accesses.items():
        tensor = call.operands[name]
        may_be_anywhere = name == scalar and call.name != "Duplicate"
        require(may_be_anywhere or (tensor.start - tensor.base) % 32 == 0, "alignment")
        end = min(tensor.end, tensor.base + kib * 1024)
        outside += [place for place, addresses in lanes.items() if addresses.stop > end]
    refuse_first("bounds", outside)


def touching(lanes, addresses):
    return [place for place, own in lanes.items() if not addresses.isdisjoint(own)]


def bytes_of(lanes):
    return {address for addresses in lanes.values() for address in addresses}


def by_repeat(lanes):
    repeats = {}
    for place, addresses in lanes.items():
        repeats.setdefault(place[0], {})[place] = addresses
    return repeats


def check_overlap(call, accesses, scalar):
    sources = {name: lanes for name, lanes in accesses.items() if name != "dst"}
    dst, element = accesses["dst"], sources.pop(scalar, {})
    vectors = [] if call.compares else [name for name in sources if name != "selMask"]
    if not call.masked:
        read = bytes_of(element)
        for name, lanes in sources.items():
            read |= set() if name in vectors and lanes == dst else bytes_of(lanes)
        refuse_first("overlap", touching(dst, read))
        return
    written, reads = set(), [by_repeat(sources[name]) for name in vectors]
    for r, writes in by_repeat(dst).items():
        refuse_first("overlap", [p for read in reads for p in touching(read[r], written)])
        written |= bytes_of(writes)
        partial = [p for read in reads if read[r] != writes for p in touching(read[r], written)]
        refuse_first("overlap", partial + touching(writes, set(next(iter(element.values()), ()))))
    apart = [lanes for name, lanes in sources.items() if element or name not in vectors]
    refuse_first("overlap", [place for lanes in apart for place in touching(lanes, written)])


def sources_compared_in_place(call, accesses, scalar):
    """The vectors that start at dst with strides 1 and 8, unless another one reaches into them."""
    strides, start = find_strides(call), call.operands["dst"].start
    vectors = [name for name in accesses if name not in ("dst", scalar)]
    found = [n for n in vectors if call.operands[n].start == start and strides[n] == (1, 8)]
    if len(found) == 1 and len(vectors) == 2:
        starts = [call.operands[name].start for name in vectors]
        ends = [max(bytes_of(accesses[name]), default=-1) for name in vectors]
        return found if max(starts) > min(ends) else []
    return found


def check_overlap_or_in_place(call, accesses, scalar, warnings):
    try:
        check_overlap(call, accesses, scalar)
    except Refused:
        if not call.compares:
            raise
        in_place = sources_compared_in_place(call, accesses, scalar)
        others = {name: lanes for name, lanes in accesses.items() if name not in in_place}
        check_overlap(call, others, scalar)
        warnings.add("in place")


# ---- The CMPMASK register ----


def to_bits(data):
    return tuple(byte >> i & 1 for byte in data for i in range(8))


def to_bytes(bits):
    """An unknown bit becomes 0."""
    return sum(bool(bit) << i for i, bit in enumerate(bits)).to_bytes(len(bits) // 8, "little")


def check_cmpmask(call, state, repeats, size):
    require(not isinstance(state.cmpmask, str), state.cmpmask)
    if call.cmpmask == "src1":
        require(None not in state.cmpmask[: 8 * size], "unknown")
    if call.cmpmask == "selMask" and repeats:
        refuse_first("unknown", [(0, i) for i in repeats[0] if state.cmpmask[i] is None])


def run_copy(call, memory, state, warnings):
    (tensor,) = call.operands.values()
    require(isinstance(tensor, Tensor), "operands")
    if call.name == "GetCmpMask":
        check_cmpmask(call, state, repeats=None, size=None)
    require((tensor.start - tensor.base) % 16 == 0, "alignment")
    start, stop = tensor.start, tensor.start + 16
    require(stop <= min(tensor.end, tensor.base + buffer_kib(call) * 1024), "bounds")
    if call.name == "SetCmpMask":
        return Outcome(memory, state._replace(cmpmask=to_bits(memory[start:stop])), warnings)
    if tensor.end - start < 128:
        warnings.add("short dst")
    return Outcome(memory[:start] + to_bytes(state.cmpmask) + memory[stop:], state, warnings)


# ---- The call ----


def compute(call, dtype, a, b, bit):
    """One lane's result from the bytes of its sources: a truth, or else bytes."""
    if call.compares:
        x, y = (np.frombuffer(source, DTYPE[dtype])[0] for source in (a, b))
        number = float if dtype in FLOATS else int
        return RELATIONS[call.mode](number(x), number(y))
    if call.name == "Select":
        return a if bit else b
    if call.name == "Duplicate":
        return a
    if call.name == "Not":
        return bytes(byte ^ 0xFF for byte in a)
    return bytes(map(operator.or_ if call.name in ("Or", "Ors") else operator.and_, a, b))


def run_lanes(call, memory, cmpmask, accesses, repeats, dtype, immediate):
    """The memory and the CMPMASK register afterwards. All inputs are read from the old memory."""
    lanes, written = 256 // DTYPE[dtype].itemsize, bytearray(memory)

    def load(name, place):
        addresses = accesses[name][place] if name in accesses else None
        return memory[addresses.start : addresses.stop] if addresses else immediate

    if call.cmpmask == "dst":
        cmpmask = [0 if call.chip == "950" else None] * 128
    elif call.compares:
        for addresses in accesses["dst"].values():
            written[addresses.start] = 0
    for r, enabled in enumerate(repeats):
        for i in enabled:
            k, bit = bit_number(call, r, i, lanes), None
            if call.name == "Select":
                is_in_cmpmask = call.cmpmask == "selMask"
                bit = cmpmask[k] if is_in_cmpmask else load("selMask", (r, i))[0] >> k % 8 & 1
            result = compute(call, dtype, load("src0", (r, i)), load("src1", (r, i)), bit)
            if call.cmpmask == "dst":
                cmpmask[k] = int(result)
            elif call.compares:
                written[accesses["dst"][r, i].start] |= result << k % 8
            else:
                target = accesses["dst"][r, i]
                written[target.start : target.stop] = result
    if call.name == "Select" and not call.cmpmask and call.chip != "950":
        cmpmask = "overwritten"
    return bytes(written), tuple(cmpmask) if call.cmpmask == "dst" else cmpmask


def run(call, memory, state):
    """Returns an Outcome, or raises Refused."""
    require(dtypes(call.name, call.platform, False, call.cmpmask), "operands")
    warnings = {"910"} if call.cmpmask and call.chip == "910" else set()
    if call.name in COPIES:
        return run_copy(call, memory, state, warnings)
    if call.mode is not None:
        has_only_mode_0 = call.chip == "910" or call.cmpmask == "selMask"
        require(0 <= call.mode <= (5 if call.compares else 0 if has_only_mode_0 else 2), "operands")
    scalar = find_scalar(call)
    dtype = check_dtypes(call, warnings)
    has_element = isinstance(call.operands.get(scalar), Tensor)
    immediate = None
    if scalar and not has_element:
        immediate = immediate_bytes(call, call.operands[scalar], dtype)
    size = DTYPE[dtype].itemsize
    lanes = 256 // size
    call = without_reserved_flag(call, state, warnings)
    check_state(call, state)
    if call.masked:
        repeats, after = masked_repeats(call, lanes, state, has_element, "isSetMask" in warnings)
    else:
        repeats, after = counted_repeats(call, lanes, state)
    accesses = find_accesses(call, repeats, lanes, size, scalar)
    if call.cmpmask in ("selMask", "src1"):
        check_cmpmask(call, state, repeats, size)
    if call.cmpmask == "src1":
        immediate = to_bytes(state.cmpmask)[:size]
    check_bounds(call, accesses, scalar)
    if "dst" in accesses:
        check_overlap_or_in_place(call, accesses, scalar, warnings)
    memory, cmpmask = run_lanes(call, memory, state.cmpmask, accesses, repeats, dtype, immediate)
    return Outcome(memory, after._replace(cmpmask=cmpmask), warnings)

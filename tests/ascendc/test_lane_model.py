"""Every instruction against the lane model: results, refusals, warnings and the state it leaves."""

import collections
import ctypes
import random
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, strategies as st

from pyascend import ascendc
from pyascend._bindings.vector_call import get_mask_state
from pyascend.ascendc import AscendCError, BinaryConfig, LocalTensor
from reference import lane_model
from reference.lane_model import CMPMASK_FORMS, COPIES, INSTRUCTIONS, STRIDED, Call, State, Tensor
from reference.model import DTYPE, FLOATS, INPUTS
from reference.samples import values

# What the message of a refusal by each of the model's rules has to say.
RULES = {
    "alignment": "(16|32)-byte boundary",
    "bounds": "out of bounds|Unified Buffer",
    "overlap": "overlap",
    "ragged": "multiple of 256 bytes",
    "state": "isSetMask|counter mode|register",
    "range": r"range|mask\[1\] is not 0|mask is empty",
    "overwritten": "overwritten by an ordinary Select",
    "unknown": "CMPMASK.* unknown",
}
# What each of the model's warnings has to say.
WARNINGS = {
    "910": "no use of CMPMASK on Ascend910",
    "in place": "dst starts at the first byte of a source",
    "isSetMask": "only isSetMask=True",
    "packed dtype": "for packed bits, CANN's pages",
    "short dst": "fewer than the 128 bytes",
}
FORMS = [*((name, None) for name in INSTRUCTIONS), *CMPMASK_FORMS]
each_form = pytest.mark.parametrize(("name", "cmpmask"), FORMS)


def rarely(rng, odd, usual):
    """A mistake once in a while, so that most calls make at most one."""
    return rng.choice(odd) if rng.random() > 0.97 else rng.choice(usual)


def draw_tensor(rng, dtype, home, memory_size, dst):
    """Mostly in its own quarter of the memory, but also on or beside dst, at any byte."""
    base = home * memory_size // 4 + rng.choice([0, 0, 1, 32])
    if dst and rng.random() > 0.8:
        base = max(0, dst.start + rng.choice([0, 0, 0, 0, 1, -3, 6, 32, -32, 64, 256, -256, 512]))
    itemsize = DTYPE[dtype].itemsize
    base = min(base, memory_size)
    size = (memory_size - base) // itemsize
    if rng.random() > 0.9:
        size = min(size, rng.choice([rng.randint(0, 40), rng.randint(0, 400)]))
    skip = rarely(rng, [3, 1, 4, 8], [0, 0, 0, 32, 128])
    if memory_size > 1 << 20 and rng.random() > 0.6:  # near the end of some chip's buffer
        skip = (rng.choice([184, 192, 248, 256]) * 1024 - rng.choice([0, 32, 512])) // itemsize
    return Tensor(dtype, base, base + size * itemsize, min(skip, size))


def draw_immediate(rng, dtype):
    if dtype in FLOATS:
        return rarely(rng, [70000, 2**70], [0, 1, 2.0, -0.0, 0.1, np.inf, np.nan, 1e10, 6e-8, True])
    odd = [-1, 2, 1.0, -32768, 0x8000, 65535, 65536, 2**31, 2**63, 2**64, -(2**63)]
    return rng.choice(odd) if rng.random() > 0.85 else rng.choice([0, 1, 2, 0x70, True])


def draw_operands(rng, name, cmpmask, mode, dtype, memory_size):
    def tensor(dtypes, home):
        return draw_tensor(rng, rarely(rng, INPUTS, dtypes), home, memory_size, found.get("dst"))

    found = {}
    packed = {"Compare": ["u8", "u8", "u8", "i8", "u16", dtype], "Compares": ["u8"]}
    found["dst"] = tensor(packed.get(name, [dtype]), 0)
    if name == "Select":
        found["selMask"] = tensor(["u8", "u8", "i8", "u16", "u32", "u64"], 3)
    sources = ["src0"] if name in ("Not", "Duplicate", *COPIES) else ["src0", "src1"]
    for home, source in enumerate(sources, start=1):
        found[source] = tensor([dtype], home)
        if name in packed and rng.random() > 0.8:  # a comparison in place
            start = found["dst"].start
            end = memory_size - (memory_size - start) % DTYPE[dtype].itemsize
            found[source] = Tensor(dtype, start, end)
    if cmpmask:
        del found[cmpmask]
        if rarely(rng, [True], [False]):
            found[rng.choice(list(found))] = 1.0
        return found
    has_scalar = name in ("Ors", "Ands", "Compares", "Duplicate") or (name, mode) == ("Select", 1)
    if has_scalar != rarely(rng, [True], [False]):
        scalar = rng.choice([sources[-1], *sources])
        if rng.random() > 0.3:
            found[scalar] = draw_immediate(rng, dtype)
        elif rng.random() > 0.5:
            element = found[scalar]
            size = (element.end - element.base) // element.itemsize
            found[scalar] = element._replace(skip=min(size, rng.choice([5, 130, size])))
    return found


def draw_word(rng):
    return rng.choice([2**64 - 1, 0, 1 << 63, rng.getrandbits(64), rng.getrandbits(8)])


def draw_ending(rng, name, lanes, state, masked):
    if not masked:
        return (rarely(rng, [-1, 0, 2**31], [rng.randint(1, 700), lanes * rng.randint(1, 5)]),)
    high = draw_word(rng) if lanes == 128 else rarely(rng, [1], [0])
    if state.counting:
        total = rng.choice([rng.randint(0, 700), rng.randint(0, 2400)])
        mask = rng.choice([total, [total + 2**32, high]])
    else:
        mask = rarely(rng, [0, lanes + 1], [lanes, rng.randint(0, lanes), [draw_word(rng), high]])
    is_dense = rng.random() > 0.7
    blocks = [1] if is_dense else [1] * 8 + [0, 2, 2, 3, 8]
    repeats = [8] if is_dense else [8] * 8 + [0, 0, 1, 4, 9, 16]
    strides = [rarely(rng, [255, 256, 65535, 65536], blocks) for _ in STRIDED[name]]
    strides += [rarely(rng, [255, 256], repeats) for _ in STRIDED[name]]
    return mask, rarely(rng, [0, 17, 35, 256], [1, 1, 2, 2, 3, 5]), tuple(strides)


def draw_call(rng, name, cmpmask, state, size):
    """Returns the call, and the dtype of its lanes."""
    masked = bool(cmpmask) or rng.random() > 0.35
    taken = {p: lane_model.dtypes(name, p, masked, cmpmask) for p in lane_model.CHIPS}
    platforms = [platform for platform in taken if taken[platform]]
    platform = rarely(rng, list(taken), platforms + platforms[:2])
    dtype = rarely(rng, INPUTS, taken[platform] or INPUTS)
    modes = {"Compare": range(6), "Compares": range(6), "Select": range(3)}.get(name)
    mode = modes and rarely(rng, [-1, len(modes)], modes)
    if name == "Select" and cmpmask:
        mode = 1 if cmpmask == "src1" else rarely(rng, [-1, 1, 2], [0])
    operands = draw_operands(rng, name, cmpmask, mode, dtype, size)
    if name in COPIES:
        return Call(name, platform, operands, (), cmpmask=cmpmask), dtype
    ending = draw_ending(rng, name, 256 // DTYPE[dtype].itemsize, state, masked)
    call = Call(name, platform, operands, ending, mode, None, rng.random() < 0.85, cmpmask)
    if cmpmask == "dst":
        call = call._replace(ending=(ending[0], 1, ending[2]))
    elif cmpmask:
        call = call._replace(set_mask=False)
    elif name in ("Ors", "Ands", "Compares", "Select"):
        call = call._replace(scalar_index=rng.choice([None, 0, 1]))
    return call, dtype


def draw_state(rng):
    """Also puts this thread in that state, by the calls that a kernel would make."""
    ascendc.SetMaskNorm()
    x, cmpmask = np.zeros(128, np.float16), rng.randbytes(16)
    ascendc.SetCmpMask(np.frombuffer(cmpmask, np.uint8))
    cmpmask = lane_model.to_bits(cmpmask)
    if rng.random() > 0.9:
        ascendc.Select(x, np.zeros(16, np.uint8), x, x, 0, 128, platform="Ascend910B")
        cmpmask = "overwritten"
    elif rng.random() > 0.8:
        known, y = [draw_word(rng), draw_word(rng)], np.array(cmpmask, np.float16)
        ascendc.Compare(x, y, ascendc.CMPMODE.LT, known, (1, 1, 1, 8, 8, 8), platform="Ascend910B")
        cmpmask = tuple(b if known[i // 64] >> i % 64 & 1 else None for i, b in enumerate(cmpmask))
    counting, low, high = rng.random() > 0.8, draw_word(rng), rng.choice([0, draw_word(rng)])
    if counting:
        ascendc.SetMaskCount()
        low = rng.randint(0, 600)
    ascendc.SetVectorMask(high, low)
    return State(counting, high << 64 | low, cmpmask)


def draw_memory(rng, name, dtype, size):
    memory = values(dtype, size // DTYPE[dtype].itemsize, rng.randrange(30000)).view(np.uint8)
    if name == "Select":
        bits = np.random.default_rng(rng.randrange(1000)).integers(0, 256, size // 4)
        memory[-size // 4 :] = bits
    return memory


def make(call, memory):
    def real(x):
        if not isinstance(x, Tensor):
            return x
        # Not a slice of `memory`, so that it counts as aligned wherever it starts.
        holder = (ctypes.c_char * (x.end - x.base)).from_buffer(memory, x.base)
        array = np.frombuffer(holder, DTYPE[x.dtype])
        return LocalTensor(array)[x.skip] if x.skip else array

    arguments, options = [real(x) for x in call.operands.values()], {"platform": call.platform}
    if call.name == "Select" and call.cmpmask:
        arguments += call.ending[1:]
        options |= {"selMode": call.mode} if call.cmpmask == "selMask" else {}
    elif call.name not in COPIES:
        arguments += [] if call.mode is None else [call.mode]
        arguments += call.ending[::2] if call.cmpmask else call.ending
        options["isSetMask"] = call.set_mask
    if call.name == "Duplicate" and call.masked:
        arguments += arguments.pop()
    if call.scalar_index is not None:
        options["config"] = BinaryConfig(call.scalar_index)
    getattr(ascendc, call.name)(*arguments, **options)


def assert_state(state, call):
    """This changes the mask state, in order to see which bits of CMPMASK are known."""
    counting, low, high = get_mask_state()
    assert (counting, high << 64 | low) == (state.counting, state.register), call
    found = np.zeros(128, np.uint8)
    if state.cmpmask == "overwritten":
        with pytest.raises(AscendCError, match=RULES["overwritten"]):
            ascendc.GetCmpMask(found)
        return
    ascendc.GetCmpMask(found)
    assert found[:16].tobytes() == lane_model.to_bytes(state.cmpmask), call

    def select(lanes):
        ascendc.SetVectorMask(*divmod(sum(1 << i for i in lanes), 2**64))
        ascendc.Select(*np.zeros((3, 128), np.float16), 1, (1, 1, 1, 8, 8, 8), selMode=0)

    ascendc.SetMaskNorm()
    unknown = [i for i, bit in enumerate(state.cmpmask) if bit is None]
    select(set(range(128)) - set(unknown))
    for lane in unknown[:1] + unknown[-1:]:
        with pytest.raises(AscendCError, match=f"lane {lane}, .*{RULES['unknown']}"):
            select([lane])


def follows_the_model(rng, name, cmpmask):
    """Returns what happened: the call's form and its warnings, or the rule that it broke."""
    state, size = draw_state(rng), rarely(rng, [1_200_000], [40_000, 40_000, 4000])
    call, dtype = draw_call(rng, name, cmpmask, state, size)
    memory = draw_memory(rng, name, dtype, size)
    try:
        wanted = lane_model.run(call, memory.tobytes(), state)
    except lane_model.Refused as refused:
        wanted, place = lane_model.Outcome(memory.tobytes(), state, set()), refused.place
        happened, says = [refused.rule], RULES.get(refused.rule, "")
        with pytest.raises(AscendCError, match=f"^{name}: .*({says})") as error:
            make(call, memory)
        message = str(error.value)
        assert not place or re.search(r"repeat {}, lane {}\b".format(*place), message), call
    else:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RuntimeWarning)
            make(call, memory)
        said = [key for w in caught for key in WARNINGS if re.search(WARNINGS[key], str(w.message))]
        assert (len(caught), set(said)) == (len(wanted.warnings), wanted.warnings), call
        happened = ["masked" if call.masked else "counted", *said]
    assert not np.flatnonzero(memory != np.frombuffer(wanted.memory, np.uint8)).size, call
    assert_state(wanted.state, call)
    return happened


def common_outcomes(name, cmpmask):
    """Those that the drawn calls must reach, or the test would prove little."""
    if name in COPIES:
        return ["counted", "operands"]
    if cmpmask:
        return ["masked", "operands", "range", *["overwritten"] * (name == "Select")]
    warned = {
        "Compare": ["in place", "isSetMask", "packed dtype"],
        "Compares": ["in place"],
        "Select": ["isSetMask", "packed dtype"],
    }
    return ["masked", "counted", "operands", "range", "bounds", *warned.get(name, [])]


@each_form
@given(rng=st.randoms(use_true_random=False))
def test_the_model_under_hypothesis(name, cmpmask, rng):
    follows_the_model(rng, name, cmpmask)


@each_form
def test_the_model_on_seeded_cases(isa, name, cmpmask, cases):
    rngs = [random.Random(f"{isa} {name} {cmpmask} {seed}") for seed in range(cases // 3)]
    outcomes = collections.Counter(
        outcome for rng in rngs for outcome in follows_the_model(rng, name, cmpmask)
    )
    for outcome in common_outcomes(name, cmpmask):
        assert outcomes[outcome] >= len(rngs) // 100, outcomes

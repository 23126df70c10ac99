"""Every instruction against the lane model: results, refusals and the mask state afterwards."""

import collections
import random
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st

from pyascend import ascendc
from pyascend._bindings.vector_call import get_mask_state
from pyascend.ascendc import AscendCError, BinaryConfig, LocalTensor
from reference import lane_model
from reference.lane_model import INSTRUCTIONS, STRIDED, Call, State, Tensor
from reference.model import DTYPE, FLOATS, INPUTS
from reference.samples import values

# What the message of a refusal by each of the model's rules has to say.
RULES = {
    "alignment": "32-byte boundary",
    "bounds": "out of bounds|Unified Buffer",
    "overlap": "overlap",
    "ragged": "multiple of 256 bytes",
    "state": "isSetMask|counter mode|register",
    "range": r"range|mask\[1\] is not 0|mask is empty",
}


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
    skip = rarely(rng, [3, 1], [0, 0, 0, 32, 128])
    if memory_size > 1 << 20 and rng.random() > 0.6:  # near the end of some chip's buffer
        skip = (rng.choice([184, 192, 248, 256]) * 1024 - rng.choice([0, 32, 512])) // itemsize
    return Tensor(dtype, base, base + size * itemsize, min(skip, size))


def draw_immediate(rng, dtype):
    if dtype in FLOATS:
        return rarely(rng, [70000, 2**70], [0, 1, 2.0, -0.0, 0.1, np.inf, np.nan, 1e10, 6e-8, True])
    odd = [-1, 2, 1.0, -32768, 0x8000, 65535, 65536, 2**31, 2**63, 2**64, -(2**63)]
    return rng.choice(odd) if rng.random() > 0.85 else rng.choice([0, 1, 2, 0x70, True])


def draw_operands(rng, name, mode, dtype, memory_size):
    def tensor(dtypes, home):
        return draw_tensor(rng, rarely(rng, INPUTS, dtypes), home, memory_size, found.get("dst"))

    found = {}
    found["dst"] = tensor(["u8", "u8", "u8", "i8"] if name.startswith("Compare") else [dtype], 0)
    if name == "Select":
        found["selMask"] = tensor(["u8", "u8", "u16", "u32", "u64"], 3)
    sources = ["src0"] if name in ("Not", "Duplicate") else ["src0", "src1"]
    for home, source in enumerate(sources, start=1):
        found[source] = tensor([dtype], home)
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


def draw_call(rng, name):
    masked = rng.random() > 0.35
    platforms = [p for p in lane_model.CHIPS if lane_model.dtypes(name, p, masked)]
    platform = rarely(rng, list(lane_model.CHIPS), platforms + platforms[:2])
    dtype = rarely(rng, INPUTS, lane_model.dtypes(name, platform, masked) or INPUTS)
    modes = {"Compare": range(6), "Compares": range(6), "Select": range(3)}.get(name)
    mode = modes and rarely(rng, [-1, len(modes)], modes)
    state = State(rng.random() > 0.8, draw_word(rng) | rng.choice([0, draw_word(rng)]) << 64)
    if state.counting:
        state = state._replace(register=state.register >> 64 << 64 | rng.randint(0, 600))
    size = rarely(rng, [1_200_000], [40_000, 40_000, 4000])
    takes_config = name in ("Ors", "Ands", "Compares", "Select")
    call = Call(
        name,
        platform,
        draw_operands(rng, name, mode, dtype, size),
        draw_ending(rng, name, 256 // DTYPE[dtype].itemsize, state, masked),
        mode=mode,
        scalar_index=rng.choice([None, 0, 1]) if takes_config else None,
        set_mask=rng.random() < (0.97 if name in ("Compare", "Select") else 0.85),
    )
    memory = values(dtype, size // DTYPE[dtype].itemsize, rng.randrange(30000)).view(np.uint8)
    if name == "Select":
        bits = np.random.default_rng(rng.randrange(1000)).integers(0, 256, size // 4)
        memory[-size // 4 :] = bits
    return call, memory, state


def make(call, memory):
    def real(x):
        if not isinstance(x, Tensor):
            return x
        array = memory[x.base : x.end].view(DTYPE[x.dtype])
        return LocalTensor(array)[x.skip] if x.skip else array

    arguments = [real(x) for x in call.operands.values()]
    arguments += [] if call.mode is None else [call.mode]
    arguments += call.ending
    if call.name == "Duplicate" and call.masked:
        arguments += arguments.pop()
    options = {"isSetMask": call.set_mask, "platform": call.platform}
    if call.scalar_index is not None:
        options["config"] = BinaryConfig(call.scalar_index)
    getattr(ascendc, call.name)(*arguments, **options)


def follows_the_model(rng, name):
    """Returns the outcome: the call's form, or the rule that it broke."""
    call, memory, state = draw_call(rng, name)
    (ascendc.SetMaskCount if state.counting else ascendc.SetMaskNorm)()
    ascendc.SetVectorMask(*divmod(state.register, 2**64))
    try:
        wanted, after = lane_model.run(call, memory.tobytes(), state)
    except lane_model.Refused as refused:
        wanted, after, outcome, place = memory.tobytes(), state, refused.rule, refused.place
        with pytest.raises(AscendCError, match=f"^{name}: .*({RULES.get(outcome, '')})") as error:
            make(call, memory)
        assert not place or re.search(r"repeat {}, lane {}\b".format(*place), str(error.value)), (
            call
        )
    else:
        make(call, memory)
        outcome = "masked" if call.masked else "counted"
    assert not np.flatnonzero(memory != np.frombuffer(wanted, np.uint8)).size, call
    counting, low, high = get_mask_state()
    assert State(counting, high << 64 | low) == after, call
    return outcome


@pytest.mark.parametrize("name", INSTRUCTIONS)
@given(rng=st.randoms(use_true_random=False))
def test_the_model_under_hypothesis(name, rng):
    follows_the_model(rng, name)


@pytest.mark.parametrize("name", INSTRUCTIONS)
def test_the_model_on_seeded_cases(isa, name, cases):
    rngs = [random.Random(f"{isa} {name} {seed}") for seed in range(cases // 3)]
    outcomes = collections.Counter(follows_the_model(rng, name) for rng in rngs)
    for outcome in ("masked", "counted", "operands", "range", "bounds"):
        assert outcomes[outcome] >= len(rngs) // 100, outcomes

"""What a refusal says: the rule, the place and a way out. The lane model tests when they come."""

import itertools
import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from pyascend import ascendc
from pyascend._bindings.vector_call import get_mask_state
from pyascend._rules.ascendc_faults import Caution, VectorFault
from pyascend.ascendc import (
    CMPMODE,
    And,
    AscendCError,
    BinaryConfig,
    BinaryRepeatParams,
    Compare,
    Compares,
    Duplicate,
    LocalTensor,
    Not,
    Or,
    Ors,
    Select,
    SetCmpMask,
    UnaryRepeatParams,
)
from pyascend.ascendc._facts import Facts
from reference import lane_model
from reference.model import DTYPE, INPUTS

A950, A2, A310B, A310P, A910 = (f"Ascend{chip}" for chip in ("950", "910B", "310B", "310P", "910"))
UNARY, BINARY = UnaryRepeatParams(), BinaryRepeatParams()
LT = CMPMODE.LT


def zeros(name, size=256):
    return np.zeros(size, DTYPE[name])


def three(name):
    return zeros(name), zeros(name), zeros(name)


bits, (x, y, z), i32 = zeros("u8", 32), three("f32"), zeros("i32")
large = zeros("f32", 48_000)


@pytest.mark.parametrize(
    ("instruction", "arguments", "platform", "message"),
    [
        (Compares, (bits, x, 1, LT, 64), A910, "does not have .* Duplicate .* use Compare, "),
        (Compares, (bits, i32, 1, LT, 64), A910, "use Compare, which takes float16, float32"),
        (Ors, (i32, i32, 1, 64), A2, "does not have .* use Or, which takes int16, uint16"),
        (Select, (zeros("f64"), bits, *three("f64")[:2], 2, 8, 1, BINARY), A950, "count .* int64$"),
        (Duplicate, (bits, 1, 8, 1, 1, 8), A2, "uint16, with the count or mask in 16-bit elements"),
        (Compare, (bits, i32, i32, LT, 64), A2, "int32 has only EQ.* cast the sources to float32"),
        (Compares, (bits, zeros("f64"), 1, LT, 64), A950, "only EQ.* Duplicate .* use Compare$"),
        (Compare, (bits, *three("bf16")[:2], LT, 128), A2, "on Ascend910B .* cast .* to float32"),
        (Compare, (bits, *three("u8")[:2], LT, 8, 1, BINARY), A950, "use the count form"),
        (And, (*three("i32"), 64), A2, "takes int16, uint16; ReinterpretCast .* to uint16"),
        (Select, (i32, bits, i32, i32, 2, 64), A2, "ReinterpretCast the tensors .* to float32"),
        (Select, (x, bits, y, z, 2, 64), A910, "only mode 0.* one call .* for each repeat"),
        (Compare, (bits, x, y, LT, 70), A2, "drop .* repeat 1, lane 0 .* round count up to 128"),
        (Compare, (bits[:9], x, y, LT, 70), A950, "element 9 of dst .* groups of 64 bits"),
        (Compare, (bits[:8], x, y, LT, 64), A310B, "repeat 1, lane 0.* groups of 128 bits"),
        (Compare, (bits, x[:12], y, LT, 12, 1, BINARY), A2, "lane 12, .* ignores .* mask"),
        (Compare, (x, y, z, LT, 64), A950, "holds packed bits, .* int8, uint8"),
        (Select, (x, zeros("i8"), y, z, 2, 64), A950, "holds packed bits, .* uint8, uint16"),
        (Compare, (bits, x, 1, LT, 64), None, "src1 is a scalar.* Only Compares"),
        (Compare, (bits, x, y, 6, 64), None, "cmpMode is 6, .* 0 to 5; pass a CMPMODE"),
        (Compare, (bits, x, i32, LT, 64), None, "src1 has dtype int32 but .* has float32"),
        (Compare, (x.view("u1")[32:], x, y, LT, 64), None, "src0 overlaps dst; packed bits"),
        (Compare, (x.view("u1"), x, x[8:], LT, 64), None, "with the other the same or apart"),
        (Compare, (x, y, LT, 64, BINARY), A310B, "not have this use of the CMPMASK .* a dst"),
        (Compare, (i32, i32, LT, 64, BINARY), A950, "float16, float32; use a form that has every"),
        (Compare, (i32, i32, LT, 64, BINARY), A2, "float16, float32; cast the sources"),
        (Compare, (x, y, LT, 64, 1, BINARY), None, "with no dst, it takes .* one repeat"),
        (Select, (x, y, z, 1, BINARY, 0), None, "as a keyword in the form with no selMask"),
        (Compare, (x, y, LT, 64, UNARY), None, "must be a BinaryRepeatParams"),
        (Select, (x, y, z, 1, BINARY), None, "if it is meant as src0, .* the keyword selMode"),
        (partial(Select, selMode=1), (x, y, z, 1, BINARY), None, "silently writes nothing"),
        (partial(Select, selMode=2), (x, y, z, 1, BINARY), None, "holds the address of selMask"),
        (SetCmpMask, (bits[:15],), None, "as src has 15 elements of uint8"),
        (SetCmpMask, (LocalTensor(bits)[8],), None, "src starts 8 bytes .* 16-byte boundary"),
        (SetCmpMask, (LocalTensor(zeros("f32", 50_000))[49_152],), A2, "Buffer of 192 KiB"),
        (Compares, (bits, 1, x, LT, 64), A2, "only as src1; swap the sources, and mirror"),
        (Compares, (bits, x, y, LT, 64), A2, "only an immediate; .* GetValue"),
        (Compares, (bits, zeros("i16"), 0x8000, LT, 64), None, "-32768 to 32767"),
        (Compares, (bits, i32, 1.0, LT, 64), None, "src1 is 1.0; it must be an integer"),
        (Select, (x, bits, y, z, 1, 64), A950, "silently writes nothing; .* pass a config"),
        (Select, (x, bits, y, 0.0, 2, 64), None, "Select's mode 1 take a scalar"),
        (Select, (x, bits[:8], y, z, 2, 65), None, "repeat 1, lane 0, element 8 of selMask"),
        (Select, (x, LocalTensor(bits)[8], y, z, 2, 8), None, "selMask starts 8 bytes"),
        (Select, (large, zeros("u8", 6000), large, 0, 1, 48_000), A2, "the 184 KiB .* of 192 KiB"),
        (Duplicate, (zeros("f16"), 70000, 8), None, "within the range of float16"),
        (Duplicate, (zeros("bool"), 2, 8), None, "scalarValue is 2; .* True, False"),
        (Duplicate, (x, y, 8, 1, 1, 8), A950, "the mask forms take only an immediate"),
        (Duplicate, (x, 1, 8, 1, 0, 8), None, "dstBlockStride is 0"),
        (Duplicate, (x, 1, 8, 1, 1), None, "dstRepeatStride is None"),
        (Duplicate, (x, 1, 65, 1, 1, 8), None, "mask is 65, outside its range of 0 to 64"),
        (Duplicate, (x, 1, [1, 1], 1, 1, 8), None, r"pass \[low, 0\]"),
        (Duplicate, (x, 1, 0, 1, 1, 8), A310P, "the mask is empty"),
        (Or, (*three("i16"), 8, 1, UNARY), None, "must be a BinaryRepeatParams or a 6-tuple"),
        (Or, (*three("i16"), 8, 1, (1, 1, 256, 8, 8, 8)), None, "src1BlkStride is 256"),
        (Not, (i32, i32[:100], 64, 2, UNARY), None, "repeat 1, lane 36, element 100 of src "),
        (Ors, (*three("i16")[:2], 1, LocalTensor(bits[:2]), 1, UNARY), None, "mask is LocalTens"),
    ],
)
def test_messages(instruction, arguments, platform, message):
    name = getattr(instruction, "func", instruction).__name__
    with pytest.raises(AscendCError, match=f"^{name}: .*{message}"):
        instruction(*arguments, platform=platform)


def test_no_message_has_an_unknown_field():
    for cause in (*VectorFault, *Caution):
        for field in re.findall(r"{(\w+)", cause.value):
            assert field in {*vars(Facts), *Facts.__annotations__}, cause


def test_mask_state_that_leaks_on_a2():
    dst = zeros("f32")
    Duplicate(dst, 1, 3, 1, 1, 8, platform=A2)
    Duplicate(dst, 2, ascendc.MASK_PLACEHOLDER, 1, 1, 8, isSetMask=False, platform=A2)
    assert dst[:5].tolist() == [2, 2, 2, 0, 0]
    ascendc.SetMaskCount()
    for misuse in (
        lambda: Compare(bits, x, y, LT, 64, platform=A2),
        lambda: Duplicate(dst, 1, 3, 1, 1, 8, platform=A2),
        lambda: Duplicate(dst, 1, 3, platform=A310B),
    ):
        with pytest.raises(AscendCError, match=r"counter mode.* SetMaskNorm\(\)"):
            misuse()
    Duplicate(dst, 1, 3, platform=A2)
    assert get_mask_state() == (False, 2**64 - 1, 2**64 - 1)


def plain_arguments(name, dtype, masked):
    """Of a sound call on 256 bytes of each vector."""
    a, b, dst = three(dtype)
    leading = {
        "Compare": (zeros("u8"), a, b, CMPMODE.EQ),
        "Compares": (zeros("u8"), a, 1, CMPMODE.EQ),
        "Select": (dst, zeros("u8"), a, b, 0),
        "Duplicate": (dst, 1),
        "Not": (dst, a),
        "Ors": (dst, a, 1),
        "Ands": (dst, a, 1),
    }.get(name, (dst, a, b))
    lanes, operands = 256 // a.itemsize, len(lane_model.STRIDED[name])
    if not masked:
        return (*leading, lanes)
    strides = (1,) * operands + (8,) * operands
    return (*leading, lanes, 1, *(strides if name == "Duplicate" else [strides]))


@pytest.mark.parametrize("name", lane_model.INSTRUCTIONS)
def test_every_dtype_on_every_platform(name):
    for platform, dtype, masked in itertools.product(lane_model.CHIPS, INPUTS, [False, True]):
        arguments = plain_arguments(name, dtype, masked)
        if dtype in lane_model.dtypes(name, platform, masked):
            getattr(ascendc, name)(*arguments, platform=platform)
        else:
            with pytest.raises(AscendCError, match=f"{platform} .*(use|[cC]ast) "):
                getattr(ascendc, name)(*arguments, platform=platform)


def torch_slice(array):
    return pytest.importorskip("torch").from_numpy(array)[1:]


SLICES = {
    "LocalTensor": lambda array: LocalTensor(array)[1],
    "NumPy": lambda array: array[1:],
    "view of a view": lambda array: array[1:].view("u1").view(array.dtype).reshape(1, -1)[0],
    "subclass": lambda array: array.view(np.recarray)[1:],
    "wrapped NumPy": lambda array: LocalTensor(array[1:]),
    "unwrapped": lambda array: np.asarray(LocalTensor(array)[1]),
    "memoryview": lambda array: memoryview(array)[1:],
    "torch": torch_slice,
    "wrapped torch": lambda array: LocalTensor(torch_slice(array)),
    "torch as NumPy": lambda array: torch_slice(array).numpy(),
}


@pytest.mark.parametrize("kind", SLICES)
def test_any_misaligned_slice_is_refused_in_every_operand(kind):
    calls = [(SetCmpMask, (zeros("u8"),)), (ascendc.GetCmpMask, (zeros("u8"),))]
    for name, masked in itertools.product(lane_model.INSTRUCTIONS, [False, True]):
        calls.append((getattr(ascendc, name), plain_arguments(name, "i16", masked)))
    for instruction, sound in calls:
        instruction(*sound, platform=A950)
        for i, array in enumerate(sound):
            if isinstance(array, np.ndarray):
                with pytest.raises(AscendCError, match=f"starts {array.itemsize} bytes into its"):
                    instruction(*sound[:i], SLICES[kind](array), *sound[i + 1 :], platform=A950)
    with pytest.raises(AscendCError, match=r"src0 starts 4 bytes .* 32-byte boundary"):
        Compares(bits, SLICES[kind](x), 1, LT, 64, platform=A2)


class Hostile:
    def fail(self, *arguments, **options):
        raise RuntimeError("no")

    __index__ = __bool__ = __len__ = __array__ = __repr__ = __eq__ = __float__ = fail


def odd_values():
    huge = 10**5000
    yield from (huge, -huge, [huge], [huge, huge], (huge,) * 4, (huge,) * 6, {huge: huge})
    yield from (Fraction(huge), BinaryConfig(huge), UnaryRepeatParams(huge), range(huge))
    yield from (None, "12", b"12", 1.5, 1j, np.nan, ..., object(), int, slice(huge), {1, 2}, [])
    yield from (LocalTensor(zeros("u64", 2)), LocalTensor.__new__(LocalTensor), [[1], [1, 2]])
    yield from (np.zeros((2, 2)), np.zeros(2), np.zeros(()), np.array([huge, None]), np.str_("1"))
    yield from (np.zeros(256, ">i2"), np.ma.zeros(256, "i2"), np.datetime64(1, "s"), iter([1, 2]))
    yield from (np.complex64(1), np.longdouble(1), Hostile(), [Hostile()] * 2, BinaryConfig(None))


def is_clear(function, *arguments, **options):
    """Whether it runs, or raises a short AscendCError that starts with its name."""
    try:
        function(*arguments, **options)
    except AscendCError as error:
        return len(str(error)) < 1000 and re.match(r"[A-Z]\w+(\.\w+|\[\])?: ", str(error))
    return True


@pytest.mark.filterwarnings("ignore:.* CANN's pages allow only")
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", lane_model.INSTRUCTIONS)
def test_any_odd_argument_gets_a_clear_error(name, masked):
    instruction, sound = getattr(ascendc, name), plain_arguments(name, "i16", masked)
    keywords = ["mask", "isSetMask", *["config"] * (name in ("Ors", "Ands", "Compares", "Select"))]
    for position in range(len(sound)):
        for odd in odd_values():
            assert is_clear(instruction, *sound[:position], odd, *sound[position + 1 :])
        with pytest.raises(AscendCError, match=r"int of 16610 bits|is a scalar|both immediates"):
            instruction(*sound[:position], 10**5000, *sound[position + 1 :])
    for keyword, odd in itertools.product(keywords, odd_values()):
        assert is_clear(instruction, *sound, **{keyword: odd})
    for odd in filter(lambda odd: odd is not None, odd_values()):
        with pytest.raises(ValueError, match="unknown platform"):
            instruction(*sound, platform=odd)


@pytest.mark.filterwarnings("ignore:GetCmpMask. dst has fewer")
@pytest.mark.parametrize(
    ("instruction", "sound"),
    [
        (Compare, (x, y, LT, 64, BINARY)),
        (partial(Select, selMode=0), (zeros("f32"), y, z, 1, BINARY)),
        (Select, (zeros("f32"), bits, z, 1, BINARY)),
        (SetCmpMask, (bits,)),
        (ascendc.GetCmpMask, (zeros("u8"),)),
    ],
)
def test_odd_arguments_of_the_cmpmask_forms(instruction, sound):
    SetCmpMask(bits)
    for position in range(len(sound)):
        for odd in odd_values():
            assert is_clear(instruction, *sound[:position], odd, *sound[position + 1 :]), odd


@pytest.mark.parametrize("dtype", ["i16", "f32", "bf16", "bool"])
def test_odd_arguments_of_a_local_tensor_and_the_mask_state(dtype):
    t = LocalTensor(zeros(dtype))
    for odd in odd_values():
        for function in (LocalTensor, t.__getitem__, t.GetValue, t.ReinterpretCast):
            assert is_clear(function, odd)
        for arguments in ((odd, 1), (1, odd)):
            assert is_clear(t.SetValue, *arguments)
            assert is_clear(ascendc.SetVectorMask, *arguments)
        assert is_clear(ascendc.SetVectorMask, odd)
        assert is_clear(ascendc.SetVectorMask, odd, length=odd)

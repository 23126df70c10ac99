"""The `check` command."""

import json

import numpy as np
import pytest

import pyascend
from pyascend._cli.main import main
from reference.device_model import CHIPS


@pytest.fixture
def check(capsys):
    def run(line):
        assert main(["check", *line.split()]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def on_a2(check):
    return lambda line: json.loads(check(f"{line} --platform Ascend910B --json"))[0]


def test_a_row_for_each_chip_and_then_the_notes_and_advice(check):
    shown = check("gt f16:4x2 0.1")
    rows = [line.split("|")[1:-1] for line in shown.splitlines() if line.startswith("| Ascend")]
    assert [row[0].strip() for row in rows] == CHIPS
    assert [row[4].strip() for row in rows] == ["AI Core"] + ["AICPU"] * 5
    assert shown.index("| Ascend310P") < shown.index("Notes for") < shown.index("Advice for")
    assert shown.count("further than 2**-23") == 1


def test_a_refusal_is_no_error(check):
    assert check("lt f16:3 f16:4").count("refused 161002") == 12


def test_json_has_the_verdicts_fields(check):
    listed = json.loads(check("gt f16:4x2 0.1 --json --platform ascend910b3 --platform Ascend950"))
    expected = pyascend.verdict("gt", np.zeros((4, 2), "f2"), 0.1, platform="Ascend910B")
    assert [found["platform"] for found in listed] == ["Ascend910B", "Ascend950"]
    assert listed[0] == expected._asdict() | {
        "compute_dtype": "float64",
        "stages": [{"name": "Cast", "unit": "AICPU"}, {"name": "Greater", "unit": "AICPU"}],
        "notes": list(expected.notes),
    }


@pytest.mark.parametrize(
    ("dtype", "spellings"),
    [
        ("float16", "f16 F16 float16 np.float16 torch.float16 torch.half ACL_FLOAT16 acl_float16"),
        ("bfloat16", "bf16 BFloat16 torch.bfloat16 ACL_BF16"),
        ("float32", "f32 torch.float ACL_FLOAT numpy.single"),
        ("float64", "f64 double ACL_DOUBLE"),
        ("int8", "i8 INT8 ACL_INT8 np.byte"),
        ("uint32", "u32 np.uintc"),
        ("int64", "i64 torch.long np.longlong np.intp"),
    ],
)
def test_dtype_names(on_a2, dtype, spellings):
    for name in spellings.split():
        assert on_a2(f"lt {name} {name}:2x3")["compute_dtype"] == dtype


@pytest.mark.parametrize(
    ("line", "compute"),
    [
        ("gt f16 -inf", "float64"),
        ("gt f16 -1e3", "float16"),
        ("gt f16 f16=0.1", "float16"),
        ("lt -.1 f16", "float64"),
        ("lt i8 -3", "int64"),
        ("bitwise_or i16 0xff", "int32"),
        ("bitwise_and bool true", "bool"),
        ("lt_ i32 i8:3", "int32"),
    ],
)
def test_operands(on_a2, line, compute):
    assert on_a2(line)["compute_dtype"] == compute


@pytest.mark.parametrize(
    ("line", "stages"),
    [
        ("masked_fill_ i64:4x2 bool:2 -1", ["MaskedFill"]),
        ("masked_fill f16:4x2 bool f32", ["Cast", "MaskedFill"]),
        ("where u8:4x2 --out f32 f16 0", ["Cast", "SelectV2", "Cast"]),
        ("cast u8 --out bool", ["Cast"]),
        ("bitwise_not i64", ["Invert"]),
        ("any i32:4x2x3 --axis -1,0 --keepdims --out u8", ["Cast", "ReduceAny", "Cast"]),
        ("all bool:0x2 --axis 1", []),
        ("isnan i32", ["NotEqual"]),
        ("isfinite i32", ["Fill"]),
        ("isclose f16:4x2 f16 --rtol 1e-3 --atol 0 --equal-nan", ["IsClose"]),
        ("nonzero i64:4x2", ["NonZero"]),
        ("masked_index f16:4x2 bool", ["NonZero", "IndexCheck", "Index"]),
        ("masked_assign_ f16 bool:4x2 f16", ["NonZero", "IndexCheck", "IndexPutImpl"]),
        ("masked_select f16:4x2 bool", ["BroadcastTo", "BroadcastTo", "MaskedSelectV3"]),
        ("masked_scatter_ f16:4x2 u8:4x2 f16:8", ["Cast", "MaskedScatter"]),
    ],
)
def test_the_operators_that_use_a_mask(on_a2, line, stages):
    found = on_a2(line)
    assert (found["status"], [stage["name"] for stage in found["stages"]]) == (0, stages)


def test_an_attribute_reaches_the_verdict(on_a2):
    assert "rtol is -1" in on_a2("isclose f16 f16 --rtol -1")["notes"][0]


def test_it_says_when_the_host_waits_and_what_the_hits_decide(check, on_a2):
    shown = check("masked_assign_ i64:1000 bool 0")
    assert "the host waits" in shown
    assert "on the AICPU above 100 hits" in shown
    assert "waits" not in check("masked_fill_ i64:1000 bool 0")
    assert on_a2("argwhere bool")["waits"] is True


def test_it_says_which_status_to_go_by_where_they_differ(check):
    assert "Go by the CANN column" in check("lt f16 1 --platform Ascend310P")
    assert "Go by" not in check("lt f16 1 --platform Ascend910B")


def test_advice_is_optional_where_the_chip_needs_none(check):
    assert "\nOptional advice:\n" in check("lt f16 1 --platform Ascend310P")
    assert "\nAdvice:\n" in check("lt i16 i16 --platform Ascend310P")


def test_a_0d_tensor_and_out(check, on_a2):
    (found,) = json.loads(check("lt i8 i64:0d --platform Ascend950 --json"))
    assert found["compute_dtype"] == "int8"
    assert [stage["name"] for stage in on_a2("lt f32 1 --out i32")["stages"]] == ["Less", "Cast"]
    assert on_a2("lt f32:0x3 1")["stages"] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("less f16 1", "unknown operator 'less'"),
        ("lt f17 1", "unknown dtype 'f17'"),
        ("lt f16 1 --out text", "unknown dtype 'text'"),
        ("lt f16:4y2 1", "bad shape '4y2'"),
        ("lt f16: 1", "bad shape ''"),
        ("lt f16:-1 1", "bad shape '-1'"),
        ("lt f16:99999999999999999999 1", "bad shape"),
        ("lt f16 u8=300", "'300' is no value for a scalar of uint8"),
        ("lt f16 1 --platform Ascend911", "unknown platform 'Ascend911'"),
        ("lt f16 1 --platform Host", "use one of Ascend950"),
        ("lt f16", "required: B"),
        ("lt f16 1 2", "too many operands"),
        ("where bool f16", "required: B"),
        ("cast u8", "needs --out"),
        ("lt f16 1 --axis 0", "--axis is only for any and all"),
        ("eq f16 f16 --rtol 0", "--rtol is only for isclose"),
        ("isclose f16 f16 --atol x", "bad atol 'x'"),
        ("any bool --axis x", "bad axis 'x'"),
        ("count_nonzero bool", "no entry point"),
    ],
)
def test_a_mistake_gets_one_line(capsys, line, cause):
    with pytest.raises(SystemExit) as stop:
        main(["check", *line.split()])
    shown = capsys.readouterr()
    assert (stop.value.code, shown.out, shown.err.count("\n")) == (2, "", 1)
    assert cause in shown.err


def test_the_heading_shows_operands_beyond_the_limits(check):
    assert check("lt f16:" + "x".join("1" * 9) + " 1").startswith("lt(float16 of rank 9, 1)")
    assert check("lt f16 0x" + "f" * 5000).startswith("lt(float16 (1,), an int of 20000 bits)")

"""A row that lacks something, or that would run the wrong loop, stops the build."""

from pathlib import Path

import pytest

from pyascend._rules.attributes import AXIS, KEEPDIMS, RTOL
from pyascend._rules.dtypes import BOOL
from pyascend._rules.loops import LOOPS, Operation
from pyascend._rules.operators import BY_NAME, DtypeRule, ShapeRule
from pyascend._rules.row_checks import first_mistake
from reference.samples import run_python

pytestmark = pytest.mark.native  # this is all Python

CODEGEN = Path(__file__).parents[2] / "src/codegen"


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("masked_select", {"inputs": BY_NAME["isinf"].inputs}, "roles PROMOTED, MASK, or else"),
        ("masked_scatter", {"inputs": BY_NAME["masked_fill"].inputs}, "PROMOTED, MASK, SOURCE"),
        ("masked_scatter", {"shape_rule": ShapeRule.BROADCAST}, "EXPAND takes a source"),
        ("nonzero", {"mask_leads": True}, "mask_leads"),
        ("masked_select", {"splits_result": True}, "splits_result"),
        ("isfinite", {"dtype_rule": DtypeRule.TRUTH}, "the role TRUTH"),
        ("masked_fill", {"kernel_order": (1, 2, 3)}, "must name each of its inputs"),
        ("any", {"attributes": (AXIS,)}, "lacks the attribute keepdims"),
        ("isclose", {"attributes": BY_NAME["isclose"].attributes[1:]}, "lacks the attribute rtol"),
        ("isinf", {"attributes": (RTOL,)}, "its attribute rtol"),
        ("lt", {"opposite": "ge"}, "its opposite"),
        ("isnan", {"same_as": "neq"}, "same_as needs"),
        ("isnan", {"same_as": "eq"}, "same_as needs"),
        ("isnan", {"kernel_order": None}, "same_as needs"),
        ("isinf", {"unlisted_on": ("Ascend310",)}, "Ascend310, which is no chip"),
        ("logical_not", {"name": "signbit"}, "a row of KERNELS"),
        ("logical_not", {"cann_name": "Signbit"}, "the entry point 'Signbit' for Ascend950"),
        ("logical_not", {"cann_name": "LogicalOr"}, "LogicalOr needs a list of dtypes"),
        ("bitwise_not", {"operation": Operation.AND}, "the loops of AND 2 inputs"),
        ("masked_fill", {"kernel_order": None}, "input 0 of the loops of SELECT"),
        ("lt", {"result": None}, "its result"),
        ("count_nonzero", {"result": BOOL}, "its result"),
        ("any", {"shape_rule": ShapeRule.BROADCAST, "attributes": ()}, "a reduction loop"),
        ("isinf", {"shape_rule": ShapeRule.REDUCE, "attributes": (AXIS, KEEPDIMS)}, "a reduction"),
        ("isclose", {"dtype_rule": DtypeRule.COMPARE}, "only for a comparison"),
        ("where", {"has_in_place": True}, "a mask must select"),
        ("masked_fill", {"kernel_order": (1, 0, 2)}, "a mask must select"),
        ("masked_fill", {"has_in_place": False}, "aclnnInplaceMaskedFillScalar is in place"),
        (
            "logical_not",
            BY_NAME["logical_or"]._replace(name="logical_not")._asdict(),
            "aclnnLogicalNot needs a parameter for each input",
        ),
    ],
)
def test_a_mistake_is_named(name, changes, words):
    assert first_mistake(BY_NAME[name]) is None
    assert words in first_mistake(BY_NAME[name]._replace(**changes))


def test_an_operation_needs_its_loops(monkeypatch):
    monkeypatch.delitem(LOOPS, Operation.IS_INF)
    assert "IS_INF lacks a row of LOOPS" in first_mistake(BY_NAME["isinf"])


@pytest.mark.subprocess
@pytest.mark.parametrize(
    ("script", "change", "message"),
    [
        ("loops", "kernel='no_step'", "IS_INF needs the function no_step"),
        ("rule_table", "computes={}", "isinf can compute in F16, but pyascend/_rules/loops.py"),
        ("functions", "out=None", "the row of isinf is wrong: its result is not"),
    ],
)
def test_the_build_stops(tmp_path, script, change, message):
    code = f"""
        import runpy, sys
        sys.path.append("../../pyascend")
        from _rules import loops, operators
        row = loops.Operation.IS_INF
        loops.LOOPS[row] = loops.LOOPS[row]._replace({change})
        operators.OPERATORS = (operators.BY_NAME["isinf"],)
        sys.argv[1:] = [{str(tmp_path / "generated")!r}]
        runpy.run_module({script!r}, run_name="__main__")
    """
    assert message in run_python(code, cwd=CODEGEN, succeeds=False)

"""A report is ranked, leads to the user's own code, and leaves out what it is told to."""

import copy
import pickle
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
audit = checks.audit

pytestmark = pytest.mark.native

A2, P310 = "Ascend910B", "Ascend310P"
LIBRARY = "/venv/lib/python3.11/site-packages/library/model.py"


def half(*shape):
    return torch.ones(shape, dtype=torch.float16)


def run(source, file=LIBRARY):
    exec(compile(source, file, "exec"), {"half": half})


def test_findings_are_ranked_by_elements():
    with audit(A2) as report:
        run("for _ in range(5): half(2) > 0.1\nhalf(3, 1) > 0.7\nhalf(99) > 0.3")
    ranked = [(f.line, f.calls, f.elements) for f in report.findings if f.op == "gt"]
    assert ranked == [(3, 1, 99), (1, 5, 10), (2, 1, 3)]
    assert str(report).index("model.py:3: gt, 1 call, 99 elements") < str(report).index(
        "model.py:1"
    )


def test_a_librarys_line_comes_with_the_users_own():
    with audit(A2) as report:
        run("half(2) > 0.1")
        line, _ = sys._getframe().f_lineno, half(1) > 0.1
    in_library, own = report.findings
    assert (in_library.file, in_library.caller) == (
        LIBRARY,
        (__file__, run.__code__.co_firstlineno + 1),
    )
    assert own.caller == (own.file, own.line) == (__file__, line)
    assert str(report).count("called from") == 1


def test_a_finding_is_still_a_tuple_of_seven():
    with audit(A2) as report:
        run("half(2) > 0.1")
    (finding,) = report.findings
    assert finding._fields == ("kind", "platform", "op", "file", "line", "calls", "message")
    made = checks.Finding(*finding)
    assert (made, len(finding), made.caller, made.origin) == (finding, 7, None, None)
    for twin in (pickle.loads(pickle.dumps(finding)), copy.copy(finding), finding._replace(line=1)):
        assert (twin, twin.elements, twin.caller) == (finding, 2, finding.caller)


@pytest.mark.parametrize(
    ("ignore", "lines"),
    [
        (["*/library/*"], []),
        ("library/model.py", []),
        ("library/", []),
        ("./venv/", []),
        (["lib/", "brary/", "library"], [1, 2]),
        ([Path(LIBRARY)], []),
        (["*/model.py:2", "other.py"], [1]),
        ([Path(__file__).name], []),
        (["odel.py", "*/model.py:12", "*/Library/*"], [1, 2]),
    ],
)
def test_what_is_ignored_is_counted(ignore, lines):
    with audit(A2, ignore=ignore) as report:
        run("half(2) > 0.1\nhalf(2) > 0.3")
    assert [finding.line for finding in report.findings] == lines
    assert (report.calls, report.ignored_calls) == (2, 2 - len(lines))
    assert ("Ignored as asked" in str(report)) == (len(lines) < 2)
    assert str(report).startswith("Nothing was checked") == (not lines)


@pytest.mark.parametrize("pattern", ["lib", "lib/", "./lib/", "../[x]/lib", "{}/lib/"])
def test_a_folder_that_is_here_is_ignored_and_no_namesake(tmp_path, monkeypatch, pattern):
    (here := tmp_path / "lib" / "[x]").joinpath("lib").mkdir(parents=True)
    monkeypatch.chdir(here)
    with audit(A2, ignore=pattern.format(here)) as report:
        for file in (here / "lib" / "a.py", "lib/deeper/b.py", here / "c.py"):
            run("half(2) > 0.1", str(file))
    assert [finding.file for finding in report.findings] == [str(here / "c.py")]


def test_a_derivative_is_ignored_by_its_forward_line():
    with audit(A2, ignore=["model.py:1"]) as report:
        run("y = half(2).requires_grad_().clamp_min(0.1)\ny.sum().backward()")
    assert (report.findings, report.ignored_calls > 0) == ([], True)


@pytest.mark.parametrize(
    ("pattern", "error"), [(12, TypeError), ("", ValueError), (":3", ValueError)]
)
def test_a_bad_pattern_is_refused_at_once(pattern, error):
    with pytest.raises(error, match="pattern"):
        audit(ignore=[pattern])


def test_an_unlisted_operator_is_printed_once_for_a_chip():
    with audit(P310) as report:
        run("\n".join(f"half(2) < {n}" for n in range(20)))
    assert len(report.findings) == 20
    assert str(report).count("do not list Lt") == 1
    assert "20 calls from 20 lines" in str(report)


def test_a_chip_without_bf16_gets_one_refusal():
    layer, x = torch.nn.Linear(2, 2).bfloat16(), torch.ones(2, dtype=torch.bfloat16)
    with audit(A2, P310, "Ascend910") as report:
        line, y = sys._getframe().f_lineno, layer(x)
        (y.float() + (y > 0) + (y == y)).sum().backward()
    found = [(f.kind, f.platform, f.line) for f in report.findings]
    assert found == [("refused", P310, line), ("refused", "Ascend910", line)]
    assert "has no bfloat16" in report.findings[0].message


def test_a_bf16_checkpoint_is_refused_only_if_the_model_keeps_that_dtype(tmp_path):
    torch.save(torch.nn.Linear(2, 2).bfloat16().state_dict(), tmp_path / "weights")
    for dtype in (torch.float16, torch.bfloat16):
        layer, x = torch.nn.Linear(2, 2, dtype=dtype), torch.ones(2, dtype=dtype)
        with audit(P310) as report:
            layer.load_state_dict(torch.load(tmp_path / "weights"))
            layer(x)
        assert len(report.findings) == (dtype == torch.bfloat16)
    assert str(report).startswith("Nothing was checked but the use of bfloat16.")


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    with audit(A2) as report:
        run("half(2) > 0.1", "<script>&.py")
    page = ElementTree.fromstring(report._repr_html_().replace("<br>", "<br/>"))
    kind, place, message = ("".join(cell.itertext()) for cell in page.iter("td"))
    assert (kind, place[:15]) == (f"aicpu on {A2}", "<script>&.py:1:")
    assert message.startswith("a (float16) > 0.1")

"""The docs are true: their code runs, their links lead somewhere, their tables are current."""

import doctest
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    # Text is for diagrams, and tests/capi runs the C page's bash and cmake.
    assert {name for name, _ in found} <= {"pycon", "sh", "text", "bash", "cmake"}
    return [code for name, code in found if name == language]


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def python(*arguments, cwd=None):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=cwd)


def example(name, *arguments):
    return python(ROOT / "docs/examples" / name, *arguments)


@pages_with("pycon")
def test_python_blocks(page):
    code = "\n".join(blocks(page, "pycon"))
    for module in re.findall(r"^>>> (?:from|import) (\w+)", code, re.MULTILINE):
        pytest.importorskip(module)
    if "accelerate(" in code:
        pytest.importorskip("torch", minversion="2.9")
    session = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(session).failed == 0


@pytest.mark.subprocess
@pages_with("sh")
def test_shell_blocks(page, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    for line in "".join(blocks(page, "sh")).splitlines():
        if "pytest" in line:  # running it here would never end
            assert line in (ROOT / ".ci/run").read_text()
            continue
        program, *arguments = shlex.split(line.removeprefix("pip install . && "))
        if "audit" in arguments:
            pytest.importorskip("torch")
        if "run" in arguments:
            pytest.importorskip("torch", minversion="2.9")
        done = python(*arguments, cwd=tmp_path)
        assert (program, done.returncode, done.stderr) == ("python", 0, "")


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        content = (page.parent / target).read_bytes().lower()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in content


def test_the_code_that_the_architecture_page_quotes_is_real():
    _, row, loop = blocks(ROOT / "docs/architecture.md", "text")
    quotes = {"pyascend/_rules/operators.py": row, "pyascend/_rules/loops.py": loop}
    for path, quoted in quotes.items():
        assert " ".join(quoted.split()) in " ".join((ROOT / path).read_text("utf-8").split())


def test_generated_files_are_current():
    for path, text in runpy.run_path(ROOT / ".ci/generate.py")["generated"]().items():
        assert path.read_text("utf-8") == text, "run `python .ci/generate.py`"


@pytest.mark.subprocess
def test_the_aclnn_programs():
    assert example("lt_tensor.py").stdout.split() == ["1.0"] * 5 + ["0.0"] * 3
    assert example("inplace_lt_tensor.py").stdout.split() == ["1.0"] + ["0.0"] * 7
    verdicts = example("check_every_chip.py").stdout.splitlines()
    assert [line.endswith(" ok") for line in verdicts] == [True] * 3 + [False] * 3


def test_the_masks_program(capsys):
    runpy.run_path(ROOT / "docs/examples/masks.py")
    assert capsys.readouterr().out.splitlines() == [
        "scores: 0.9 0.0 0.7 0.0 0.0 0.0 0.0 0.0",
        "kept in each row: 2 0",
        "rows with nothing left: False True",
    ]


@pytest.mark.subprocess
def test_golden_files(tmp_path):
    assert example("ors_golden.py", "write", tmp_path).returncode == 0
    src, output = (np.fromfile(tmp_path / name, "<u2") for name in ("src.bin", "dst_before.bin"))
    for repeat, lane in np.ndindex(4, 100):
        output[repeat * 256 + lane // 16 * 32 + lane % 16] = src[repeat * 128 + lane] | 0x0101
    output.tofile(tmp_path / "output.bin")
    assert "matches" in example("ors_golden.py", "check", tmp_path).stdout
    output[[17, 900]] = 0
    output.tofile(tmp_path / "output.bin")
    wrong = example("ors_golden.py", "check", tmp_path)
    assert wrong.returncode == 1
    assert "2 of 1024 elements differ\n  element 17 (block 1): 0x0000, not 0xffff" in wrong.stderr

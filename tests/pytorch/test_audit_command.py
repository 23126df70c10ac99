"""`pyascend audit` runs a script as `python` does, and then reports on it."""

import doctest
import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pyascend._cli.main import main

pytest.importorskip("torch")
pytestmark = [pytest.mark.native, pytest.mark.subprocess]

DOCS = Path(__file__).parents[2] / "docs"
FAULT = "import torch; torch.ones(2, dtype=torch.float16) > 0.1\n"


def python(*arguments, cwd=None):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=cwd)


def audited(*arguments, cwd=None):
    return python("-m", "pyascend", "audit", *arguments, cwd=cwd)


@pytest.mark.heavy
def test_the_porting_page_shows_the_real_report():
    pytest.importorskip("transformers")
    page = (DOCS / "porting.md").read_text("utf-8")
    command = re.search(r"^python -m pyascend audit (.*)$", page, re.MULTILINE)[1]
    done = audited(*command.split(), cwd=DOCS.parent)
    assert done.returncode == 0, done.stderr
    shown = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    # These numbers change with the version of transformers.
    shown = re.sub(r"(?<=modeling_phimoe.py:)\d+|(?<=Checked )\d+", "...", shown)
    assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), done.stdout


@pytest.mark.heavy
def test_a_script_runs_as_under_python(tmp_path):
    folder = tmp_path / os.fsdecode(b'odd "\xff\n<b>')
    folder.mkdir()
    (folder / "neighbour.py").write_text(FAULT)
    (folder / "script.py").write_bytes(
        b"""# coding: latin-1
import atexit, os, pickle, sys, neighbour
class Own: pass
atexit.register(lambda: print(len(pickle.dumps(Own())), file=sys.stderr))
print(ascii([sys.argv, sys.path[0], __name__, __file__, __spec__, sorted(globals()), '\xe9']))
sys.stdout.flush()
if os.fork() == 0:
    sys.exit()
assert os.wait()[1] == 0
os.chdir("/")
sys.stdout.close()
1 / 0
"""
    )
    argv = f"{folder.name}/script.py", "--", "--json", "-h", ""
    plain = python(*argv, cwd=tmp_path)
    done = audited("--json", "report.json", "--fail-on", "aicpu", *argv, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (plain.returncode, plain.stderr)
    assert "ZeroDivisionError" in done.stderr
    assert done.stdout.startswith(f"{plain.stdout}Child processes were not checked")
    assert done.stdout.count("Checked 1 call ") == 1
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert (finding["file"], finding["line"]) == (str(folder / "neighbour.py"), 1)


@pytest.mark.heavy
@pytest.mark.parametrize("start", [".", "folder"])
def test_a_neighbour_may_have_the_name_of_a_module_that_torch_loads(tmp_path, start):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "profile.py").write_text("print('own')")
    (folder / "script.py").write_text("print('first'); import torch, profile")
    done = audited(folder / "script.py", cwd=tmp_path / start)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("first\nown\nNothing was checked")


@pytest.mark.heavy
@pytest.mark.parametrize("first_closed", [0, 3])
def test_the_report_stays_out_of_files_that_reuse_descriptors(tmp_path, first_closed):
    (tmp_path / "script.py").write_text(
        f"""import atexit, os
os.closerange({first_closed}, 64)
logs = [os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND) for _ in range(32)]
atexit.register(lambda: [os.write(log, b"x") for log in logs])
{FAULT}"""
    )
    done = audited("--json", "report.json", "script.py", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "log").read_text()) == (0, "x" * 32)
    assert ("Checked 1 call " in done.stdout) == (first_closed > 1)
    assert json.loads((tmp_path / "report.json").read_text())["calls"] == 1


@pytest.mark.heavy
def test_a_module_runs_as_under_python(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "__main__.py").write_text(
        "import sys; print(sys.argv, sys.path[0], __name__, __spec__.name, sorted(globals()))\n"
        f"{FAULT}sys.exit(3)"
    )
    argv = "-m", "package", "--json", "--", "-m", "x"
    plain, done = python(*argv, cwd=tmp_path), audited(*argv, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout.startswith(f"{plain.stdout}Checked 1 call ")


@pytest.mark.heavy
def test_a_test_suite_is_audited(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # those are for the outer run
    (tmp_path / "test_model.py").write_text(f"def test_it():\n    {FAULT}")
    options = "--json", "report.json", "--fail-on", "aicpu"
    done = audited(*options, "-m", "pytest", "-q", cwd=tmp_path)
    assert (done.returncode, "1 passed" in done.stdout) == (1, True)
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    place = [str(tmp_path / "test_model.py"), 2]
    assert (finding["caller"], finding["elements"], finding["origin"]) == (place, 2, None)


@pytest.mark.heavy
def test_the_report_waits_for_the_scripts_threads(tmp_path):
    (tmp_path / "script.py").write_text(
        f"""import threading, concurrent.futures
def late():
    threading.main_thread().join()
    {FAULT}
threading.Thread(target=late).start()
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(int)
"""
    )
    done = audited("--fail-on", "aicpu", "script.py", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "")


@pytest.fixture
def in_this_process(tmp_path, monkeypatch):
    """Runs the command on some source, and then gives the process its own script back."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(sys, "argv", sys.argv)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(source, *options):
        (tmp_path / "script.py").write_text(source)
        return main(["audit", *options, str(tmp_path / "script.py")])

    return run


@pytest.mark.parametrize(
    ("ending", "fail_on", "status", "error"),
    [
        ("", "refused", 0, ""),
        ("", "aicpu", 1, ""),
        ("raise SystemExit", "aicpu", 1, ""),
        ("raise SystemExit(3)", "aicpu", 3, ""),
        ("raise SystemExit(256)", "aicpu", 1, ""),
        ("raise SystemExit('no luck')", "refused", 1, "no luck"),
        ("def", "refused", 1, "SyntaxError"),
    ],
)
def test_the_exit_status(in_this_process, capfd, ending, fail_on, status, error):
    assert in_this_process(FAULT + ending, "--fail-on", "unlisted", "--fail-on", fail_on) == status
    printed = capfd.readouterr()
    assert printed.out.startswith("Nothing was checked" if ending == "def" else "Checked ")
    assert error in printed.err


def test_an_ignored_line_does_not_fail(in_this_process):
    assert in_this_process(FAULT, "--fail-on", "aicpu", "--ignore", "script.py:1") == 0
    assert in_this_process(FAULT, "--fail-on", "aicpu", "--ignore", "script.py:2") == 1


@pytest.mark.parametrize(
    "line",
    [
        "import torch_npu",
        "from torch_npu.contrib import transfer_to_npu",
        "torch.ones(1).npu()",
        "torch.npu.set_device(0)",
        "torch.ones(1, device='npu:0')",
        "torch.nn.Linear(1, 1).cuda()",
        "torch.ones(1, device='cuda')",
        "torch.cuda.set_device(0)",
        "from torch import npu",
        "torch.cuda.Event().record()",
        "torch.cuda.Stream()",
        "torch.ones(1).to(0)",
        "assert torch.cuda.is_available(), 'needs a GPU'",
        "raise RuntimeError('no NPU') from ImportError(\"No module named 'torch_npu'\")",
    ],
)
def test_a_script_that_asks_for_a_device_gets_one_line(in_this_process, capfd, line):
    if sys.modules["torch"].cuda.is_available() or importlib.util.find_spec("torch_npu"):
        pytest.skip("this machine has such a device")
    assert in_this_process(f"import torch\n{line}\n") == 1
    (printed,) = capfd.readouterr().err.splitlines()
    assert re.search("script.py:2 asks for .* run it on the CPU", printed)


def test_the_report_is_printed_if_the_json_cannot_be_written(in_this_process, capfd, tmp_path):
    (folder := tmp_path / "output").mkdir()
    with pytest.raises(SystemExit, match="2"):
        in_this_process(f"import shutil; shutil.rmtree({str(folder)!r})", f"--json={folder}/a.json")
    printed = capfd.readouterr()
    assert "Checked 0 calls" in printed.out
    assert "cannot write the JSON report" in printed.err


def test_a_reader_that_has_gone_changes_no_status(in_this_process, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with monkeypatch.context() as patch:
        patch.setattr(os, "dup", lambda descriptor: writer)
        assert in_this_process("raise SystemExit(3)") == 3


def test_an_interrupt_still_gives_the_report(in_this_process, capfd):
    with pytest.raises(KeyboardInterrupt):
        in_this_process(f"{FAULT}raise KeyboardInterrupt")
    assert "aicpu on Ascend910B" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--platform", "Host"], "Host is no chip"),
        (["--platform", "A100"], "unknown platform"),
        (["--fail-on", "slow"], "invalid choice"),
        (["--json", "/no/such/folder/report.json"], "No such file"),
        (["--json", "."], "Is a directory"),
        (["--json", "/no/such/folder/train.py"], "is a script"),
        (["--ignore", ":12"], "names no file"),
        (["-m", "no_such_module"], "no module named 'no_such_module'"),
        (["no_such_script.py"], "no_such_script.py"),
    ],
)
def test_a_mistake_gets_one_line_before_the_script_runs(in_this_process, capfd, options, cause):
    with pytest.raises(SystemExit, match="2"):
        in_this_process("print('ran')", *options)
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err


def test_without_torch_one_line_says_how_to_get_it():
    hide = "import sys; sys.modules['torch'] = None; "
    command = f"from pyascend._cli.main import main; main(['audit', {__file__!r}])"
    done = python("-c", hide + command)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    for text in (done.stderr, python("-c", hide + "import pyascend.torch").stderr):
        assert "pip install 'pyascend[torch]'" in text.splitlines()[-1]


def test_a_torch_that_cannot_be_imported_gets_one_line_too(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('libtorch.so:\\nnot found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = audited(__file__)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert re.search(r"libtorch.so: not found.*pyascend\[torch\]", done.stderr)

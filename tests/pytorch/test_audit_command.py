"""`pyascend audit` runs a program as `python` does, and reports on all of its processes.

Each Python that imports torch takes seconds, so each such run proves several things.
"""

import doctest
import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from pyascend._cli import audit, audited
from pyascend._cli.main import main

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
pytestmark = [pytest.mark.native, pytest.mark.subprocess]

DOCS = Path(__file__).parents[2] / "docs"
COMMAND = "-m", "pyascend", "audit"
FAULT = "import torch; torch.ones(2, dtype=torch.float16) > 0.1\n"
# Looking for cycles takes a quarter of the time of a Python that imports torch and exits.
QUICK = "import atexit, gc; gc.disable(); atexit.register(gc.freeze)"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # those are for the outer run


@pytest.fixture
def without_collections(tmp_path, monkeypatch):
    write("quick/sitecustomize.py", QUICK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "quick"), prepend=os.pathsep)


def heavy(test):
    return pytest.mark.heavy(pytest.mark.usefixtures("without_collections")(test))


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def run(*arguments, **options):
    """Returns the finished command, with its JSON."""
    done = python(*COMMAND, "--json", "report.json", *arguments, **options)
    done.report = json.loads(Path("report.json").read_text())
    done.calls = {(Path(f["file"]).name, f["line"]): f["calls"] for f in done.report["findings"]}
    return done


def write(name, source):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(source))


# ---- The program runs as under python ----


@pytest.mark.heavy
def test_a_script_runs_as_under_python(tmp_path, monkeypatch):
    folder = tmp_path / os.fsdecode(b'odd "\xff\n<b>')
    write(folder / "neighbour.py", FAULT)
    write(folder / "profile.py", "print('own')")  # torch's compiler imports Python's
    write("site/sitecustomize.py", f"{QUICK}; print('their sitecustomize', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    write(
        folder / "script.py",
        f"""\
        import atexit, os, sys, threading
        print(ascii([sys.argv, sys.path, __name__, __file__, sys.flags, "torch" in sys.modules]))
        import neighbour, profile
        @atexit.register
        def at_exit():
            {FAULT}
        def late():
            threading.main_thread().join()
            {FAULT}
        threading.Thread(target=late).start()
        sys.stdout.flush()
        os.closerange(3, 64)
        logs = [os.open("log", os.O_WRONLY | os.O_CREAT) for _ in range(32)]
        os.chdir("/")
        sys.stdout.close()
        1 / 0
        """,
    )
    argv = f"{folder.name}/script.py", "--", "--json", "-h", ""
    plain = python("-b", *argv)
    done = python("-b", *COMMAND, "--json", "report.json", "--fail-on", "aicpu", *argv)
    assert (done.returncode, done.stderr) == (plain.returncode, plain.stderr)
    assert "ZeroDivisionError" in done.stderr
    assert done.stdout.partition("\n")[2].startswith(f"{plain.stdout}Checked 3 calls ")
    assert Path("log").read_text() == ""
    files = {f["file"] for f in json.loads(Path("report.json").read_text())["findings"]}
    assert files == {str(folder / "neighbour.py"), str(folder / "script.py")}


def test_a_module_runs_as_under_python():
    write("package/__main__.py", "import sys; print(sys.argv, sys.path, __spec__.name); exit(4)")
    argv = "-m", "package", "--json", "--", "-m", "x"
    plain, done = python(*argv), run("--fail-on", "aicpu", *argv)
    assert (done.returncode, done.report["exit_status"], done.stderr) == (4, 4, "")
    assert done.stdout.startswith(f"{plain.stdout}Nothing was checked")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_reaches_the_program_and_no_earlier_json_survives(number):
    # A shell starts its background jobs, and so perhaps these tests, with SIGINT ignored.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    write("script.py", f"{listen}; import time; print(flush=True); time.sleep(60)")
    write("report.json", "stale")
    command = [sys.executable, *COMMAND, "--json", "report.json", "script.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as supervisor:
        supervisor.stdout.readline()
        supervisor.send_signal(number)
        printed = supervisor.stdout.read()  # which returns only once the program has ended
    if number == signal.SIGKILL:
        assert not Path("report.json").exists()
    else:
        status = json.loads(Path("report.json").read_text())["exit_status"]
        assert (status, supervisor.returncode) == (128 + number,) * 2
        assert b"Checked 0 calls" in printed


# ---- Child processes, and abrupt ends ----


@heavy
def test_every_python_child_is_merged_however_it_ends():
    write("child.py", f"{QUICK}; import os; os.environ.clear(); {FAULT}os.kill(os.getpid(), 9)")
    write("lib/tool.py", FAULT + "torch.ones(1, dtype=torch.complex64) == 1")
    write(
        "script.py",
        """\
        import os, subprocess, sys, torch
        def fall(*ignored):
            torch.ones(2, dtype=torch.float16) > 0.1
        def load(batch):
            return torch.ones(2, dtype=torch.float16) > 0.1
        if __name__ == "__main__":
            import lib.tool
            torch.multiprocessing.spawn(fall)
            if os.fork() == 0:
                fall()
                os._exit(0)
            os.wait()
            list(torch.utils.data.DataLoader([0], collate_fn=load, num_workers=1))
            subprocess.run(["uname"])
            subprocess.run([sys.executable, "-I", "child.py"])
            fall()
            bool(torch.ones(1))
            os.execv(sys.executable, [sys.executable, "-c", ""])
        """,
    )
    options = "--platform", "Ascend910B", "--fail-on", "aicpu", "--ignore", "lib/", "--capture"
    done = run(*options, "script.py")
    assert done.calls == {("script.py", 3): 3, ("child.py", 1): 1, ("script.py", 17): 1}
    assert (done.returncode, done.report["exit_status"], done.report["unchecked"]) == (1, 0, [])


@heavy
def test_a_child_that_cannot_be_followed_is_named_and_a_late_one_is_awaited():
    write(
        "script.py",
        """\
        import os, subprocess, sys
        bare = {name: value for name, value in os.environ.items() if "PYASCEND" not in name}
        subprocess.run([sys.executable, "-c", "import torch"], env=bare)
        subprocess.run([sys.executable, "-c", "import json"], env=bare)
        late = "import os, time\\nwhile os.getppid() == %d: time.sleep(0.01)\\nopen('late', 'w')"
        subprocess.Popen([sys.executable, "-c", late % os.getpid()], stdout=subprocess.DEVNULL)
        """,
    )
    done = run("--fail-on", "aicpu", "script.py")
    nothing, unfollowed = done.report["unchecked"]
    assert (done.returncode, nothing[:19]) == (3, "Nothing was checked")
    assert re.search("could not follow process.*import torch", unfollowed)
    assert Path("late").exists()


def test_a_child_that_outlasts_the_audit_is_named():
    write("script.py", "import os, sys\nif os.fork() == 0: sys.stdin.read()")
    source = "from pyascend._cli import main, supervisor as s; s._GRACE_SECONDS = 0; main.main()"
    command = [sys.executable, "-c", source, "audit", "--json", "report.json", "script.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as supervisor:
        supervisor.wait()
    assert "audit ended before process" in Path("report.json").read_text()


@heavy
def test_torchrun_is_audited():
    write("train.py", FAULT)
    launch = "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"
    address = "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"
    done = run("--fail-on", "aicpu", "-m", *launch, *address, "train.py")
    assert (done.returncode, done.report["exit_status"]) == (1, 0), done.stderr
    assert (done.calls, done.report["unchecked"]) == ({("train.py", 1): 2}, [])


@heavy
def test_a_test_suite_is_audited_in_its_workers(monkeypatch):
    pytest.importorskip("xdist")
    write("test_model.py", f"def test_it():\n    {FAULT}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    done = run("--fail-on", "aicpu", "-m", "pytest", "-p", "xdist.plugin", "-q", "-n", "1")
    assert (done.returncode, "1 passed" in done.stdout, done.report["unchecked"]) == (1, True, [])
    (finding,) = done.report["findings"]
    place = [os.path.abspath("test_model.py"), 2]
    assert (finding["caller"], finding["elements"], finding["origin"]) == (place, 2, None)


@heavy
def test_the_porting_page_shows_the_real_report():
    pytest.importorskip("transformers")
    page = (DOCS / "porting.md").read_text("utf-8")
    command = re.search(r"^python -m pyascend audit (.*)$", page, re.MULTILINE)[1]
    done = python(*COMMAND, *command.split(), cwd=DOCS.parent)
    assert done.returncode == 0, done.stderr
    shown = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    # These numbers change with the version of transformers.
    shown = re.sub(r"(?<=\.py:)\d+|(?<=Checked )\d+", "...", shown)
    assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), done.stdout


# ---- The exit status ----


@pytest.mark.parametrize(
    ("line", "statuses"),
    [
        ("x.to(torch.uint8).masked_fill(x > 0, 0)", [1, 1, 1, 1, 1]),
        ("x > 0.1", [0, 0, 1, 1, 1]),
        ("x[x > 0]", [0, 0, 0, 1, 1]),
        ("x > 0", [0, 0, 0, 0, 0]),
        ("x > 0.1, x.float() == 1j", [3, 3, 1, 1, 1]),
        ("x + 1", [3, 3, 3, 3, 3]),
    ],
)
def test_fail_on_covers_worse_kinds_and_then_what_is_unchecked(line, statuses):
    with checks.audit("Ascend910B") as report:
        eval(line, {"torch": torch, "x": torch.ones(2, dtype=torch.float16)})
    kinds = ["refused", "differs", "aicpu", "waits", "unlisted"]
    assert [audit._judge(report, [kind, "refused"]) for kind in kinds] == statuses
    assert audit._judge(report, []) == 0


def test_the_report_is_printed_if_the_json_cannot_be_written():
    Path("output").mkdir()
    write("script.py", "import os; os.rmdir('output')")
    done = python(*COMMAND, "--json=output/a.json", "script.py")
    assert (done.returncode, "Checked 0 calls" in done.stdout) == (2, True)
    assert "cannot write the JSON report" in done.stderr


def test_a_reader_that_has_gone_changes_no_status():
    write("script.py", "exit(4)")
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([sys.executable, *COMMAND, "script.py"], stdout=writer).returncode == 4
    os.close(writer)


# ---- Mistakes ----

has_no_device = pytest.mark.skipif(
    torch.cuda.is_available() or importlib.util.find_spec("torch_npu") is not None,
    reason="this machine has a device",
)


@has_no_device
@heavy
def test_a_script_that_asks_for_a_device_gets_one_line():
    write("script.py", "import torch_npu")
    done = run("script.py")
    assert done.returncode == 1
    assert re.fullmatch(".*script.py:1 asks for .* run it on the CPU.*\n", done.stderr)


@has_no_device
@pytest.mark.parametrize(
    "line",
    [
        "torch.ones(1).npu()",
        "torch.npu.set_device(0)",
        "torch.ones(1, device='npu:0')",
        "torch.autocast('npu')",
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
def test_each_way_to_ask_for_one_is_known(line):
    write("script.py", line)
    with pytest.raises(Exception, match=r".") as raised:
        exec(compile(line, os.path.abspath("script.py"), "exec"), {"torch": torch})
    assert audited._is_missing_device(raised.value)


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
def test_a_mistake_gets_one_line_before_the_script_runs(capfd, options, cause):
    write("script.py", "print('ran')")
    with pytest.raises(SystemExit, match="2"):
        main(["audit", *options, "script.py"])
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err


@pytest.mark.parametrize("line", ["--fail-on slow --json train script.py", "--json train"])
def test_a_command_line_that_cannot_be_parsed_removes_no_file(line):
    write("train", "print('ran')")
    with pytest.raises(SystemExit, match="2"):
        main(["audit", *line.split()])
    assert Path("train").exists()


def test_without_torch_one_line_says_how_to_get_it():
    hide = "import sys; sys.modules['torch'] = None; "
    command = f"from pyascend._cli.main import main; main(['audit', {__file__!r}])"
    done = python("-c", hide + command)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    for text in (done.stderr, python("-c", hide + "import pyascend.torch").stderr):
        assert "pip install 'pyascend[torch]'" in text.splitlines()[-1]

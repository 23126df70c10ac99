"""What the command line does before any command runs."""

import os
import subprocess
import sys

import pytest

import pyascend
from pyascend._cli.main import COMMANDS, main


def exit_status(*argv):
    with pytest.raises(SystemExit) as stop:
        main(argv)
    return stop.value.code


def test_no_command_prints_the_configuration_and_the_tables(capsys):
    assert main([]) == 0
    shown = capsys.readouterr().out
    assert shown.startswith(f"pyascend {pyascend.__version__}\nCPU:")
    assert "Compute dtype of a tensor with the scalar 0.1" in shown


def test_version(capsys):
    assert exit_status("--version") == 0
    assert capsys.readouterr().out == f"pyascend {pyascend.__version__}\n"


def test_help_lists_every_command(capsys):
    assert exit_status("--help") == 0
    shown = capsys.readouterr().out
    assert "--version" in shown
    for command in COMMANDS:
        assert f"\n    {command} " in shown
        assert exit_status(command, "--help") == 0
        assert capsys.readouterr().out.startswith(f"usage: pyascend {command} ")


def test_an_unknown_command_gets_one_line(capsys):
    assert exit_status("chekc") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "chekc" in line


def run_python(*arguments, stdout=subprocess.PIPE, **variables):
    command, environment = [sys.executable, *arguments], os.environ | variables
    done = subprocess.run(
        command, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True
    )
    return done.returncode, done.stderr.splitlines()


@pytest.mark.subprocess
def test_a_bad_setting_gets_one_line_from_our_command_alone(tmp_path):
    script = tmp_path / "bin" / "pyascend"  # as pip writes it
    script.parent.mkdir()
    script.write_text("from pyascend._cli.main import main\nmain()")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "__init__.py").write_text("import pyascend")
    variables = {"PYASCEND_NUM_THREADS": "t\nwo", "PYTHONPATH": str(tmp_path)}
    message = "PYASCEND_NUM_THREADS must be a positive integer, not 't?wo'"
    for ours in (["-m", "pyascend", "toolkit"], ["-Bmpyascend"], [script]):
        assert run_python(*ours, **variables) == (2, [f"pyascend: error: {message}"])
    status, lines = run_python("-m", "theirs", "pyascend", **variables)
    assert (status, lines[-1]) == (1, f"ValueError: {message}")


@pytest.mark.subprocess
@pytest.mark.parametrize(
    "argv", [[], ["--help"], ["conform", pyascend.get_toolkit_path() / "lib64"]]
)
def test_a_closed_pipe_gets_one_line(argv):
    reader, writer = os.pipe()
    os.close(reader)
    variables = {"PYASCEND_PLATFORM": "Ascend950", "PYTHONUNBUFFERED": ""}
    found = run_python("-m", "pyascend", *argv, stdout=writer, **variables)
    os.close(writer)
    assert found == (141, ["pyascend: error: [Errno 32] Broken pipe"])

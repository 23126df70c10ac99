"""What the command line does before any command runs."""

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

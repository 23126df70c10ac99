"""Gives the generators the rule tables, without importing the package that is being built."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "pyascend"))

from _rules import constants, dtypes, faults, operators, platforms, promotion, resolution

__all__ = ["constants", "dtypes", "faults", "operators", "platforms", "promotion", "resolution"]

NOTICE = "Generated from pyascend/_rules by src/codegen: do not edit."

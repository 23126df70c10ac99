"""Golden files for a kernel that calls Ors, and an exact check of what the device wrote.

python ors_golden.py write FOLDER   makes src.bin, dst_before.bin and golden.bin
python ors_golden.py check FOLDER   compares output.bin with golden.bin
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from pyascend.ascendc import Ors, UnaryRepeatParams

DTYPE = np.dtype("<i2")
SHOWN = 5


def write(folder: Path) -> None:
    src = np.random.default_rng(0).integers(-(2**15), 2**15, 512).astype(DTYPE)
    dst = np.full(1024, -1, DTYPE)  # lanes that are not enabled must still hold this afterwards
    folder.mkdir(parents=True, exist_ok=True)
    src.tofile(folder / "src.bin")
    dst.tofile(folder / "dst_before.bin")
    Ors(dst, src, 0x0101, 100, 4, UnaryRepeatParams(2, 1, 16, 8), platform="Ascend950")
    dst.tofile(folder / "golden.bin")


def differences(folder: Path) -> str | None:
    wanted, found = ((folder / name).read_bytes() for name in ("golden.bin", "output.bin"))
    if len(found) != len(wanted):
        return f"output.bin has {len(found)} bytes, but golden.bin has {len(wanted)}"
    golden, output = np.frombuffer(wanted, "<u2"), np.frombuffer(found, "<u2")
    wrong = np.flatnonzero(golden != output)
    lines = [
        f"  element {i} (block {i // 16}): {output[i]:#06x}, not {golden[i]:#06x}"
        for i in wrong[:SHOWN]
    ]
    return "\n".join([f"{wrong.size} of {golden.size} elements differ", *lines]) if lines else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    try:
        if options.action == "write":
            write(options.folder)
        elif report := differences(options.folder):
            sys.exit(report)
        else:
            print("output.bin matches golden.bin")
    except OSError as error:
        sys.exit(str(error))

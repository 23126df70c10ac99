"""Prints modelled cycles for the NEON kernels: `python .ci/neon_cycles.py OBJECT_FOLDER [CPU]`.

It finds each kernel's inner loop in the disassembly, and has llvm-mca model that loop. The model
assumes that every operand is in the L1 cache, and nothing here is measured on a real core.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator

LANES = 32  # elements in one turn of a comparison's loop
ITEMSIZES = {"boolean": 1, "i8": 1, "u8": 1, "i16": 2, "u16": 2, "i32": 4, "u32": 4, "i64": 8}
ITEMSIZES |= {"u64": 8, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}
MOVER_ITEMSIZES = (1, 2, 4, 8)  # Cython numbers a fused function's specialisations in this order
BRANCH = re.compile(r"(?:b|b\.\w+|bl|cbn?z|tbn?z|ret)\b(?:.*\b([0-9a-f]+) <)?")

Loop = list[str]


def output_of(*command: str, text: str | None = None) -> str:
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def inner_loops(kernels: str, symbol: str) -> Iterator[Loop]:
    """The function's loops that have no other branch in them, without their own."""
    listing = output_of(
        "aarch64-linux-gnu-objdump", "--no-show-raw-insn", f"--disassemble={symbol}", kernels
    )
    block: dict[int, str] = {}
    for address, instruction in re.findall(r"^ +([0-9a-f]+):\t(.*?)(?:\s*//.*)?$", listing, re.M):
        if not (branch := BRANCH.match(instruction)):
            block[int(address, 16)] = instruction
            continue
        if branch[1] and (start := int(branch[1], 16)) in block:
            yield [line for at, line in block.items() if at >= start]
        block = {}


def vector_bytes(loop: Loop, direction: str) -> int:
    """How many the loop loads ("ld") or stores ("st") in whole vectors, the stack aside."""
    accesses = [line for line in loop if line.startswith(direction) and "[sp" not in line]
    return 16 * sum(len(re.findall(r"\bq\d+", line)) for line in accesses)


def cycles(loop: Loop, cpu: str) -> float:
    report = output_of("llvm-mca", "-mtriple=aarch64", f"-mcpu={cpu}", text="\n".join(loop))
    figures = dict(re.findall(r"^(Iterations|Total Cycles): +(\d+)", report, re.M))
    return int(figures["Total Cycles"]) / int(figures["Iterations"])


def find_loop(
    folder: str, module: str, name: str, loaded: int, stored: int, fused: str = ""
) -> Loop:
    symbol = f"{fused}__pyx_f_7kernels_{len(module)}{module}_{name}"
    for loop in inner_loops(f"{folder}/c/{module}/{module}.c.o", symbol):
        if (vector_bytes(loop, "ld"), vector_bytes(loop, "st")) == (loaded, stored):
            return loop
    sys.exit(f"{symbol} has no NEON loop")


def main(folder: str, cpu: str = "tsv110") -> None:
    print(f"Cycles for each element, as llvm-mca models them for {cpu}; not measured")
    for dtype, itemsize in ITEMSIZES.items():
        loop = find_loop(folder, "vector_loops", f"less_{dtype}", 2 * LANES * itemsize, LANES)
        print(f"  Less       {dtype:8} {cycles(loop, cpu) / LANES:5.2f}")
    for index, itemsize in enumerate(MOVER_ITEMSIZES):
        side = 16 // itemsize
        fused = f"__pyx_fuse_{index}"
        loop = find_loop(folder, "kernels", "move_transpose", 16 * side, 16 * side, fused)
        print(f"  transpose  {itemsize}-byte   {cycles(loop, cpu) / side**2:5.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Writes the loops of pyascend/_rules/loops.py, and the code that registers them.

Each file of loops in src/kernels includes one .pxi from here, and has the functions that it calls.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tables import NOTICE, dtypes, loops

Kind = loops.LoopKind
KERNELS = Path(__file__).parents[1] / "kernels"
SWEEPS = {1: "one_input", 2: "two_inputs", 3: "three_inputs"}


class Loop(NamedTuple):
    operation: loops.Operation
    compute: dtypes.DType
    kind: loops.LoopKind

    @property
    def row(self) -> loops.Loops:
        return loops.LOOPS[self.operation]

    @property
    def name(self) -> str:
        """Compute dtypes that are read alike share a function."""
        name = f"{self.operation.name.lower()}_{type_name(self.row.computes[self.compute])}"
        return f"{name}_wide" if self.kind is Kind.WIDE else name

    @property
    def operands(self) -> list[dtypes.DType]:
        listed = (loops.COMPUTE if self.kind is Kind.WIDE else self.row.out, *self.row.inputs)
        return [self.compute if dtype is loops.COMPUTE else dtype for dtype in listed]

    @property
    def kernel(self) -> str:
        return f"{self.row.kernel}[{type_name(self.row.computes[self.compute])}]"

    @property
    def body(self) -> str:
        sizes = "".join(str(dtype.itemsize) for dtype in reversed(self.operands))
        return f"make_body(codes.{self.operation.name}, <Step>{self.kernel}, 0x{sizes})"

    @property
    def signature(self) -> str:
        operands = [*self.operands, dtypes.NO_DTYPE, dtypes.NO_DTYPE][:4]
        members = [self.operation.name, f"{self.kind.name}_LOOP"]
        members += [dtype.name for dtype in (self.compute, *operands)]
        return ", ".join(f"codes.{member}" for member in members)


def type_name(dtype: dtypes.DType) -> str:
    return "boolean" if dtype is dtypes.BOOL else dtype.name.lower()


def loops_of(*kinds: loops.LoopKind) -> list[Loop]:
    return [
        Loop(operation, compute, kind)
        for operation, row in loops.LOOPS.items()
        for kind in (*row.kinds, Kind.WIDE)
        for compute in (row.wide if kind is Kind.WIDE else row.computes)
        if kind in kinds
    ]


def statement(loop: Loop) -> str:
    if loop.kind is Kind.REDUCTION:
        return f"{loop.row.kernel}(data, args, codes.{loop.operation.name})"
    if loop.kind is Kind.FILL:
        return f"{loop.kernel}(data, args, NULL)"
    return f"{SWEEPS[len(loop.row.inputs)]}(data, args, {loop.body})"


def own_functions(listed: list[Loop]) -> Iterator[str]:
    for name, loop in {loop.name: loop for loop in listed}.items():
        yield f"cdef void {name}(char** data, const LoopArgs* args) noexcept nogil:"
        yield f"    {statement(loop)}"
    yield "cdef void add_listed_loops(Kernels* table) noexcept nogil:"
    yield from (f"    add(table, Signature({loop.signature}), {loop.name})" for loop in listed)


def shared_functions(listed: list[Loop]) -> Iterator[str]:
    """One one-pass loop serves all operations on a dtype, and `operate` chooses among them."""
    yield "cdef inline void operate(const whole_vector* x, const void* y, bint swapped, char* out,"
    yield "        const LoopArgs* args, int operation, element* _) noexcept nogil:"
    for loop in listed:
        swapped = "False" if loop.row.commutes else "swapped"
        yield f"    if element is {type_name(loop.compute)}:"
        yield f"        if operation == codes.{loop.operation.name}:"
        yield f"            combine_with(x, y, {swapped}, out, {loop.body}, args)"
        yield "            return"
    yield "    fail_loudly()"
    yield "cdef void add_listed_loops(Kernels* table) noexcept nogil:"
    for loop in listed:
        yield f"    add(table, Signature({loop.signature}), <{type_name(loop.compute)}*>NULL)"


def mistakes() -> Iterator[str]:
    source = "".join(path.read_text("utf-8") for path in KERNELS.glob("*.p[xy][ix]"))
    for operation, row in loops.LOOPS.items():
        if row.wide and (row.kernel != "compare_step" or not set(row.wide) <= set(dtypes.FLOATS)):
            yield f"{operation.name} has a wide loop, which only a comparison of floats can have"
        if not re.search(rf"^cdef inline void {row.kernel}\(", source, re.MULTILINE):
            yield f"{operation.name} needs the function {row.kernel}, which src/kernels lacks"
        if Kind.ONE_PASS in row.kinds and row.inputs != (loops.COMPUTE, loops.COMPUTE):
            yield f"{operation.name} has a one-pass loop, but not two inputs of the compute dtype"
        if row.kinds[0] in (Kind.ELEMENT, Kind.ONE_PASS):
            yield f"the first loop of {operation.name} must be one that can take any call"


def write_files(folder: Path) -> None:
    if found := list(mistakes()):
        sys.exit("pyascend/_rules/loops.py: " + "; ".join(found))
    files = {
        "vector": own_functions(loops_of(Kind.VECTOR, Kind.ELEMENT, Kind.WIDE)),
        "one_pass": shared_functions(loops_of(Kind.ONE_PASS)),
        "reduction": own_functions(loops_of(Kind.REDUCTION)),
        "fill": own_functions(loops_of(Kind.FILL)),
    }
    for name, lines in files.items():
        text = "\n".join([f"# {NOTICE}", "cimport codes", *lines, ""])
        (folder / f"listed_{name}_loops.pxi").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_files(Path(sys.argv[1]).parent)

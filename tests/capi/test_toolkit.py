"""The toolkit's folder: its headers, its libraries, and the ways to build against them."""

import re
import sys
from pathlib import Path

import pytest
from c_programs import CXX, PROGRAMS, STRICT, TOOLKIT, C, build, need, run

import pyascend
from pyascend._cli.main import main
from pyascend._rules import constants
from reference import model
from reference.samples import run_python

DOCS = Path(__file__).parents[2] / "docs"
HEADERS = sorted((TOOLKIT / "include").rglob("*.h"))
EXAMPLES = {
    "lt_tensor": "1 1 1 1 1 0 0 0\n",
    "inplace_lt_tensor": "1 0 0 0 0 0 0 0\n",
    "masks": "0.9 0 0.7 0 0 0 0 0\n0 1\n",
    "filters": "shape 3: 0.9 0.7 0.8\nshape 3 2: 0 0 0 2 1 3\nshape 2 3: 0 0 1 0 2 3\n"
    "1 0.2 2 0.1 0.4 0.3 0.5 3\n",
}


def declared_functions(*patterns):
    headers = [path for pattern in patterns for path in (TOOLKIT / "include").glob(pattern)]
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^\w[\w ]* \**(acl\w+)\(", text, re.MULTILINE))


def test_the_command_prints_the_path(capsys):
    assert main(["toolkit"]) == 0
    assert Path(capsys.readouterr().out.removesuffix("\n")) == pyascend.get_toolkit_path()
    assert TOOLKIT.is_absolute()


def test_each_operator_has_a_header_of_four_functions():
    for op in model.OPERATORS:
        for kind in ("tensor", "scalar"):
            name = f"{op}_{kind}".title().replace("_", "")
            forms = (f"aclnn{name}", f"aclnnInplace{name}")
            expected = {form + phase for form in forms for phase in ("", "GetWorkspaceSize")}
            assert declared_functions(f"aclnnop/aclnn_{op}_{kind}.h") == expected
            assert declared_functions(f"aclnnop/level2/aclnn_{op}_{kind}.h") == expected


@pytest.mark.subprocess
@pytest.mark.parametrize(("compiler", "suffix"), [(C, "c"), (CXX, "cpp")], ids=["C99", "C++11"])
def test_each_header_compiles_alone_and_twice(compiler, suffix, tmp_path):
    need(compiler[0])
    sources = [tmp_path / f"{i}.{suffix}" for i in range(len(HEADERS))]
    for header, source in zip(HEADERS, sources, strict=True):
        source.write_text(
            f'#include "{header.relative_to(TOOLKIT / "include")}"\n' * 2 + "int x;\n"
        )
    run(*compiler, *STRICT, "-fsyntax-only", f"-I{TOOLKIT / 'include'}", *sources)


@pytest.mark.subprocess
@pytest.mark.parametrize("folders", [["include"], ["include/aclnn", "include"]], ids=" ".join)
def test_the_constants_are_constant_expressions_with_pythons_values(folders, tmp_path):
    members = [member for enum in (*constants.ENUMS, constants.aclnnStatus) for member in enum]
    # C99 has no static_assert, but it refuses an array of negative size.
    checks = (f"typedef char {m.name}_ok[{m.name} == {m.value} ? 1 : -1];\n" for m in members)
    source = tmp_path / "constants.c"
    includes = '#include "acl/acl.h"\n#include "opdev/op_errno.h"\n'
    source.write_text(includes + "".join(checks))
    run(*C, *STRICT, "-fsyntax-only", *(f"-I{TOOLKIT / folder}" for folder in folders), source)


@pytest.mark.subprocess
@pytest.mark.parametrize(
    ("library", "headers"),
    [
        ("ascendcl", "acl/*.h"),
        ("acl_rt", "acl/*.h"),
        ("nnopbase", "aclnn/*.h"),
        ("opapi", "aclnnop/*.h"),
        ("opapi_math", "aclnnop/*.h"),
    ],
)
def test_a_library_defines_what_its_headers_declare_and_needs_no_python(library, headers):
    listing = run("nm", "--dynamic", "--format=posix", TOOLKIT / "lib64" / f"lib{library}.so")
    symbols = dict(line.split()[:2] for line in listing.splitlines())
    defined = {name for name, kind in symbols.items() if kind == "T"}
    assert {name for name in defined if not name.startswith("pyascend_")} == declared_functions(
        headers
    )
    assert not [name for name in symbols if name.startswith(("Py", "_Py"))]


@pytest.mark.subprocess
@pytest.mark.parametrize(
    "libraries",
    [
        "-Wl,--as-needed -lascendcl -lnnopbase -lopapi_math",
        "-lacl_rt -lnnopbase -lopapi_math",
        "-Wl,--no-as-needed -lopapi -lopapi_math -lnnopbase -lascendcl -lacl_op_compiler",
    ],
)
def test_link_lines(libraries, tmp_path):
    program = build(PROGRAMS / "misuse.c", tmp_path, libraries=libraries.split())
    run(program, "freed_memory")  # which takes all three libraries, and the state that they share


@pytest.mark.subprocess
def test_the_runtime_has_one_state_under_both_its_names():
    run_python(f"""
        import ctypes
        old = ctypes.CDLL("{TOOLKIT}/lib64/libascendcl.so")
        new = ctypes.CDLL("{TOOLKIT}/lib64/libacl_rt.so")
        assert (old.aclInit(None), new.aclInit(None)) == (0, 100002)
    """)


@pytest.mark.subprocess
def test_an_rpath_comes_before_other_libraries_of_the_same_names(tmp_path):
    program = build(PROGRAMS / "misuse.c", tmp_path, "-Wl,--disable-new-dtags")
    for name in ("ascendcl", "nnopbase", "opapi"):
        (tmp_path / f"lib{name}.so").write_text("loading this would fail")
    run(program, "freed_memory", LD_LIBRARY_PATH=str(tmp_path))


@pytest.mark.subprocess
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples(name, tmp_path):
    assert run(build(DOCS / "examples" / f"{name}.cpp", tmp_path)) == EXAMPLES[name]


@pytest.mark.subprocess
def test_the_tests_of_floats_have_canns_headers_and_types(tmp_path):
    program = build(PROGRAMS / "floats.cpp", tmp_path, f"-I{DOCS / 'examples'}")
    assert run(program).splitlines() == ["1 1 0 0", "0 0 1 0", "0 1 1 0", "0 1 1 1"]


def run_block_with(words, folder, page="c.md"):
    """Runs the page's block of commands that has these words, as from the checkout."""
    page = (DOCS / page).read_text("utf-8")
    (block,) = [b for b in re.findall(r"^```bash\n(.*?)^```$", page, re.S | re.M) if words in b]
    (folder / "docs").symlink_to(DOCS)
    python = f'python() {{ (cd "{Path.cwd()}" && "{sys.executable}" "$@"); }}\n'
    return run("bash", "-ec", python + block, cwd=folder)


@pytest.mark.native
@pytest.mark.subprocess
@pytest.mark.parametrize("page", ["c.md", "../README.md"])
def test_the_documented_compile_line(tmp_path, page):
    need("g++")
    assert run_block_with("g++", tmp_path, page) == EXAMPLES["lt_tensor"]


@pytest.mark.native
@pytest.mark.subprocess
def test_the_documented_cmake_project(tmp_path):
    need("cmake", "make", "c++")
    project = (DOCS / "examples" / "CMakeLists.txt").read_text()
    assert f"```cmake\n{project}```" in (DOCS / "c.md").read_text("utf-8")
    assert run_block_with("cmake", tmp_path).endswith(EXAMPLES["inplace_lt_tensor"])

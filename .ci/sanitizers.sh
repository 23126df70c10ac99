# Sourced after common.sh by the scripts that test under sanitizers, such as address,undefined.

# build_sanitized SANITIZERS: unpacks such a build in $work/sanitized, and installs nothing.
build_sanitized() {
    # Optimising instrumented code any further would only lengthen the build.
    python -m pip wheel -q --no-deps -w "$work" . --config-settings install.strip=false \
        --config-settings "cmake.define.CMAKE_C_FLAGS_RELEASE=-O1 -DNDEBUG" \
        --config-settings "cmake.define.PYASCEND_SANITIZE=$1"
    python -m zipfile -e "$work"/pyascend-*.whl "$work/sanitized"
}

# test_sanitized SANITIZERS [PYTEST_OPTION]...: tests that build, with the active environment's
# test libraries.
test_sanitized() (
    export PYTHONPATH=$work/sanitized
    export PYASCEND_TEST_SANITIZE=$1  # tests/capi builds its programs with the same
    options=allocator_may_return_null=1  # some tests ask for exabytes
    if [[ $1 == thread ]]; then
        runtime=$(cc -print-file-name=libtsan.so)
        tests=(tests/core/test_threads.py tests/acl tests/capi)
        export TSAN_OPTIONS=$options:halt_on_error=1
    else
        # The runtime must find libstdc++ at start-up, or torch's exceptions abort it.
        runtime="$(cc -print-file-name=libasan.so) $(cc -print-file-name=libstdc++.so.6)"
        # The other tests spend their time in Python, which is several times slower here.
        tests=(tests/{acl,aclnn,ascendc,capi,core,filters,kernels,masks}
            tests/api/test_errors.py tests/interop/test_dlpack.py tests/rules/test_scalars.py
            tests/pytorch/test_{accelerate,short_cuts,torch,writes}.py)
        # Python keeps memory at exit, so its leaks have a test of their own. C programs are checked.
        export ASAN_OPTIONS=$options:detect_leaks=0 PYTHONMALLOC=malloc
    fi

    python=$(python -c "import sys; print(sys.executable)")
    sanitized() { LD_PRELOAD=$runtime "$python" "$@"; }
    sanitized -c "from pyascend._bindings import call; print(call)" | grep "$work/sanitized"
    PYASCEND_TEST_EXAMPLES=50 sanitized -m pytest -q --capture=sys --cases 500 "${@:2}" \
        -m "not native and not subprocess" "${tests[@]}"
    # These are subprocesses too, but not of Python.
    sanitized -m pytest -q "${@:2}" -m "not native" tests/capi/test_c_programs.py
)

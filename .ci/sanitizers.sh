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
# test libraries. The options are for the engine's tests, which take longest.
test_sanitized() (
    export PYTHONPATH=$work/sanitized
    export PYASCEND_TEST_SANITIZE=$1  # tests/capi builds its programs with the same
    export PYASCEND_TEST_EXAMPLES=50
    options=allocator_may_return_null=1  # some tests ask for exabytes
    if [[ $1 == thread ]]; then
        runtime=$(cc -print-file-name=libtsan.so)
        engine_tests=(tests/core/test_threads.py)
        interface_tests=(tests/{acl,capi})
        export TSAN_OPTIONS=$options:halt_on_error=1
    else
        # The runtime must find libstdc++ at start-up, or torch's exceptions abort it.
        runtime="$(cc -print-file-name=libasan.so) $(cc -print-file-name=libstdc++.so.6)"
        # The other tests spend their time in Python, which is several times slower here.
        engine_tests=(tests/{ascendc,core,filters,kernels,masks})
        interface_tests=(tests/{acl,aclnn,capi} tests/api/test_errors.py
            tests/interop/test_dlpack.py tests/rules/test_scalars.py
            tests/pytorch/test_{accelerate,short_cuts,torch,writes}.py)
        # Python keeps memory at exit, so its leaks have a test of their own. C programs are checked.
        export ASAN_OPTIONS=$options:detect_leaks=0
    fi

    python=$(python -c "import sys; print(sys.executable)")
    sanitized() { LD_PRELOAD=$runtime "$python" "$@"; }
    run_tests() { sanitized -m pytest -q --capture=sys --cases 300 "$@"; }
    in_process="not native and not subprocess"
    sanitized -c "from pyascend._bindings import call; print(call)" | grep "$work/sanitized"

    # Under PYTHONMALLOC=malloc the sanitizer sees small Python objects too. That doubles a test's
    # time, and the engine touches none. Its Hypothesis tests only repeat its seeded ones.
    run_tests -m "$in_process and not hypothesis" "${@:2}" "${engine_tests[@]}" &
    engine=$!
    PYTHONMALLOC=malloc run_tests -m "$in_process" "${interface_tests[@]}"
    run_tests -m "not native" tests/capi/test_c_programs.py  # its subprocesses are not Python
    wait $engine
)

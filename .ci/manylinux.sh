# Sourced after common.sh by the scripts that build wheels. Many Ascend hosts have glibc 2.28, so a
# wheel is built with this system's GCC, but against conda-forge's copy of that glibc.

# fetch_sysroot ARCH: sets $sysroot, and $sysroot_flags for a compiler.
fetch_sysroot() {
    local -A packages=([x86_64]=sysroot_linux-64=2.28=h4ee821c_9
        [aarch64]=sysroot_linux-aarch64=2.28=h585391f_9)
    command -v micromamba >/dev/null || { echo "$0 needs micromamba on the PATH" >&2 && exit 1; }
    micromamba create -q -y --root-prefix "$work/mamba" -p "$work/glibc" \
        --override-channels -c conda-forge "${packages[$1]}"
    sysroot=$work/glibc/$1-conda-linux-gnu/sysroot
    # With --sysroot alone, Debian's GCC would still find its own glibc first.
    sysroot_flags="--sysroot=$sysroot -isystem $sysroot/usr/include -B$sysroot/usr/lib64"
    sysroot_flags+=" -L$sysroot/usr/lib64 -L$sysroot/lib64"
}

# audit_wheel BUILT: tags it for the oldest glibc that it runs on, and sets $wheel to the result.
# It needs auditwheel, patchelf and twine in the folder $tools.
audit_wheel() {
    local folder
    folder=$(mktemp -d -p "$work")
    PATH=$tools:$PATH auditwheel repair -w "$folder" "$1"
    wheel=$(echo "$folder"/*.whl)
    [[ $wheel =~ manylinux_2_([0-9]+)_ ]]
    ((BASH_REMATCH[1] <= 28))
    "$tools/twine" check --strict "$wheel"
    stat -c '%n has %s bytes' "$wheel"
    (($(stat -c %s "$wheel") < 3000000))
}

# run_on_old_glibc TOOLKIT COMPILER [EMULATOR]: builds the C tests against the sysroot, and has its
# loader run them. Python cannot be run so, as this system's needs a newer glibc.
run_on_old_glibc() {
    local toolkit=$1 compiler=$2 name case
    local loader=("${@:3}" "$sysroot/lib64/ld-2.28.so" --library-path "$sysroot/lib64")
    for name in runtime misuse threads; do
        # shellcheck disable=SC2086
        "$compiler" -std=c99 -O1 -pthread $sysroot_flags "tests/capi/programs/$name.c" \
            -I"$toolkit/include" -L"$toolkit/lib64" -lascendcl -lnnopbase -lopapi \
            -Wl,-rpath,"$toolkit/lib64" -o "$work/$name"
        for case in $(grep -oP '\bCASE\(\K\w+' "tests/capi/programs/$name.c"); do
            "${loader[@]}" "$work/$name" "$case"
        done
        echo "$name.c passed on glibc 2.28"
    done
}

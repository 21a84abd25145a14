#!/usr/bin/env bash
# Builds one self-contained quarterstep.exe on Linux, and prints its path. Arguments are passed to cargo.
set -euo pipefail
cd "$(dirname "$0")/.."

target=x86_64-pc-windows-gnu
mingw=x86_64-w64-mingw32
out=$(realpath -m "${CARGO_TARGET_DIR:-target}")
extra=$out/$target/link
scripts/setup.sh windows >&2
mkdir -p "$extra"

if [ -n "${RUST_SRC:-}" ]; then
    # For a Rust that cannot fetch this target: build its standard library from the source in RUST_SRC.
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind __CARGO_TESTS_ONLY_SRC_ROOT=$RUST_SRC
    for object in rsbegin rsend; do
        rustc --target $target --emit obj -o "$extra/$object.o" "$RUST_SRC/rtstartup/$object.rs"
    done
elif [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
    rustup target add $target >&2
fi

# Unicorn asks for pthread by name, and the linker prefers its DLL unless it meets the static library first.
cp "$($mingw-gcc -print-file-name=libpthread.a)" "$extra"
# Keystone's build names neither the C++ library nor all the system libraries that it needs.
libraries=-Wl,-Bstatic,--start-group$(printf ',-l%s' stdc++ gcc_eh gcc mingwex pthread msvcrt kernel32 ole32 uuid shell32)
cargo rustc --locked --release --target $target --bin quarterstep "$@" -- \
    -L "native=$extra" -C "link-arg=$libraries,--end-group"

exe=$out/$target/release/quarterstep.exe
if $mingw-objdump -p "$exe" | grep -i 'DLL Name: lib' >&2; then
    echo "build-windows.sh: the exe needs a DLL that Windows does not have" >&2
    exit 1
fi
echo "$exe"

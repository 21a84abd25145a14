#!/usr/bin/env bash
# Installs what is missing on Debian and Ubuntu, or lists it on other systems, and then runs the demo or the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
    cat >&2 <<'END'
usage: scripts/setup.sh demo [ARGUMENT...]   build quarterstep and run `quarterstep demo ARGUMENT...`
       scripts/setup.sh test [ARGUMENT...]   also get the cross compilers and Wine, and run `cargo test ARGUMENT...`
       scripts/setup.sh windows              only get what scripts/build-windows.sh needs
END
    exit 2
}

packages=()
missing=()

# need WHAT DEBIAN_PACKAGES TEST...: notes WHAT as missing unless the command TEST succeeds.
need() {
    local what=$1 names
    read -ra names <<<"$2"
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        missing+=("$what")
        packages+=("${names[@]}")
    fi
}

any_exists() {
    local path
    for path; do [ -e "$path" ] && return; done
    return 1
}

# bindgen needs the library, and the headers that come with it.
has_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] || command -v xcrun || {
        any_exists /usr/lib/llvm*/lib/libclang*.so* /usr/lib{,64}/libclang.so* &&
            any_exists /usr/lib{,/llvm*/lib,64}/clang/*/include/stddef.h
    }
}

has_python_headers() {
    python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
}

need_to_build() {
    need "a C++ compiler" build-essential command -v c++
    need make build-essential command -v make
    need CMake cmake command -v cmake
    need pkg-config pkg-config command -v pkg-config
    need libclang libclang-dev has_libclang
    need "Python 3 with its headers" python3-dev has_python_headers
}

need_to_test() {
    need "MinGW's gcc for i686" gcc-mingw-w64-i686 command -v i686-w64-mingw32-gcc
    need "MinGW's g++ for i686" g++-mingw-w64-i686 command -v i686-w64-mingw32-g++
    need clang clang command -v clang
    need lld lld command -v lld-link
    need Wine "wine wine64" command -v wine
    need "Wine's 32-bit libraries (QUARTERSTEP_WINE_PE32 names their i386-windows folder)" wine32:i386 \
        test -d "${QUARTERSTEP_WINE_PE32:-/usr/lib/i386-linux-gnu/wine/i386-windows}"
    need script bsdutils command -v script
    need npm npm command -v npm
    need pip python3-pip python3 -m pip --version
    # Ubuntu's package has another name.
    local chromium=chromium
    if grep -qs ubuntu /etc/os-release; then chromium="chromium-browser"; fi
    need Chromium "$chromium" eval 'command -v chromium || command -v chromium-browser'
}

need_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || true
    if [ -z "$found" ] || ! printf '%s\n' "$wanted" "$found" | sort -CV; then
        echo "quarterstep needs Rust $wanted or newer (found: ${found:-none}). Install it with rustup: https://rustup.rs" >&2
        exit 1
    fi
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_missing() {
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Missing:" >&2
    printf '  %s\n' "${missing[@]}" >&2
    if ! command -v apt-get >/dev/null; then
        echo "Install these with your system's package manager, and run this again." >&2
        exit 1
    fi
    if [[ ${packages[*]} == *:i386* ]]; then as_root dpkg --add-architecture i386; fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
}

case ${1:-} in
    demo) ;;
    test) need_to_test ;;
    windows) need "MinGW's g++ for x86-64" g++-mingw-w64-x86-64 command -v x86_64-w64-mingw32-g++ ;;
    *) usage ;;
esac
need_rust
need_to_build
install_missing

# Both use the debug build, so that Keystone and Unicorn, which take minutes, are compiled once.
case $1 in
    demo) exec cargo run --locked -- demo "${@:2}" ;;
    test) exec cargo test --locked --no-fail-fast "${@:2}" ;;
esac

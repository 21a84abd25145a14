#!/usr/bin/env bash
# The checks that are too slow for every change, because each compiles Keystone and Unicorn again.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
    cat >&2 <<'END'
usage: scripts/check-release.sh CHECK...
  crate     `cargo install` from the output of `cargo package`, and run the demo outside the checkout
  git       the same from this repository's last commit, by its URL
  windows   build quarterstep.exe, compare what it writes under Wine with what the Linux build does, and try its guide
END
    exit 2
}
[ $# -gt 0 ] || usage

repository=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# install_and_demo NAME SOURCE...: the installs share a target folder, so that only the first is slow.
install_and_demo() (
    cd "$scratch"
    cargo install --locked --root "$1" --target-dir "$target" "${@:2}"
    "$1/bin/quarterstep" demo --out "$1-demo"
)

check_crate() {
    cargo package --locked --no-verify --target-dir "$scratch/packed"
    mkdir "$scratch/source"
    tar -xzf "$scratch"/packed/package/quarterstep-*.crate -C "$scratch/source" --strip-components 1
    install_and_demo crate --path source
}

check_git() {
    install_and_demo git --git "file://$repository" --rev "$(git rev-parse HEAD)" quarterstep
}

# write_everything FOLDER COMMAND...
write_everything() (
    mkdir "$scratch/$1"
    cd "$scratch/$1"
    "${@:2}" demo --out demo
    "${@:2}" package demo/stock.exe -o mod --no-verify
    mkdir game
    cp demo/stock.exe game
    "${@:2}" install game --no-verify
    cmp game/stock.exe demo/patched.exe
    "${@:2}" uninstall game
    cmp game/stock.exe demo/stock.exe
)

check_windows() {
    local exe
    exe=$(scripts/build-windows.sh)
    mkdir "$scratch/bin"
    cp "$exe" "$scratch/bin"
    # Rust's standard library takes random bytes from a DLL that Windows has and Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -x c -o "$scratch/bin/bcryptprimitives.dll" - <<'END'
char SystemFunction036(void *, unsigned);
int ProcessPrng(void *bytes, unsigned long long size) { return SystemFunction036(bytes, size) != 0; }
END
    export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml='
    write_everything windows wine "$scratch/bin/quarterstep.exe"
    wineserver --wait
    write_everything linux cargo run --quiet --locked --manifest-path "$repository/Cargo.toml" --target-dir "$repository/target" --
    QUARTERSTEP_WINDOWS_EXE=$scratch/bin/quarterstep.exe \
        cargo test --locked --target-dir "$repository/target" --test package guide_on_windows -- --ignored
    diff --recursive --exclude '*.html' "$scratch/linux" "$scratch/windows"
}

for check; do
    case $check in
        crate) check_crate ;;
        git) check_git ;;
        windows) check_windows ;;
        *) usage ;;
    esac
    echo "check-release.sh: $check passed"
done

#!/bin/sh
# Builds the arena: build.sh VARIANT OUT.exe. Also writes OUT.map.
set -eu
export LC_ALL=C

usage() {
    echo "usage: build.sh gcc-speed|gcc-size|clang-speed|clang-size OUT.exe" >&2
    exit 2
}
[ $# -eq 2 ] || usage

# gcc's builds do their arithmetic on the x87, and clang's with SSE2.
mingw=i686-w64-mingw32
gcc="$mingw-g++ -march=i686"
clang="clang++ --target=i686-w64-windows-gnu -march=pentium4 -fno-addrsig"
case $1 in
    gcc-speed) cxx="$gcc -O2" ;;
    gcc-size) cxx="$gcc -Os" ;;
    clang-speed) cxx="$clang -O2" ;;
    clang-size) cxx="$clang -Oz" ;;
    *) usage ;;
esac

src=$(cd "$(dirname "$0")" && pwd)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

(
    cd "$tmp"
    $cxx -c -I"$src" -std=c++17 -ffreestanding -fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables \
        -fno-stack-protector -fno-ident -Wall -Werror "$src"/*/*.cpp
    $mingw-gcc -nostdlib -Wl,-e,_start,--dynamicbase,--no-insert-timestamp -o linked.exe ./*.o -lkernel32
    # Functions and globals without parameter lists, and methods as Class.method.
    $mingw-nm -n -g -C linked.exe | sed -n 's/^\([0-9a-f]*\) [TDBR] \([A-Za-z][A-Za-z0-9:]*\)\((.*\)\{0,1\}$/\1 \2/p' |
        awk '!seen[$2]++ { gsub("::", "."); print toupper($1), $2 }' >linked.map
    $mingw-strip linked.exe
)
mv "$tmp/linked.exe" "$2"
mv "$tmp/linked.map" "${2%.exe}.map"

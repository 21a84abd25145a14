#!/bin/sh
# Builds the stand-in: build.sh VARIANT OUT.exe [/path/to/more.c...]. Also writes OUT.map.
# With -contrary after the variant, each fact that the sources leave in doubt goes the other way.
set -eu
export LC_ALL=C

usage() {
    echo "usage: build.sh {gcc,clang}-{speed,size}[-contrary] OUT.exe [/path/to/more.c...]" >&2
    exit 2
}
[ $# -ge 2 ] || usage
variant=${1%-contrary} out=$2
if [ "$variant" = "$1" ]; then contrary=0; else contrary=1; fi
shift 2

mingw=i686-w64-mingw32
gcc="$mingw-gcc -mpreferred-stack-boundary=2 -mno-accumulate-outgoing-args -malign-data=abi -Wa,-no-pad-sections
     -falign-functions=1 -falign-jumps=1 -falign-loops=1 -falign-labels=1 -fno-tree-loop-distribute-patterns
     -mtune=k8 -freorder-blocks-algorithm=simple -fno-tree-ch -fno-thread-jumps"
clang="clang --target=i686-w64-windows-gnu -fno-addrsig -fno-unroll-loops -falign-loops=1 -mtune=generic"
case $variant in
    gcc-speed) cc="$gcc -O2" ;;
    gcc-size) cc="$gcc -Os" ;;
    clang-speed) cc="$clang -O2" ;;
    clang-size) cc="$clang -Oz" ;;
    *) usage ;;
esac

src=$(cd "$(dirname "$0")" && pwd)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# Prints the script lines that put each section named .at$0xADDRESS, from $1 up to $2, at its address.
# Anything that outgrows its gap makes ld refuse to move the location counter backwards.
pin() {
    while read -r address; do
        if [ $((address)) -ge $(($1)) ] && [ $((address)) -lt $(($2)) ]; then
            echo "    . = $address - $3; *(.at\$$address)"
        fi
    done <addresses
}

(
    cd "$tmp"
    $cc -c -I"$src" -DCONTRARY=$contrary -std=gnu11 -march=i586 -ffreestanding -fwrapv -fno-strict-aliasing -fno-common -fno-ident \
        -fomit-frame-pointer -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables -fno-stack-protector \
        -mno-stack-arg-probe -Wall -Werror "$src"/*/*.c "$@"
    $mingw-gcc -c -I"$src" -DCONTRARY=$contrary -Wa,-no-pad-sections "$src"/*/*.S

    $mingw-objdump -h ./*.o | sed -n 's/.* \.at\$\(0x[0-9A-F]*\) .*/\1/p' |
        awk '{ print length, $0 }' | sort | cut -d' ' -f2 >addresses
    if uniq -d addresses | grep . >&2; then
        echo "build.sh: two things claim that address" >&2
        exit 1
    fi

    # The field has room of its own, so that it leaves the rest to the effects that are linked in.
    cat >layout.ld <<END
SECTIONS {
  .header 0x400000 : { *(.header) }
  .text 0x401000 : SUBALIGN(1) {
$(pin 0x401000 0x410000 0x401000)
    . = 0x410000 - 0x401000; EXCLUDE_FILE(*field_*.o) *(.text .text.* .text\$*)
$(pin 0x410000 0x430000 0x401000)
    . = 0x430000 - 0x401000; *field_*.o(.text .text.* .text\$* .rdata .rdata\$*)
$(pin 0x430000 0xB69000 0x401000)
    . = 0x768000;
  } =0xCCCCCCCC
  .rdata 0xB69000 : { *(.imports) *(.rdata .rdata\$*) . = 0x4000; }
  .data 0xB6D000 : SUBALIGN(1) {
$(pin 0xB6D000 0x1880000 0xB6D000)
    . = 0x1880000 - 0xB6D000; *(.data .data\$*)
    . = 0x188C000 - 0xB6D000;
  }
  .bss 0x188C000 (NOLOAD) : { *(.bss .bss\$* COMMON) }
  .globals 0x1A70000 (NOLOAD) : SUBALIGN(1) {
$(pin 0x1A70000 0x2799000 0x1A70000)
    . = 0x2799000 - 0x1A70000;
  }
}
END
    # host/image.S holds the real PE header, so ld's own goes below it and is cut off.
    $mingw-ld -T layout.ld --image-base 0x3F0000 --disable-reloc-section --disable-auto-import -e _start \
        -o linked.exe ./*.o
    $mingw-objcopy -O binary -j .header -j .text -j .rdata -j .data linked.exe flat.exe
    if [ $contrary = 1 ]; then
        # The page of the .bind section: push 0x55ADB7, the real entry point, and ret.
        { printf '\150\267\255\125\000\303'; head -c 4090 /dev/zero; } >>flat.exe
    fi
    $mingw-nm -n linked.exe | sed -n 's/^\([0-9a-f]*\) [TtDdBbRr] _\([a-z]\)/\1 \2/p' |
        awk '{ print toupper($1), $2 }' >flat.map
)
mv "$tmp/flat.exe" "$out"
mv "$tmp/flat.map" "${out%.exe}.map"

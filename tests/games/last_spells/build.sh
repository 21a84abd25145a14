#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c

for spell in flare:124 oil_shot:136 meltdown:148 sticky_web:153 holy:175 card:182; do
    init=$((0x$(sed -n "s/ ${spell%:*}_init\$//p" "${2%.exe}.map")))
    bytes=$(printf '\\0%03o' $((init & 255)) $((init >> 8 & 255)) $((init >> 16 & 255)) $((init >> 24)))
    printf %b "$bytes" | dd of="$2" bs=1 seek=$((0xC81774 - 0x400000 + 4 * (${spell#*:} - 1))) conv=notrunc status=none
done

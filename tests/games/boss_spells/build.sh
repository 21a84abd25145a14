#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c

for spell in thundara:102 aura:111 reflect_beam:135 sand_storm:155 fated_circle:162 suicide:180; do
    init=$((0x$(sed -n "s/ ${spell%:*}_init\$//p" "${2%.exe}.map")))
    bytes=$(printf '\\0%03o' $((init & 255)) $((init >> 8 & 255)) $((init >> 16 & 255)) $((init >> 24)))
    printf %b "$bytes" | dd of="$2" bs=1 seek=$((0xC81774 - 0x400000 + 4 * (${spell#*:} - 1))) conv=notrunc status=none
done

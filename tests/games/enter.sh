#!/bin/sh
# Enters spells that were linked into the stand-in in its table: enter.sh OUT.exe NAME:ID...
# Each one's entry point is NAME_init in OUT.map.
set -eu
exe=$1
shift

for spell; do
    init=$((0x$(sed -n "s/ ${spell%:*}_init\$//p" "${exe%.exe}.map")))
    bytes=$(printf '\\0%03o' $((init & 255)) $((init >> 8 & 255)) $((init >> 16 & 255)) $((init >> 24)))
    printf %b "$bytes" | dd of="$exe" bs=1 seek=$((0xC81774 - 0x400000 + 4 * (${spell#*:} - 1))) conv=notrunc status=none
done

#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c

for spell in ray_bomb:10 storm_breath:11 blizzara:103 thundaga:105 haste:125 tornado:146 regen:147 ultima:149 chain_gun:190 tornado_stage:246 cloud:247 shy:248; do
    init=$((0x$(sed -n "s/ ${spell%:*}_init\$//p" "${2%.exe}.map")))
    bytes=$(printf '\\0%03o' $((init & 255)) $((init >> 8 & 255)) $((init >> 16 & 255)) $((init >> 24)))
    printf %b "$bytes" | dd of="$2" bs=1 seek=$((0xC81774 - 0x400000 + 4 * (${spell#*:} - 1))) conv=notrunc status=none
done

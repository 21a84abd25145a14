#!/bin/sh
# Builds the stand-in with these summons linked in and entered in its table: build.sh VARIANT OUT.exe [/path/to/more.c...]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$@" "$here"/*.c

for summon in storm_bird:116 fire_lord:201 garden:206 swarm_900:276 swarm_2000:277 swarm_8000:279 swarm_17000:280; do
    init=$((0x$(sed -n "s/ ${summon%:*}_init\$//p" "${2%.exe}.map")))
    bytes=$(printf '\\0%03o' $((init & 255)) $((init >> 8 & 255)) $((init >> 16 & 255)) $((init >> 24)))
    printf %b "$bytes" | dd of="$2" bs=1 seek=$((0xC81774 - 0x400000 + 4 * (${summon#*:} - 1))) conv=notrunc status=none
done

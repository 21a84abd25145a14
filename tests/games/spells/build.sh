#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" ray_bomb:10 storm_breath:11 blizzara:103 thundaga:105 haste:125 tornado:146 regen:147 ultima:149 chain_gun:190 tornado_stage:246 cloud:247 shy:248

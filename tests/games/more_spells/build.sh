#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" blade_shot:12 draw_magic:15 blizzaga:104 discharge:126 beam_laser:134 ultra_waves:154 acid:170 degenerator:174

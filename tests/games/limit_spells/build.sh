#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" aqua_breath:72 the_end:85 phoenix:140 doomtrain:191 cactuar:199 diablos:325

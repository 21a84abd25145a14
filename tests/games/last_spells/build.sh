#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" flare:124 oil_shot:136 meltdown:148 sticky_web:153 holy:175 card:182

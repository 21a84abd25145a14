#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" bio:22 psycho_blast:23 cura:25 laser_eye:30 drink_magic:37 magma_breath:48

#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" thundara:102 aura:111 reflect_beam:135 sand_storm:155 fated_circle:162 suicide:180

#!/bin/sh
# Builds the stand-in with these spells linked in and entered in its table: build.sh VARIANT OUT.exe
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$1" "$2" "$here"/*.c
sh "$here/../enter.sh" "$2" double:4 dark_mist:13 quake:38 junk:44 demi:107 break:117

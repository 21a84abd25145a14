#!/bin/sh
# Builds the stand-in with these summons linked in and entered in its table: build.sh VARIANT OUT.exe [/path/to/more.c...]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
sh "$here/../ff8/build.sh" "$@" "$here"/*.c
sh "$here/../enter.sh" "$2" storm_bird:116 fire_lord:201 garden:206 swarm_900:276 swarm_2000:277 swarm_8000:279 swarm_17000:280

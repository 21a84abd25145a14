#!/bin/sh
# Rebuilds the stand-in that `quarterstep demo` embeds, so that the demo needs no cross compiler.
set -eu
assets=$(cd "$(dirname "$0")" && pwd)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
"$assets/../tests/games/ff8/build.sh" gcc-speed "$tmp/stand-in.exe"
gzip -9n "$tmp/stand-in.exe"
mv "$tmp/stand-in.exe.gz" "$assets"

#!/usr/bin/env bash
# Rebuilds the stand-in that `quarterstep demo` embeds, so that the demo needs no cross compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tests/games/ff8/build.sh gcc-speed "$folder/stand-in.exe"
gzip -9n "$folder/stand-in.exe"
mv "$folder/stand-in.exe.gz" src/cli

#!/usr/bin/env bash
# Rebuilds the stand-in that `quarterstep demo` embeds, so that the demo needs no cross compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
# The archive keeps its file's name, which is the hash of the sources. A test compares that with theirs.
hash=$(find tests/games/ff8 -type f ! -name '*.md' | LC_ALL=C sort | xargs cat | sha256sum | cut -d' ' -f1)
tests/games/ff8/build.sh gcc-speed "$folder/$hash.exe"
touch -d @1 "$folder/$hash.exe"
gzip -9 "$folder/$hash.exe"
mv "$folder/$hash.exe.gz" src/cli/stand-in.exe.gz

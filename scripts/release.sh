#!/usr/bin/env bash
# Makes what a release offers: the zip for players on Windows, and the source that the GPL asks to go with it.
set -euo pipefail
if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: scripts/release.sh FOLDER [QUARTERSTEP.exe]   the exe is built unless it is given" >&2
    exit 2
fi
out=$(realpath -m "$1")
exe=${2:+$(realpath "$2")}
cd "$(dirname "$0")/.."

if ! git diff --quiet HEAD; then
    echo "release.sh: commit your changes first, or the source would not be that of the exe" >&2
    exit 1
fi
name=quarterstep-$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
exe=${exe:-$(scripts/build-windows.sh)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$out" "$scratch/zip/licences"

git archive --prefix "$name/" HEAD | tar -x -C "$scratch"
config=$(cd "$scratch/$name" && cargo vendor --locked --respect-source-config)
mkdir -p "$scratch/$name/.cargo"
echo "$config" >>"$scratch/$name/.cargo/config.toml"
tar -czf "$out/$name-source.tar.gz" -C "$scratch" "$name"

cp "$exe" "$scratch/zip/quarterstep.exe"
sed 's/$/\r/' docs/players.txt >"$scratch/zip/README.txt"
for licence in LICENSE-*; do cp "$licence" "$scratch/zip/licences/$licence.txt"; done
cp /usr/share/common-licenses/GPL-2 "$scratch/zip/licences/LICENSE-GPL-2.txt"
(cd "$scratch/$name/vendor" && find . -maxdepth 2 -type f -iregex '.*/\(licen[sc]e\|copying\)[^/]*' -exec tail -vn +1 {} +) \
    >"$scratch/zip/licences/libraries.txt"
(cd "$scratch/zip" && python3 -m zipfile -c "$out/$name-windows.zip" *)
ls "$out/$name"-*

name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  full-sweeps:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    env:
      QUARTERSTEP_FULL: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: scripts/setup.sh test

  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW32
          install: mingw-w64-i686-gcc
      - run: cargo test --locked --no-run
      - name: Test, with the compiler for the test games under the names that it has on Linux
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: |
          tools=$(cygpath "$MSYS2")/mingw32/bin
          for tool in ld nm objcopy objdump; do cp "$tools/$tool.exe" "$tools/i686-w64-mingw32-$tool.exe"; done
          PATH=$PATH:$tools cargo test --locked --no-fail-fast

  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: scripts/setup.sh demo --out target/demo
      - run: scripts/check-release.sh crate git
      - name: Build the zip for players, and its source
        run: |
          scripts/release.sh dist
          sha256sum <target/demo/patched.exe | cut -d' ' -f1 >dist/demo.sha256
      - uses: actions/upload-artifact@v4
        with:
          name: quarterstep-windows
          path: dist

  release-on-windows:
    needs: release
    runs-on: windows-2022
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: quarterstep-windows
      - name: Run the demo with nothing but Windows on the path, and compare its exe with the Linux build's
        run: |
          7z x quarterstep-*-windows.zip
          PATH=/c/Windows/System32 ./quarterstep.exe demo --out demo
          test "$(sha256sum <demo/patched.exe | cut -d' ' -f1)" = "$(cat demo.sha256)"

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, release-on-windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: quarterstep-windows
      - run: gh release create "$GITHUB_REF_NAME" quarterstep-* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

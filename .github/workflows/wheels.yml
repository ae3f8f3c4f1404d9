# Builds and tests the wheels and the sdist. The settings are under tool.cibuildwheel in
# pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: CLANG64
          pacboy: clang:p llvm-tools:p
      - if: runner.os == 'Windows'
        name: Compile with MSYS2's Clang
        shell: bash
        env:
          TOOLS: ${{ steps.msys2.outputs.msys2-location }}/clang64/bin
        run: printf 'CC=%s/clang.exe\nAR=%s/llvm-ar.exe\n' "$TOOLS" "$TOOLS" >> "$GITHUB_ENV"
      - uses: pypa/cibuildwheel@v4.4.0
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

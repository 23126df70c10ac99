# Builds and tests the wheels, by the cibuildwheel settings in pyproject.toml.
# This file has been checked with actionlint, but it has never run.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheels:
    name: manylinux_2_28 on ${{ matrix.arch }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { arch: x86_64, runner: ubuntu-24.04 }
          - { arch: aarch64, runner: ubuntu-24.04-arm }
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build and test
        run: pipx run --spec 'cibuildwheel>=3.1,<4' cibuildwheel --archs ${{ matrix.arch }}
      - name: Check that each wheel is under 5 MB
        run: test -z "$(find wheelhouse -name '*.whl' -size +4999999c)"
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.arch }}
          path: wheelhouse/*.whl
          if-no-files-found: error

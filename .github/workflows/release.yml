# Builds and checks a release's files, and keeps them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { machine: x86_64, runner: ubuntu-24.04 }
          - { machine: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names the version
        run: grep --fixed-strings "project(qshard VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/wheel
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - name: Check the wheel on the newest Python too
        run: scripts/check-wheel build-wheel/dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.machine }}
          path: build-wheel/dist
          if-no-files-found: error

  site:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: scripts/site
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: build/site
          if-no-files-found: error

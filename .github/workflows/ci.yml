name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: debian:12 # the system whose compilers and linters the project is held to
    timeout-minutes: 90
    steps:
      - name: Install git, without which the checkout has no history for the linters
        run: apt-get update && apt-get install --yes --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2 # for scripts/lint-workflows
        with:
          init-shell: none
      - run: .ci/run

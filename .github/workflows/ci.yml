name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  all:
    name: Everything in .ci/run
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install micromamba, with which the steps install their tools
        run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/conda" --override-channels -c conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/conda/bin/micromamba" /usr/local/bin/micromamba
      - name: Let the tests give the real agents a network of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  build:
    name: Build on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cargo build --locked
      - name: Catch a skipped test
        shell: bash
        run: bash .ci/smoke.sh "$PWD/target/debug/unhush"

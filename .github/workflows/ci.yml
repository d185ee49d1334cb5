name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        script:
          - .ci/run
          - scripts/check-dependencies
          - scripts/test-deploy
          - scripts/test-generated-client
          - scripts/test-install
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - run: rustup update stable
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.script }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /home/runner/.local/bin/micromamba
          init-shell: none
      - run: ${{ matrix.script }}

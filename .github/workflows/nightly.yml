name: Nightly

on:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  faults:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # Each night has seeds of its own.
        include:
          - name: chaos
            command: scripts/chaos --minutes 20 --seed "$GITHUB_RUN_NUMBER"
          - name: simulation
            command: scripts/simulate --seed "$((GITHUB_RUN_NUMBER * 100000))" --seeds 100000
          - name: upgrade
            command: scripts/test-upgrade
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the released commit.
          fetch-depth: 0
          persist-credentials: false
      - run: rustup update stable
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.name }}
      - run: ${{ matrix.command }}

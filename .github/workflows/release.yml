name: Release

on:
  push:
    tags: [v*]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  archive:
    # An older system, since the command needs a C library at least as new as its builder's.
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: scripts/release --out dist
      - name: The tag is the version
        run: test "$(target/release/intent-ledger --version)" = "intent-ledger ${GITHUB_REF_NAME#v}"
      - run: scripts/test-install --binary target/release/intent-ledger
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: [ci, archive]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes 'CHANGELOG.md, in each archive, says what is new.'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

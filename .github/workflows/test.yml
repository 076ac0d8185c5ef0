name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    env:
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 20

      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: bash .ci/run

      # What `make test` does, since Windows has no make.
      - if: runner.os != 'Linux'
        name: Build, vet and test
        run: |
          (cd testdata/node && npm ci --ignore-scripts --no-audit --no-fund)
          go build -o bin/ ./cmd/git-loopengine*/
          go vet ./...
          go test -vet=off -timeout 30m ./...

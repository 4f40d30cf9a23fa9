name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # The version counts commits, and a test installs an earlier release.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - run: bash .ci/run
      - name: Show what the change does
        if: always() && github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: .venv/bin/ways-pipeline compare "$BASE" >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the report, above all when the gate refused
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: reports

  quick:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: macos-latest, python: "3.11"}
          - {os: ubuntu-latest, python: "3.14"}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make quick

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
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The version counts commits, and a test installs an earlier release.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: bash .ci/run
      - name: Publish the report, above all when the gate refused
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports

name: Bundle

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -r requirements.txt
      - run: dvc repro
      - uses: actions/upload-artifact@v4
        with:
          name: ways-bundle
          path: data/ways-bundle.tar.gz
      - name: Publish the report, above all when the gate refused
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports

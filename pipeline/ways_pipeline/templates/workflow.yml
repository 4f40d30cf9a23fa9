name: Bundle

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -r requirements.txt
      - run: ways check
      # A refused build is reported and compared too, so this runs whatever the check said.
      - if: ${{ !cancelled() }}
        run: dvc repro
      - name: Show what the change does
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: ways-pipeline compare "$BASE" >> "$GITHUB_STEP_SUMMARY"
      # Only this file, since the others' last digits differ between machines.
      - name: Fail if the reports were not rebuilt for these ways
        run: |
          git add --intent-to-add reports/ways.tsv
          git diff --exit-code reports/ways.tsv || {
            echo "::error::The reports are stale. Run dvc repro, and commit reports/ and dvc.lock."
            exit 1
          }
      - uses: actions/upload-artifact@v7
        with:
          name: ways-bundle
          path: data/ways-bundle.tar.gz
      - name: Publish the report, above all when the gate refused
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: reports

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: ways-bundle
      - name: Put the thin bundle at an address that stays the same
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release view bundle || gh release create bundle --notes "The latest passing build."
          gh release upload bundle ways-bundle.tar.gz --clobber

name: Recordings
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  releases:
    runs-on: ubuntu-24.04
    outputs:
      versions: ${{ steps.list.outputs.versions }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install .
      - id: list
        run: |
          versions=$(python -m paddle_conform.oracles --list | jq --raw-input . | jq --slurp --compact-output .)
          echo "versions=$versions" >> "$GITHUB_OUTPUT"
  check:
    needs: releases
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        release: ${{ fromJSON(needs.releases.outputs.versions) }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The old releases get their Python 3.7 and CUDA libraries from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python -m pip install .
      - run: paddle-conform install ${{ matrix.release }}
      - run: paddle-conform record --python ${{ matrix.release }} --check

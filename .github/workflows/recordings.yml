name: Recordings
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    # The newest image that still offers Python 3.7.
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        release: ["1.6.1", "1.7.2", "1.8.5", "2.0.0", "2.6.2", "3.3.1"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.7
            3.11
      - run: python -m pip install .
      - run: python -m paddle_conform.oracles ${{ matrix.release }}
      - run: paddle-conform record --python ${{ matrix.release }} --check

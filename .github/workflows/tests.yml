name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install what the tests of remotes use
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes age openssh-server
      - name: Install lattice
        run: python -m pip install --editable ".[dev,semantic]"
      - name: Check the code
        if: runner.os == 'Linux'
        run: |
          ruff check .
          ruff format --check .
          lint-imports
          for platform in linux darwin win32; do mypy --platform "$platform"; done
      - name: Run the tests
        run: python -m pytest --numprocesses auto -rs
        env:
          # Under CI=true a test fails if a program that it needs is missing. Elsewhere it is skipped.
          CI: ${{ runner.os == 'Linux' }}

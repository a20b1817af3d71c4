name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ">=3.14.2 <3.15"
      - name: Let the tests make a network namespace without root
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the programs and the Python packages
        run: |
          sudo scripts/install-programs &
          scripts/setup
          wait $!
      - run: bash .ci/run

  # Not a job's `container`, in which the checkout action would find no glibc on Arm.
  image:
    name: image (${{ matrix.install }}, ${{ matrix.runner }})
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        install: [os, container]
    env:
      INSTALL: ${{ matrix.install }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Run homes in Home Assistant's image
        run: |
          tests=(tests/project/test_setting.py tests/ha/test_releases.py)
          tests+=(tests/access/test_{addresses,confinement}.py)
          tests+=(tests/supervision/test_{supervision,template}.py)
          tests+=(tests/entities/test_entities.py tests/flows/test_flows.py)
          tests+=(tests/actions/test_actions.py tests/web/test_web.py)
          if [[ $INSTALL == os ]]; then
            tests+=(tests/supervision/test_{faults,machine}.py packages/sandbox-client/tests)
          else
            tests+=(-k "not namespaces")
          fi
          scripts/test-image pinned "$INSTALL" "${tests[@]}"

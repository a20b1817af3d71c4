name: Beta

# A beta lasts one week, so a fault must show on its first day.
on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  beta:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Run what an update could break, in the image of Home Assistant's beta
        run: >-
          scripts/test-image beta os
          tests/ha/test_seams.py tests/ha/test_updates.py tests/ha/test_releases.py tests/project/test_setting.py
          packages/sandbox-host/tests/features/test_entity_table.py

# Copy to .github/workflows/training.yaml. The runner needs `rules`: see docs/install.md.
name: training
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: self-hosted  # Speed compares only on the kind of machine that made the baseline.
    steps:
      - uses: actions/checkout@v4
      - run: python train.py --out runs/new
      - name: Judge the run
        run: >-
          rules run runs/new --baseline baseline.json
          --github --junit report/junit.xml --html report/index.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: training-report
          path: report

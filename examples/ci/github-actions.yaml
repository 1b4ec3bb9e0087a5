# Save as .github/workflows/coredns.yaml. Replace the values in capitals, the version and the folder.
name: CoreDNS
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: YOUR-ORG/coredns-guard
          ref: YOUR-PINNED-COMMIT
          # Hidden, so that checking the whole repository leaves it out.
          path: .coredns-guard
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Build coredns-guard
        run: npm ci --prefix .coredns-guard
      - name: Check
        id: check
        run: |
          check() { node .coredns-guard/dist/coredns-guard.js check --kubernetes-version 1.32.3 clusters/production "$@"; }
          # Status 1 is a denial, which the report holds. After status 2 there is no report.
          check --output sarif > coredns-guard.sarif || test $? -eq 1
          echo "report=written" >> "$GITHUB_OUTPUT"
          check
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && steps.check.outputs.report == 'written' }}
        with:
          sarif_file: coredns-guard.sarif
          category: coredns-guard

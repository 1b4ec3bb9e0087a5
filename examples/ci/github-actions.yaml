# Save as .github/workflows/coredns.yaml. Replace the values in capitals, the version and the folder.
name: CoreDNS
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  # upload-sarif needs this in a private repository.
  actions: read
  pull-requests: write
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # A pull request is checked out as a merge, whose first parent is the target branch.
          fetch-depth: 2
      - uses: YOUR-ORG/coredns-guard@YOUR-PINNED-COMMIT
        id: check
        with:
          paths: clusters/production
          kubernetes-version: 1.32.3
          args: --strict
          comment: true
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.check.outputs.sarif }}
        with:
          sarif_file: ${{ steps.check.outputs.sarif }}
          category: coredns-guard

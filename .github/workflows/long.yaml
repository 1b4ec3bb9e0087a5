name: Long suites

on:
  schedule:
    - cron: '43 2 * * 0'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        script:
          [
            'test:long',
            'test:differential',
            'test:answers',
            'test:diff',
            'test:sequences',
            'test:placement',
            'test:chart-model',
          ]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - name: Install what conda-forge lacks
        # The runner has containerd and runc already, and Debian's packages of them would conflict.
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends containernetworking-plugins buildah bind9-dnsutils docker-registry prometheus
      - run: npm ci
      - name: Pull the newest chart
        if: matrix.script == 'test:chart-model'
        run: |
          helm pull coredns --repo https://coredns.github.io/helm --untar --untardir "$RUNNER_TEMP"
          echo "CHART=$RUNNER_TEMP/coredns" >> "$GITHUB_ENV"
      - name: Run as root, for network namespaces and the kubelet
        env:
          SCRIPT: ${{ matrix.script }}
        run: sudo --preserve-env env "PATH=$PATH" npm run "$SCRIPT" -- ${CHART:+"$CHART"}

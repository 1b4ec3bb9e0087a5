name: Catalogue

on:
  schedule:
    - cron: '17 5 * * 1'
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write
  issues: write

jobs:
  update:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Clone what upstream publishes
        run: |
          mkdir "$RUNNER_TEMP/clones" && cd "$RUNNER_TEMP/clones"
          clone() { git clone --quiet --filter=blob:none --sparse "https://github.com/$1" "${@:2}"; }
          clone coredns/coredns
          clone kubernetes-sigs/node-local-dns
          clone coredns/helm --depth=1 --branch=gh-pages
          clone kubernetes/k8s.io --depth=1
          clone kubernetes/minikube --depth=1
          clone golang/vulndb --depth=1
          git -C k8s.io sparse-checkout set registry.k8s.io/images/k8s-staging-coredns
          git -C minikube sparse-checkout set pkg/minikube/constants
          git -C vulndb sparse-checkout set data/osv
      - name: Regenerate the data
        run: |
          npx tsx scripts/catalog.ts "$RUNNER_TEMP/clones" >"$RUNNER_TEMP/tasks.md"
          npm run generate
      - name: Propose the update
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: Update the catalogue
        run: |
          if git diff --quiet; then
            # A release can need work by hand before any of its data is published.
            if [ -s "$RUNNER_TEMP/tasks.md" ] && [ -z "$(gh issue list --search "$TITLE in:title")" ]; then
              gh issue create --title "$TITLE" --body-file "$RUNNER_TEMP/tasks.md"
            fi
            exit 0
          fi
          # An open proposal may hold a person's commits.
          [ -z "$(gh pr list --head catalog-update)" ] || exit 0
          git switch --create catalog-update
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --all --message "$TITLE" --message 'Upstream has published new rows.'
          git push --force origin catalog-update
          echo '- [ ] Close and reopen this pull request to start CI.' >>"$RUNNER_TEMP/tasks.md"
          gh pr create --head catalog-update --title "$TITLE" --body-file "$RUNNER_TEMP/tasks.md"

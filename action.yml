name: coredns-guard
description: Checks that a change to CoreDNS's manifests will not break cluster DNS
branding: { icon: shield, color: blue }

inputs:
  paths:
    description: The files and folders to check, one on each line
    default: .
  kubernetes-version:
    description: The cluster's version, such as 1.32.3. Without it, check reads the cluster of the job's kubeconfig
    default: ''
  policy:
    description: The policy file, or the Helm values that the webhook runs with
    default: ''
  base:
    description: The revision that the cluster runs now. For a pull request, check out with fetch-depth 2
    default: ${{ github.event_name == 'pull_request' && 'HEAD~1' || '' }}
  args:
    description: More flags of check, such as --strict --distribution helm
    default: ''
  comment:
    description: Whether to keep the report in a comment on the pull request. It needs the permission pull-requests write
    default: 'false'
  token:
    description: The token that writes the comment
    default: ${{ github.token }}

outputs:
  sarif:
    description: The path of the SARIF report. It is empty if the input could not be read
    value: ${{ steps.check.outputs.sarif }}
  markdown:
    description: The path of the Markdown report, likewise
    value: ${{ steps.check.outputs.markdown }}

runs:
  using: composite
  steps:
    - name: Build coredns-guard
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f dist/coredns-guard.js || npm ci --no-audit --no-fund
    - name: Check
      id: check
      shell: bash
      env:
        GUARD: ${{ github.action_path }}/dist/coredns-guard.js
        PATHS: ${{ inputs.paths }}
        VERSION: ${{ inputs.kubernetes-version }}
        POLICY: ${{ inputs.policy }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a flags <<< "$ARGS" || true
        IFS=$'\n' read -r -d '' -a paths <<< "$PATHS" || true
        flags+=(${VERSION:+"--kubernetes-version=$VERSION"} ${POLICY:+"--policy=$POLICY"} ${BASE:+"--base=$BASE"})
        check() { node "$GUARD" check "${flags[@]}" --output "$1" -- "${paths[@]}"; }
        reports=$(mktemp -d "$RUNNER_TEMP/coredns-guard.XXXXXX")
        # Status 1 is a denial, which the report holds. After status 2 there is no report.
        check sarif > "$reports/report.sarif" || test $? -eq 1 || exit 2
        check markdown > "$reports/report.md" || test $? -eq 1 || exit 2
        cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'sarif=%s\nmarkdown=%s\n' "$reports/report.sarif" "$reports/report.md" >> "$GITHUB_OUTPUT"
        check text
    - name: Comment
      # The token of a pull request from a fork cannot write.
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.check.outputs.markdown && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.check.outputs.markdown }}
      run: node --import=tsx scripts/comment.ts "$NUMBER" "$REPORT"

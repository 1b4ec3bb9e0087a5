name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  # The project's code and its dependencies run only in jobs that cannot publish.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Check the tag against the version
        run: |
          version=$(node -p 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has version $version."
            exit 1
          fi
      - run: npm ci
      - run: npm run release -- --require-image
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - name: Push the image and the chart
        run: |
          version=${GITHUB_REF_NAME#v}
          # A registry takes no capitals.
          repository=ghcr.io/${GH_REPO,,}
          cd "coredns-guard-$version"
          sha256sum --check SHA256SUMS
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          push() {
            docker load --input "$2"
            docker tag "coredns-guard:$version" "$repository:$version-$1"
            docker push "$repository:$version-$1"
          }
          push amd64 "coredns-guard-image-$version.tar"
          push arm64 "coredns-guard-image-$version-arm64.tar"
          docker buildx imagetools create --tag "$repository:$version" "$repository:$version-amd64" "$repository:$version-arm64"
          helm push "coredns-guard-chart-$version.tgz" "oci://$repository/charts"
      - name: Create the GitHub release
        run: |
          version=${GITHUB_REF_NAME#v}
          cat > notes.md << NOTES
          To install the guard:

              helm install coredns-guard oci://ghcr.io/${GH_REPO,,}/charts/coredns-guard --version $version --namespace coredns-guard --create-namespace --set image.registry=ghcr.io --set image.repository=${GH_REPO,,}

          To install the command as a plugin of kubectl:

              kubectl krew install --manifest-url https://github.com/$GH_REPO/releases/download/$GITHUB_REF_NAME/coredns-guard-krew.yaml

          For an air gap, download coredns-guard-bundle-$version.tar.gz. It holds all the other files.
          NOTES
          flags=(--verify-tag --generate-notes --notes-file notes.md)
          if [[ $version == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" coredns-guard-bundle-* "coredns-guard-$version"/*

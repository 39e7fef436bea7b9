# Releases a tag such as v1.2.3 or v1.2.3-rc.1: the archives, the image and the charts.
#
# The repository needs the variable REGISTRY, such as registry.example.com/team, and the
# secrets REGISTRY_USERNAME and REGISTRY_PASSWORD. test/e2e/install runs "make publish" too.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-[0-9A-Za-z.]+"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v5
      with:
        # The tests build the past releases.
        fetch-depth: 0
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
    - run: .ci/run

  publish:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        # go.mod names the oldest Go that works. A release gets the latest fixes.
        go-version: "1.26"
        check-latest: true
        cache: false
    - name: Log in to the registry
      env:
        USERNAME: ${{ secrets.REGISTRY_USERNAME }}
        PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
      run: |
        : "${REGISTRY:?Set the variable REGISTRY of this repository}"
        printenv PASSWORD | docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
    - name: Build the release, and push the image and the charts
      env:
        GOFLAGS: -trimpath
      run: make publish
    - name: Publish the archives
      env:
        GH_TOKEN: ${{ github.token }}
        PRERELEASE: ${{ contains(github.ref_name, '-') }}
      run: |
        gh release create "$VERSION" --verify-tag --generate-notes --prerelease="$PRERELEASE" \
          --notes "The image and the charts are in \`REGISTRY=$REGISTRY\`." \
          dist/*.tar.gz dist/*.tgz dist/checksums.txt

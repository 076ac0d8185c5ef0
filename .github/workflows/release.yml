# Pushing a tag such as v1.2.3 publishes the npm packages and a release with the archives.
# It needs the secret NPM_TOKEN.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20

      - run: make dist VERSION="${GITHUB_REF_NAME#v}"
        env:
          GOFLAGS: -trimpath

      - name: Publish to npm
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "\${NPM_TOKEN}"
          packaging/scripts/publish-npm dist/npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}

      - name: Publish the archives
        run: |
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md --prerelease="$PRERELEASE" \
            dist/git-loopengine-* dist/checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}

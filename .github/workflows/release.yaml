# Publishes a release when its tag is pushed. The logic is in scripts/release, and docs/install.md has the settings.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    # The binary is linked against Debian 12's libraries, as in the tests.
    container: debian:12
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - name: Install what the other steps run
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates gh git skopeo
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
        with:
          version: v3.19.0
      - name: Log in to the registry
        env:
          USER_NAME: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          host=${REGISTRY:?set the variable REGISTRY in the settings of the repository}
          printenv PASSWORD | skopeo login --username "$USER_NAME" --password-stdin "${host%%/*}"
          printenv PASSWORD | helm registry login --username "$USER_NAME" --password-stdin "${host%%/*}"
      - name: Build, and push the images and charts
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          scripts/release "$GITHUB_REF_NAME" "$REGISTRY"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --title "hosthook $GITHUB_REF_NAME" --generate-notes dist/release/*

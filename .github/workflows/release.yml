name: Release

on:
  push:
    tags: ["sandbox-*-v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ">=3.14.2 <3.15"
      - run: scripts/build-release "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # Apart from the build, so that no dependency runs with the right to write.
  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Attach the files to a release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          # HACS and the Marketplace take the newest full release, which must have the zip.
          PRERELEASE: ${{ !startsWith(github.ref_name, 'sandbox-host-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"

  # The repository's variables say where it goes: IMAGE_NAME as in OWNER/hass-sandbox-client,
  # and IMAGE_REGISTRY unless that is Docker's default. A registry other than GitHub's
  # needs the variable REGISTRY_USER and the secret REGISTRY_TOKEN.
  image:
    # The host's release holds the code that clients follow.
    if: startsWith(github.ref_name, 'sandbox-host-') || startsWith(github.ref_name, 'sandbox-client-')
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Name the image
        id: image
        env:
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
          NAME: ${{ vars.IMAGE_NAME || format('{0}/hass-sandbox-client', github.repository_owner) }}
        run: echo "name=${REGISTRY:+$REGISTRY/}${NAME,,}" >>"$GITHUB_OUTPUT"
      - uses: docker/setup-qemu-action@v3
        with:
          platforms: arm64
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ vars.REGISTRY_USER || github.actor }}
          # GitHub's token goes to no registry that the repository has not named.
          password: ${{ secrets.REGISTRY_TOKEN || (vars.IMAGE_REGISTRY && !vars.REGISTRY_USER && github.token) || '' }}
      - uses: docker/build-push-action@v6
        with:
          context: .
          file: docker/Dockerfile
          platforms: linux/amd64,linux/arm64
          push: true
          tags: |
            ${{ steps.image.outputs.name }}:${{ github.ref_name }}
            ${{ steps.image.outputs.name }}:latest
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}

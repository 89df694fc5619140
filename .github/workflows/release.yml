# A tag such as v1.2.3 builds and publishes. A manual run only builds.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, manylinux: "2_28" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, manylinux: "2_28" }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, manylinux: musllinux_1_2 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, manylinux: musllinux_1_2 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          maturin-version: v1.17.3
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.manylinux || 'off' }}
          args: --release --out wheels
      - name: Take the binary out of the wheel, and try it
        run: |
          python -m zipfile --extract wheels/*.whl unpacked
          mkdir -p "out/$TARGET"
          cp wheels/*.whl out/
          cp unpacked/*.data/scripts/unhush* "out/$TARGET/"
          chmod +x "out/$TARGET"/unhush*
          bash .ci/smoke.sh "$PWD/out/$TARGET/unhush"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: build-${{ matrix.target }}
          path: out
          if-no-files-found: error

  package:
    name: Make the archives and the npm packages
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag must name the crate's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: build-*
          merge-multiple: true
          path: builds
      - name: Package
        run: |
          mkdir dist
          mv builds/*.whl dist/
          binaries=()
          for binary in builds/*/unhush*; do
            folder=$(dirname "$binary")
            target=$(basename "$folder")
            binaries+=("$target=$binary")
            chmod +x "$binary"
            cp LICENSE-APACHE LICENSE-MIT "$folder/"
            case $target in
              *windows*) zip -qj "dist/unhush-$target.zip" "$folder"/* ;;
              *) tar -czf "dist/unhush-$target.tar.gz" -C "$folder" unhush LICENSE-APACHE LICENSE-MIT ;;
            esac
          done
          node npm/pack.js dist "${binaries[@]}"
          cp unhush.schema.json dist/
          (cd dist && sha256sum -- * > ../SHA256SUMS) && mv SHA256SUMS dist/
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    name: Publish to ${{ matrix.place }}
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      id-token: write # npm and PyPI trust this workflow, so no token is stored
    strategy:
      fail-fast: false
      matrix:
        place: [npm, PyPI]
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
      - name: Publish the platform packages, then the launcher that needs them
        if: matrix.place == 'npm'
        run: for tarball in ./unhush-[a-z]*.tgz ./unhush-[0-9]*.tgz; do npx --yes npm@11.19.1 publish "$tarball"; done
      - name: Publish the wheels
        if: matrix.place == 'PyPI'
        run: pipx run uv==0.14.0 publish --trusted-publishing always ./*.whl

  release:
    name: Create the GitHub release
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
      - name: Upload the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*

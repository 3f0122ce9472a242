name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  # A rehearsal: everything but the last job.
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # No cache here: what is published is built from the source alone.
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python scripts/release --target ${{ matrix.target }}
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/unmoor*
            !**/*.d
            !**/*.pdb
          if-no-files-found: error

  pack:
    needs: build
    # For lipo, which joins the two Mac builds.
    runs-on: macos-15
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v6
        with:
          pattern: "*-*-*"
          path: built
      # Cargo lists and fetches the crates whose licences go into the archives.
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python scripts/release --pack built
      - uses: actions/upload-artifact@v5
        with:
          name: dist
          path: |
            dist/*.tar.gz
            dist/*.tar.xz
            dist/*.zip
            dist/SHA256SUMS
          if-no-files-found: error
      # Missing, and so an error, until Cargo.toml names the repository.
      - uses: actions/upload-artifact@v5
        with:
          name: registry
          path: dist/terraform-aws-unmoor
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, pack]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    # The only job that can write, and it runs none of the repository's code.
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: dist
      - name: Check that the tag is the version built
        run: ls "terraform-aws-unmoor-${GITHUB_REF_NAME#v}.tar.xz"
      - run: sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

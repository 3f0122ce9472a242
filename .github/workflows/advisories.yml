name: advisories

# Apart from the tests, so that a new advisory does not fail a change that has nothing to do with it.
on:
  schedule:
    - cron: "17 5 * * 1"
  pull_request:
    paths: [Cargo.lock, deny.toml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  advisories:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: "1.95.0"
          command: check advisories

version: 2
updates:
  - package-ecosystem: cargo
    directory: /
    schedule:
      interval: monthly
    # One pull request, since each compiles the AWS SDK anew.
    groups:
      crates:
        patterns: ["*"]
    ignore:
      # Cargo.toml says why it is pinned.
      - dependency-name: idna_adapter
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: monthly
    groups:
      actions:
        patterns: ["*"]

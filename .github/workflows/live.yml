name: live

# It costs money, so it runs only by hand. docs/live.md says what to set up.
on:
  workflow_dispatch:
    inputs:
      region:
        description: AWS region
        default: us-east-1
      fargate:
        description: Also run a pod on Fargate
        type: boolean
      auto_mode:
        description: Also run a pod and load balancers on Auto Mode
        type: boolean

permissions:
  contents: read

concurrency: live

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  live:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    environment: live
    permissions:
      contents: read
      id-token: write
    env:
      # A secret, so that the log masks it.
      ACCOUNT_ID: ${{ secrets.LIVE_ACCOUNT_ID }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: "1.15.5"
          terraform_wrapper: false
      - run: python -m pip install boto3 --constraint scripts/tools/constraints.txt
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked --path . --bin unmoor
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ secrets.LIVE_ROLE_ARN }}
          aws-region: ${{ inputs.region }}
          role-duration-seconds: 14400
      - name: Check
        # Ends in time for the clean-up to have credentials.
        timeout-minutes: 150
        run: exec scripts/live --account-id "$ACCOUNT_ID" --folder run --yes ${FARGATE:+--fargate} ${AUTO_MODE:+--auto-mode}
        env:
          FARGATE: ${{ inputs.fargate || '' }}
          AUTO_MODE: ${{ inputs.auto_mode || '' }}
      - name: Clean up after a check that was killed
        if: always() && hashFiles('run/run.json') != ''
        run: scripts/live --account-id "$ACCOUNT_ID" --clean-up run
      - name: Show the report
        if: always() && hashFiles('run/report.md') != ''
        run: cat run/report.md >>"$GITHUB_STEP_SUMMARY"
      - name: Show Terraform's output
        if: failure() && hashFiles('run/terraform.log') != ''
        run: cat run/terraform.log

name: Bug
description: unmoor did something wrong, or a destroy still failed.
body:
  - type: markdown
    attributes:
      value: If unmoor deleted something that should stay, or showed a secret, follow SECURITY.md instead.
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The command or module block, its output, and what you expected.
    validations:
      required: true
  - type: input
    id: versions
    attributes:
      label: Versions
      description: Of unmoor, of Terraform or OpenTofu, and of the controller that made the resource.
    validations:
      required: true
  - type: textarea
    id: records
    attributes:
      label: Call log and snapshot
      description: >-
        Run the command again without `--yes`, with `UNMOOR_LOG=calls.log` and `--snapshot snapshot.json`.
        The snapshot holds your account ID and your resources' names, so read it before you attach it.

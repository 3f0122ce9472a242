name: Live check
description: The report of scripts/live, whether or not everything held.
body:
  - type: textarea
    id: report
    attributes:
      label: Report
      description: Paste report.md. The other files of the run's folder hold your account ID.
    validations:
      required: true

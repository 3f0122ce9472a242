"""The cleanup hook as Terraform stores and runs it."""

import json

from rig.aws import ACCOUNT_ID, REGION


def cleanup_request(vpc: str, **inputs: object) -> dict:
    stored = {
        "format_version": 1,
        "hook": "eks-cleanup",
        "enabled": True,
        "yes": True,
        "region": REGION,
        "account_id": ACCOUNT_ID,
        "vpc_id": vpc,
        "timeout": "100s",
    }
    return stored | inputs


def cleanup_hook(vpc: str, **inputs: object) -> list[str]:
    return ["unmoor-eks", "cleanup", "--request", json.dumps(cleanup_request(vpc, **inputs))]

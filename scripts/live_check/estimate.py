"""What a run creates, costs and takes, for the user to agree to."""

from live_check.run import RUN_TAG, Run

# Dollars an hour on demand in us-east-1, and what is billed.
_ALWAYS = [
    (0.100, "an EKS cluster, with its IAM roles"),
    (0.050, "a VPC with three subnets, a NAT gateway and its Elastic IP"),
    (0.070, "an ALB, an NLB and a Classic, all internal, with target and security groups"),
    (0.012, "a t3.micro instance, and two ENIs"),
]
_FARGATE = (0.013, "a Fargate profile and one pod")
_AUTO_MODE = (0.160, "an Auto Mode node for one pod, and an internal ALB and NLB")


def describe(run: Run) -> str:
    extras = [_FARGATE] * run.fargate + [_AUTO_MODE] * run.auto_mode
    items = _ALWAYS + extras
    hourly = sum(price for price, _ in items)
    minutes = 40 + 10 * len(extras)
    place = run.endpoint_url or run.region
    return "\n".join(
        [
            f"This creates in account {run.account_id}, at {place}, and then deletes:",
            *(f"  - {what}" for _, what in items),
            f"What it makes is tagged {RUN_TAG}={run.name}. Its state goes to {run.folder}.",
            f"Estimated time: {minutes} minutes.",
            f"Estimated cost: ${hourly:.2f} for each hour begun, at the prices of us-east-1.",
        ]
    )

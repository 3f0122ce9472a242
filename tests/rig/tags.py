"""The tags of what the Load Balancer Controller makes: by ARN, or a security group's ID."""

from collections.abc import Mapping

from rig.aws import LocalAws
from rig.aws.seed.base import tag_list


def tags_of(aws: LocalAws, resource: str) -> dict[str, str]:
    if resource.startswith("arn:"):
        (found,) = aws.elbv2.describe_tags(ResourceArns=[resource])["TagDescriptions"]
    else:
        (found,) = aws.ec2.describe_security_groups(GroupIds=[resource])["SecurityGroups"]
    return {tag["Key"]: tag.get("Value", "") for tag in found.get("Tags", [])}


def add_tags(aws: LocalAws, resource: str, tags: Mapping[str, str]) -> None:
    if resource.startswith("arn:"):
        aws.elbv2.add_tags(ResourceArns=[resource], Tags=tag_list(tags))
    else:
        aws.seed.tag(resource, tags)


def replace_tags(aws: LocalAws, resource: str, wanted: Mapping[str, str]) -> None:
    """Takes off every other tag, except AWS's own, which nobody can."""
    present = tags_of(aws, resource)
    if wanted.items() - present.items():
        add_tags(aws, resource, wanted)
    unknown = [key for key in present if key not in wanted and not key.startswith("aws:")]
    if unknown and resource.startswith("arn:"):
        aws.elbv2.remove_tags(ResourceArns=[resource], TagKeys=unknown)
    elif unknown:
        aws.ec2.delete_tags(Resources=[resource], Tags=[{"Key": key} for key in unknown])

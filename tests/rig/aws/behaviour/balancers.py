"""Application, Network and Gateway load balancers: their interfaces, protection and limits."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from rig.aws.behaviour import interfaces
from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.aws.behaviour.interfaces import Traits
from rig.aws.calls import AwsError
from rig.aws.world import Region

_BATCH_LIMIT = 20
# By type: the word in the ARN, and the type and requester of the interfaces.
_TYPES = {
    "application": ("app", "interface", "amazon-elb"),
    "network": ("net", "network_load_balancer", "920527424011"),
    "gateway": ("gwy", "gateway_load_balancer", "920527424011"),
}


def check_batch(items: list[str]) -> None:
    if len(items) > _BATCH_LIMIT:
        message = f"You cannot describe more than '{_BATCH_LIMIT}' resources at a time"
        raise AwsError("ValidationError", message)


def balancer_not_found() -> AwsError:
    return AwsError("LoadBalancerNotFound", "One or more load balancers not found")


def group_not_found() -> AwsError:
    return AwsError("TargetGroupNotFound", "One or more target groups not found")


def users_of_target_groups(region: Region) -> dict[str, list[str]]:
    """The load balancers whose listeners or rules forward to each target group."""
    users: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for balancer in region.elbv2.load_balancers.values():
        for listener in balancer.listeners.values():
            for rule in listener.rules.values():
                for action in rule.actions:
                    for arn in region.elbv2._get_target_group_arns_from(action.data):
                        users[arn][balancer.arn] = None
    return {arn: list(balancers) for arn, balancers in users.items()}


def _create_interface(region: Region, balancer: Any, subnet_id: str) -> str:
    _, interface_type, requester = _TYPES[balancer.type]
    eni = interfaces.create(
        region,
        subnet_id,
        f"ELB {balancer.arn.partition('/')[2]}",
        Traits(interface_type, requester, requester_managed=True, attached=True),
        balancer.security_groups or [],
        public_ip=balancer.scheme == "internet-facing",
    )
    return str(eni.id)


@handles("elbv2", "CreateLoadBalancer")
def create_balancer(exchange: Exchange) -> Fields:
    region, params = exchange.region, exchange.params
    elbv2 = region.elbv2
    if any(balancer.name == params["Name"] for balancer in elbv2.load_balancers.values()):
        message = f"A load balancer with the same name '{params['Name']}' exists"
        raise AwsError("DuplicateLoadBalancerName", message)
    balancer_type = params.get("Type", "application")
    scheme = None if balancer_type == "gateway" else params.get("Scheme", "internet-facing")
    for group_id in params.get("SecurityGroups", []):
        interfaces.security_group(region, group_id)
    description = exchange.moto(Scheme=scheme, Tags=None)["LoadBalancers"][0]

    # moto writes every ARN as an Application Load Balancer's.
    word, _, _ = _TYPES[balancer_type]
    balancer = elbv2.load_balancers.pop(description["LoadBalancerArn"])
    suffix = f"{word}/{balancer.name}/{balancer.arn.rpartition('/')[2]}"
    balancer.arn = f"{balancer.arn.partition('/')[0]}/{suffix}"
    balancer.activate()
    elbv2.load_balancers[balancer.arn] = balancer
    elbv2.tagging_service.tag_resource(balancer.arn, params.get("Tags"))

    region.owned_interfaces[balancer.arn] = [
        _create_interface(region, balancer, subnet.id) for subnet in balancer.subnets
    ]
    description |= {"LoadBalancerArn": balancer.arn, "State": {"Code": "active"}}
    region.balancer_descriptions[balancer.arn] = description
    return {"LoadBalancers": [description]}


@handles("elbv2", "DeleteLoadBalancer")
def delete_balancer(exchange: Exchange) -> None:
    region, arn = exchange.region, exchange.params["LoadBalancerArn"]
    if not (balancer := region.elbv2.load_balancers.get(arn)):
        return
    if balancer.attrs.get("deletion_protection.enabled") == "true":
        message = f"Load balancer '{arn}' cannot be deleted because deletion protection is enabled"
        raise AwsError("OperationNotPermitted", message)
    for service in region.ec2.configurations.values():
        if arn in (*service.network_load_balancer_arns, *service.gateway_load_balancer_arns):
            message = f"Load balancer '{arn}' cannot be deleted because it is currently associated"
            raise AwsError("ResourceInUse", f"{message} with another service")
    if _is_a_target(region, arn):
        message = f"Load balancer '{arn}' cannot be deleted because it is registered as a target"
        raise AwsError("ResourceInUse", message)
    del region.elbv2.load_balancers[arn]
    interfaces.release_later(region, arn)


def _is_a_target(region: Region, arn: str) -> bool:
    groups = (group for group in region.elbv2.target_groups.values() if group.target_type == "alb")
    return any(target == arn for group in groups for target, _ in region.targets[group.arn])


def _selected(resources: Fields, arns: list[str], names: list[str], missing: AwsError) -> list[str]:
    check_batch(arns + names)
    by_name = {resource.name: arn for arn, resource in resources.items()}
    if any(arn not in resources for arn in arns) or any(name not in by_name for name in names):
        raise missing
    return list(dict.fromkeys(arns + [by_name[name] for name in names] or resources))


def _descriptions(exchange: Exchange, kind: str, arns: Iterable[str]) -> list[Fields]:
    """Each is asked of moto once, which keeps a listing of a thousand quick."""
    known = exchange.region.balancer_descriptions
    if new := [arn for arn in arns if arn not in known]:
        selection: Fields = {f"{kind}Arns": new, "Names": None, "LoadBalancerArn": None}
        known.update({item[f"{kind}Arn"]: item for item in exchange.moto(**selection)[f"{kind}s"]})
    return [known[arn] for arn in arns]


@handles("elbv2", "ModifyTargetGroup", "SetIpAddressType", "SetSecurityGroups", "SetSubnets")
def modify(exchange: Exchange) -> Fields:
    region, params = exchange.region, exchange.params
    result = exchange.moto()
    arn = params.get("LoadBalancerArn") or params["TargetGroupArn"]
    region.balancer_descriptions.pop(arn, None)
    if "SecurityGroups" in params:
        for eni_id in region.owned_interfaces[arn]:
            interfaces.set_groups(region, interfaces.find(region, eni_id), params["SecurityGroups"])
    if exchange.call.operation == "SetSubnets":
        _follow_subnets(region, region.elbv2.load_balancers[arn])
    return result


def _follow_subnets(region: Region, balancer: Any) -> None:
    """A new subnet gets an interface at once, and a dropped one is let go some time later."""
    owned = region.owned_interfaces[balancer.arn]
    by_subnet = {interfaces.find(region, eni_id).subnet_id: eni_id for eni_id in owned}
    region.owned_interfaces[balancer.arn] = [
        by_subnet.pop(subnet.id, None) or _create_interface(region, balancer, subnet.id)
        for subnet in balancer.subnets
    ]
    region.later(region.delays.eni_release, lambda: interfaces.release(region, by_subnet.values()))


@handles("elbv2", "DescribeLoadBalancers")
def describe_balancers(exchange: Exchange) -> Fields:
    params = exchange.params
    arns = _selected(
        exchange.region.elbv2.load_balancers,
        params.get("LoadBalancerArns", []),
        params.get("Names", []),
        balancer_not_found(),
    )
    return {"LoadBalancers": _descriptions(exchange, "LoadBalancer", arns)}


@handles("elbv2", "DescribeTargetGroups")
def describe_target_groups(exchange: Exchange) -> Fields:
    region, params = exchange.region, exchange.params
    users = users_of_target_groups(region)
    arns = _selected(
        region.elbv2.target_groups,
        params.get("TargetGroupArns", []),
        params.get("Names", []),
        group_not_found(),
    )
    if balancer_arn := params.get("LoadBalancerArn"):
        if balancer_arn not in region.elbv2.load_balancers:
            raise balancer_not_found()
        arns = [arn for arn in arns if balancer_arn in users.get(arn, [])]
    return {
        "TargetGroups": [
            group | {"LoadBalancerArns": users.get(group["TargetGroupArn"], [])}
            for group in _descriptions(exchange, "TargetGroup", arns)
        ]
    }


def _require(region: Region, arn: str) -> None:
    if ":loadbalancer/" in arn and arn not in region.elbv2.load_balancers:
        raise balancer_not_found()
    if ":targetgroup/" in arn and arn not in region.elbv2.target_groups:
        raise group_not_found()


@handles("elbv2", "AddTags")
def add_tags(exchange: Exchange) -> None:
    """moto stops at ten tags, where AWS allows fifty."""
    for arn in exchange.params["ResourceArns"]:
        _require(exchange.region, arn)
        exchange.region.elbv2.tagging_service.tag_resource(arn, exchange.params["Tags"])


@handles("elbv2", "DescribeTags")
def describe_tags(exchange: Exchange) -> Fields:
    elbv2, arns = exchange.region.elbv2, exchange.params["ResourceArns"]
    check_batch(arns)
    descriptions: list[Any] = []
    for arn in arns:
        _require(exchange.region, arn)
        tags = elbv2.tagging_service.list_tags_for_resource(arn)["Tags"]
        descriptions.append({"ResourceArn": arn, "Tags": tags})
    return {"TagDescriptions": descriptions}

"""What holds a load balancer or a target group."""

from why import scenes


def test_protection_and_an_endpoint_service_hold_a_load_balancer(aws, why, follow, net):
    balancer = aws.seed.load_balancer("partners", net.subnets, "network", protected=True)
    service = aws.seed.endpoint_service(balancer)
    unrelated = aws.seed.endpoint_service(aws.seed.load_balancer("other", net.subnets, "network"))

    answer = why(balancer)

    answer.shows(balancer, "deletion protection", "turn it off")
    answer.shows(balancer, f"endpoint service {service}", "reject its connections")
    answer.omits(unrelated)
    follow(answer)
    assert aws.exists(balancer)
    aws.elbv2.delete_load_balancer(LoadBalancerArn=balancer)


def test_listeners_and_rules_hold_a_target_group(aws, why, follow, net):
    seed = aws.seed
    balancer = seed.load_balancer("web", net.subnets)
    old, new = seed.target_group("old", net.vpc), seed.target_group("new", net.vpc)
    seed.listener(balancer, old, 8080)
    staying = seed.listener(balancer, new, 80)
    scenes.listener_rule(aws, staying, old)

    answer = why(old)

    answer.shows(old, "> listener :8080 of load balancer web")
    answer.shows(old, "a rule of listener :80 of load balancer web")
    assert len(answer.paths) == 2
    follow(answer)
    aws.elbv2.delete_target_group(TargetGroupArn=old)
    listeners = aws.elbv2.describe_listeners(LoadBalancerArn=balancer)["Listeners"]
    assert [listener["ListenerArn"] for listener in listeners] == [staying]


def test_a_controllers_listener_is_traced_to_its_ingress(why, left):
    (target_group,) = left.ingress("shop/web").target_groups

    answer = why(target_group)

    answer.shows("listener :80", "Ingress shop/web of cluster prod, which no longer exists")
    answer.offers("unmoor sweep")
    answer.omits("delete-listener")


def test_the_region_comes_from_an_arn(aws, why, net):
    balancer = aws.seed.load_balancer("web", net.subnets, protected=True)

    answer = why(balancer, env={"AWS_REGION": None, "AWS_DEFAULT_REGION": None})

    answer.offers(f"--region {aws.region}")

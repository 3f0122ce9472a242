"""Other services' ENIs and locks, where the description alone would give a wrong answer."""

from rig.aws import ACCOUNT_ID
from why import scenes

UUID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"


def test_service_enis_get_their_true_owner_and_outlook(aws, why, net):
    seed, subnet = aws.seed, net.subnets[0]
    service = {"attached": True, "requester": "111122223333", "requester_managed": True}
    dms = seed.eni(subnet, "DMSNetworkInterface")
    mount = seed.eni(subnet, "EFS mount target for fs-0a1b2c3d (fsmt-0e4f5a6b)", **service)
    scraper = seed.eni(subnet, tags={"AMPAgentlessScraper": ""}, **service)
    accelerator = seed.eni(subnet, type="global_accelerator_managed", **service)
    old_lambda = seed.eni(subnet, f"AWS Lambda VPC ENI: {UUID}", requester="AROAEXAMPLE:resize")
    # Neither of these two is marked as a service's, and neither may be deleted by hand.
    control_plane = seed.eni(subnet, "Amazon EKS old", attached=True, requester="AROA:AmazonEKS")
    transit = "Network Interface for Transit Gateway Attachment tgw-attach-0a1b"
    gateway = seed.eni(subnet, transit, type="transit_gateway", attached=True)
    pod_tags = {"eks:eni:owner": "eks-vpc-resource-controller"}
    branch = seed.eni(subnet, "aws-k8s-branch-eni", type="branch", attached=True, tags=pod_tags)

    answer = why(subnet)

    answer.shows(dms, "DMS", "[action:")
    answer.runs(f"delete-network-interface --network-interface-id {dms}")
    answer.shows(mount, "fs-0a1b2c3d")
    answer.shows(scraper, "Prometheus", "[action:")
    answer.offers("amp delete-scraper")
    answer.shows(accelerator, "Global Accelerator", "[action:")
    answer.shows(old_lambda, "Lambda")
    answer.shows(control_plane, "EKS cluster old")
    answer.shows(gateway, "tgw-attach-0a1b")
    answer.shows(branch, "branch")
    answer.spares(scraper, accelerator, control_plane, gateway, branch)
    answer.omits("unknown owner")


def test_only_a_function_that_exists_is_deleted(aws, why, net):
    subnet, group = net.subnets[0], aws.seed.security_group(net.vpc, "functions")
    scenes.lambda_function(aws, "resize", subnet, group)
    for name in ("resize", "deleted"):
        description = f"AWS Lambda VPC ENI-{name}-{UUID}"
        aws.seed.eni(subnet, description, type="lambda", attached=True, groups=[group])

    answer = why(subnet)

    answer.shows("Lambda function resize", "[action:")
    answer.offers("delete-function --function-name resize")
    answer.shows("Lambda function deleted", "[goes:")
    answer.omits("--function-name deleted", scenes.SECRET)


def test_a_vpc_link_holds_its_nlb_whether_or_not_its_endpoint_service_is_listed(aws, why, net):
    links = {}
    for name in ("listed", "unlisted", "unrelated"):
        nlb = aws.seed.load_balancer(name, net.subnets, "network")
        made = aws.client("apigateway").create_vpc_link(name=name, targetArns=[nlb])
        links[name] = nlb, made["id"]
    service = aws.seed.endpoint_service(links["listed"][0])
    unrelated = links.pop("unrelated")[1]

    answer = why(*(nlb for nlb, _ in links.values()))

    for nlb, link in links.values():
        answer.shows(nlb, "VPC link", link)
        answer.offers(f"apigateway delete-vpc-link --vpc-link-id {link}")
    answer.shows(service)
    answer.omits(unrelated)


def test_capabilities_and_vpc_links_that_cannot_be_read_are_no_all_clear(aws, why, net, kube):
    kube.serve(aws.seed.cluster("prod", net.subnets))
    nlb = aws.seed.load_balancer("partners", net.subnets, "network")
    aws.faults.deny("eks:ListCapabilities")
    aws.faults.deny("apigateway:*")

    answer = why("prod", nlb, "--account-id", ACCOUNT_ID, code=1)

    assert set(answer.not_checked) == {"eks:ListCapabilities", "apigateway:GET"}

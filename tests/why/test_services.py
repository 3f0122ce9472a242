"""What is read of other services, and what they are called. The core's tests have the decisions."""

from rig.aws import ACCOUNT_ID
from why import scenes

UUID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"


def test_services_are_named_and_their_functions_and_links_are_read(aws, why, net):
    seed, subnet = aws.seed, net.subnets[0]
    service = {"attached": True, "requester": "111122223333", "requester_managed": True}
    dms = seed.eni(subnet, "DMSNetworkInterface")
    mount = seed.eni(subnet, "EFS mount target for fs-0a1b2c3d (fsmt-0e4f5a6b)", **service)
    scraper = seed.eni(subnet, tags={"AMPAgentlessScraper": ""}, **service)
    accelerator = seed.eni(subnet, type="global_accelerator_managed", **service)
    scenes.lambda_function(aws, "resize", subnet, seed.security_group(net.vpc, "functions"))
    for name in ("resize", "deleted"):
        seed.eni(subnet, f"AWS Lambda VPC ENI-{name}-{UUID}", type="lambda", attached=True)
    nlb = seed.load_balancer("partners", net.subnets, "network")
    link = aws.client("apigateway").create_vpc_link(name="partners", targetArns=[nlb])["id"]
    endpoint_service = seed.endpoint_service(nlb)

    answer = why(subnet, nlb)

    answer.shows(dms, "DMS", "[action:")
    answer.shows(mount, "fs-0a1b2c3d")
    answer.shows(scraper, "Prometheus", "[action:")
    answer.offers("amp delete-scraper")
    answer.shows(accelerator, "Global Accelerator", "[action:")
    answer.shows("Lambda function resize", "[action:")
    answer.offers("delete-function --function-name resize")
    answer.shows("Lambda function deleted", "[goes:")
    answer.shows(nlb, endpoint_service, "VPC link", link)
    answer.offers(f"apigateway delete-vpc-link --vpc-link-id {link}")
    answer.omits(scenes.SECRET)


def test_capabilities_and_vpc_links_that_cannot_be_read_are_no_all_clear(aws, why, net, kube):
    kube.serve(aws.seed.cluster("prod", net.subnets))
    nlb = aws.seed.load_balancer("partners", net.subnets, "network")
    aws.faults.deny("eks:ListCapabilities")
    aws.faults.deny("apigateway:*")

    answer = why("prod", nlb, "--account-id", ACCOUNT_ID, code=1)

    assert set(answer.not_checked) == {"eks:ListCapabilities", "apigateway:GET"}

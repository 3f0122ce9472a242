"""A listener holds its certificate, and ACM names the listener's load balancer as the user."""

from moto.acm.exceptions import CertificateNotFound

from rig.aws import backend
from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.aws.calls import AwsError


@handles("acm", "DeleteCertificate")
def delete_certificate(exchange: Exchange) -> Fields:
    arn = exchange.params["CertificateArn"]
    if _balancers_using(arn, exchange):
        raise AwsError("ResourceInUseException", f"Certificate {arn} is in use.")
    return exchange.moto()


@handles("acm", "DescribeCertificate")
def describe_certificate(exchange: Exchange) -> Fields:
    arn = exchange.params["CertificateArn"]
    try:
        answer: Fields = backend.models("acm", exchange.call.region).get_certificate(arn).describe()
    except CertificateNotFound as error:
        raise AwsError("ResourceNotFoundException", f"Could not find certificate {arn}.") from error
    # moto names each listener instead, and goes on doing so after its deletion.
    others = [user for user in answer["Certificate"]["InUseBy"] if ":listener/" not in user]
    answer["Certificate"]["InUseBy"] = others + _balancers_using(arn, exchange)
    return answer


def _balancers_using(certificate: str, exchange: Exchange) -> list[str]:
    return [
        arn
        for arn, balancer in exchange.region.elbv2.load_balancers.items()
        if any(listener.certificate == certificate for listener in balancer.listeners.values())
    ]

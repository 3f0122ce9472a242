"""A listener holds its certificate."""

from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.aws.calls import AwsError


@handles("acm", "DeleteCertificate")
def delete_certificate(exchange: Exchange) -> Fields:
    arn = exchange.params["CertificateArn"]
    for balancer in exchange.region.elbv2.load_balancers.values():
        if any(listener.certificate == arn for listener in balancer.listeners.values()):
            raise AwsError("ResourceInUseException", f"Certificate {arn} is in use.")
    return exchange.moto()

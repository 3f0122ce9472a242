"""A zone's count of records, which moto cannot know: `dns` keeps them."""

from rig.aws import backend
from rig.aws.behaviour.exchange import Exchange, Fields, handles


@handles("route53", "ListHostedZones")
def list_zones(exchange: Exchange) -> Fields:
    answer, zones = exchange.moto(), backend.models("route53", "aws").zones
    for described in answer["HostedZones"]:
        zone = zones[described["Id"].rpartition("/")[2]]
        described["ResourceRecordSetCount"] = len(getattr(zone, "listed", zone.rrsets))
    return answer

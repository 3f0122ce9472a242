"""Unless it is asked for more, moto lists 15 launch templates and offers no next page.

It also shows only the tags that a template was made with.
"""

from rig.aws import backend
from rig.aws.behaviour.exchange import Exchange, Fields, handles


@handles("ec2", "DescribeLaunchTemplates")
def describe_templates(exchange: Exchange) -> Fields:
    for template in exchange.region.ec2.launch_templates.values():
        template.tags = template.get_tags()
    everything = {"MaxResults": len(exchange.region.ec2.launch_templates) + 1}
    return backend.invoke(exchange.call, exchange.params | everything)

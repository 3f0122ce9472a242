"""Makes a random refactor of a network, with new tags, changes of type and deliberate removals."""

import random

from plan.hcl import block, literal

PORTS = [22, 80, 443, 5432]


def tagged(kind: str, label: str, name: str, *lines: str) -> str:
    return block(f'resource "{kind}" "{label}"', *lines, f'tags = {{ Name = "{name}" }}')


def rules(label: str, ports: list[int], *, is_new_type: bool) -> str:
    shared = (
        f"for_each = toset({literal([str(port) for port in ports])})",
        "security_group_id = aws_security_group.app.id",
        "from_port = each.key",
        "to_port = each.key",
    )
    if is_new_type:
        header = f'resource "aws_vpc_security_group_ingress_rule" "{label}"'
        return block(header, *shared, 'ip_protocol = "tcp"', 'cidr_ipv4 = "10.0.0.0/8"')
    own = 'type = "ingress"', 'protocol = "tcp"', 'cidr_blocks = ["10.0.0.0/8"]'
    return block(f'resource "aws_security_group_rule" "{label}"', *shared, *own)


class NetworkRefactor:
    def __init__(self, seed: int) -> None:
        chance = random.Random(seed)
        self.octets = chance.sample(range(1, 20), 3)
        self.kept_octets = chance.sample(self.octets, 2)
        self.closed_port = chance.choice(PORTS)
        ports = chance.sample(PORTS, len(PORTS))
        split = chance.randint(1, len(ports) - 1)
        self.rule_blocks = {"first": ports[:split], "second": ports[split:]}

    def text_before(self) -> str:
        text = self._network("main", "old", self.octets)
        for label, ports in self.rule_blocks.items():
            text += rules(label, ports, is_new_type=False)
        return text

    def text_after(self) -> str:
        text = self._network("this", "new", self.kept_octets)
        for label, ports in self.rule_blocks.items():
            open_ports = [port for port in ports if port != self.closed_port]
            text += rules(label, open_ports, is_new_type=True)
        return text

    def _network(self, label: str, name: str, octets: list[int]) -> str:
        in_vpc = f"vpc_id = aws_vpc.{label}.id"
        cidrs = literal([f"10.8.{octet}.0/24" for octet in octets])
        subnets = f"count = {len(octets)}", in_vpc, f"cidr_block = {cidrs}[count.index]"
        return (
            tagged("aws_vpc", label, name, 'cidr_block = "10.8.0.0/16"')
            + tagged("aws_subnet", label, name + "-${count.index}", *subnets)
            + block('resource "aws_security_group" "app"', 'name = "app"', in_vpc)
        )

"""Refactors whose cure depends on the real AWS provider. crates/unmoor-plan has the tables."""

from plan.hcl import block, literal, single

NEW_RULE_TYPES = {
    "ingress": "aws_vpc_security_group_ingress_rule",
    "egress": "aws_vpc_security_group_egress_rule",
}


def log_group(label: str) -> str:
    return block(f'resource "aws_cloudwatch_log_group" "{label}"', 'name = "/audit"')


def test_a_log_of_a_targeted_apply_gets_no_import_of_this_states_own_object(applied, env):
    project = applied(log_group("old"), env=env)
    project.edit(log_group("new"))
    target = "-target=aws_cloudwatch_log_group.new"
    project.shell([f"terraform apply -auto-approve {target} > apply.log 2>&1"]).expect(1)

    from_log = project.explain("apply.log")

    assert project.written() == ""
    assert "aws_cloudwatch_log_group.old" in from_log.finding("exists")["why"]
    assert project.explain("--errors", "apply.log").kinds == {"moved"}

    project.fix.write_text(block("import", "to = aws_cloudwatch_log_group.new", 'id = "/audit"'))
    by_hand = project.unmoor(project.save_plan(), "--json", "--fail-on", "danger").expect(3)
    assert [danger["kind"] for danger in by_hand.json["dangers"]] == ["imported-and-destroyed"]


def test_an_inserted_subnet_and_a_renamed_suffix_destroy_nothing(applied, env):
    def configuration(suffix: str, *octets: int) -> str:
        cidr = literal([f"10.5.{octet}.0/24" for octet in octets]) + "[count.index]"
        each = f"count = {len(octets)}"
        in_vpc = "vpc_id = aws_vpc.v.id"
        return (
            block('resource "aws_vpc" "v"', 'cidr_block = "10.5.0.0/16"')
            + block('resource "aws_subnet" "s"', each, in_vpc, f"cidr_block = {cidr}")
            + block('resource "aws_route_table" "t"', each, in_vpc)
            + block(
                'resource "aws_route_table_association" "a"',
                each,
                "subnet_id = aws_subnet.s[count.index].id",
                "route_table_id = aws_route_table.t[count.index].id",
            )
            + block(f'resource "random_id" "{suffix}"', "byte_length = 4")
            + single("bucket", f"logs-${{random_id.{suffix}.hex}}")
        )

    project = applied(configuration("old", 0, 2), env=env)
    project.edit(configuration("new", 0, 1, 2))

    project.shell(project.explain().commands).expect(0)

    fates = project.next_plan()
    assert fates.destroyed == set()
    assert fates.created == {
        "aws_subnet.s[1]",
        "aws_route_table.t[1]",
        "aws_route_table_association.a[1]",
    }


def test_a_rule_with_several_peers_is_imported_peer_by_peer(applied, aws, env):
    def rules() -> list[dict]:
        found = aws.ec2.describe_security_group_rules()["SecurityGroupRules"]
        return sorted(found, key=lambda rule: rule["SecurityGroupRuleId"])

    cidrs = literal(["10.1.0.0/16", "10.2.0.0/16"])
    group = block('resource "aws_security_group" "db"', 'name = "db"')
    shared = "security_group_id = aws_security_group.db.id", "from_port = 5432", "to_port = 5432"
    old = new = group
    for way, new_type in NEW_RULE_TYPES.items():
        of_old = f'type = "{way}"', 'protocol = "tcp"', f"cidr_blocks = {cidrs}"
        old += block(f'resource "aws_security_group_rule" "{way}"', *shared, *of_old)
        of_new = f"for_each = toset({cidrs})", 'ip_protocol = "tcp"', "cidr_ipv4 = each.key"
        new += block(f'resource "{new_type}" "db"', *shared, *of_new)
    project = applied(old, env=env)
    before = rules()
    project.edit(new)

    report = project.explain()

    assert report.kinds == {"retyped"}, report.result
    assert ["create"] not in project.apply_without_destroying().values()
    assert rules() == before
    assert len(project.ids()) == 5
    assert "data" not in project.written()


def test_a_target_group_and_its_attachment_change_their_spelling(applied, env):
    def configuration(group_type: str, attachment_type: str) -> str:
        group = 'name = "web"', "port = 80", 'protocol = "HTTP"', 'target_type = "ip"'
        target = f"target_group_arn = {group_type}.web.arn", 'target_id = "10.5.0.7"', "port = 8080"
        return (
            block('resource "aws_vpc" "v"', 'cidr_block = "10.5.0.0/16"')
            + block(f'resource "{group_type}" "web"', *group, "vpc_id = aws_vpc.v.id")
            + block(f'resource "{attachment_type}" "web"', *target)
        )

    old = configuration("aws_alb_target_group", "aws_alb_target_group_attachment")
    project = applied(old, env=env)
    project.edit(configuration("aws_lb_target_group", "aws_lb_target_group_attachment"))

    assert project.explain().kinds == {"retyped"}

    fates = project.next_plan()
    assert (fates.destroyed, fates.created) == (set(), set())

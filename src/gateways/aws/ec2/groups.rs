//! Security groups, and the rules by which they refer to each other.

use aws_sdk_ec2::types;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::kinds::security_group::{NlbRule, Reference, SecurityGroup};

use super::{Filter, PAGE_SIZE, describe, tags};
use crate::gateways::aws::{Aws, owned};

impl Aws {
    pub async fn security_groups(&self, filter: Filter) -> Result<Vec<SecurityGroup>> {
        let request = || self.ec2().describe_security_groups().max_results(PAGE_SIZE);
        describe!(
            self,
            Action::DescribeSecurityGroups,
            filter,
            request(),
            security_groups,
            security_group
        )
    }

    /// Peered or transit VPCs whose rules refer to the group.
    pub async fn vpcs_referring_to(&self, group_id: &str) -> Result<Vec<String>> {
        let send = || {
            self.ec2()
                .describe_security_group_references()
                .group_id(group_id)
                .send()
        };
        let answer = found(self.call(Action::DescribeSecurityGroupReferences, send).await)?;
        let references = answer
            .and_then(|answer| answer.security_group_reference_set)
            .unwrap_or_default();
        Ok(references
            .into_iter()
            .filter_map(|reference| reference.referencing_vpc_id)
            .collect())
    }
}

fn nlb_rules(group: &types::SecurityGroup) -> Vec<NlbRule> {
    let mut rules = Vec::new();
    for rule in group.ip_permissions() {
        let v4 = rule
            .ip_ranges()
            .iter()
            .map(|range| (range.cidr_ip(), range.description()));
        let v6 = rule
            .ipv6_ranges()
            .iter()
            .map(|range| (range.cidr_ipv6(), range.description()));
        for (cidr, description) in v4.chain(v6) {
            let purpose = description.and_then(|text| text.strip_prefix("kubernetes.io/rule/nlb/")?.split_once('='));
            let Some(("client" | "health", balancer_name)) = purpose else {
                continue;
            };
            rules.push(NlbRule {
                group_id: owned(group.group_id()),
                balancer_name: balancer_name.into(),
                protocol: owned(rule.ip_protocol()),
                from_port: rule.from_port(),
                to_port: rule.to_port(),
                cidr: owned(cidr),
            });
        }
    }
    rules
}

fn security_group(group: &types::SecurityGroup) -> SecurityGroup {
    let id = owned(group.group_id());
    let mut references = Vec::new();
    for (egress, rules) in [(false, group.ip_permissions()), (true, group.ip_permissions_egress())] {
        for rule in rules {
            references.extend(rule.user_id_group_pairs().iter().map(|pair| Reference {
                holder: id.clone(),
                target: owned(pair.group_id()),
                egress,
                protocol: owned(rule.ip_protocol()),
                from_port: rule.from_port(),
                to_port: rule.to_port(),
            }));
        }
    }
    SecurityGroup {
        id,
        vpc_id: owned(group.vpc_id()),
        account: owned(group.owner_id()),
        name: owned(group.group_name()),
        description: owned(group.description()),
        references,
        nlb_rules: nlb_rules(group),
        tags: tags(group.tags()),
    }
}

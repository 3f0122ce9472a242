//! All that `why` can be asked about an account.

use std::collections::BTreeMap;

use super::account::{Account, SECOND_BLOCK, SUBNET, ZONE};
use crate::base::fact::Fact;
use crate::kinds::vpc::PartKind;
use crate::scenes::HERE;
use crate::snapshot::Located;
use crate::why::SubjectKind;

/// The IDs of that kind, each with what the inventory would find for it. Some kinds are not looked up.
pub fn of_kind(kind: SubjectKind, account: &Account) -> Vec<(String, Option<Located>)> {
    let network = account.network();
    let outside = &account.snapshot.outside_vpc;
    let balancers = network.load_balancers.items();
    let subnets = network.contents.subnets.items();
    let mut found = Vec::new();
    let mut add = |id: &str, located| found.push((id.to_owned(), Some(located)));
    match kind {
        SubjectKind::Cluster | SubjectKind::Workloads | SubjectKind::Access => return vec![("prod".into(), None)],
        SubjectKind::Provider => return vec![("helm_release.shop".into(), None)],
        SubjectKind::StackRole => return vec![("NodeRole".into(), None)],

        SubjectKind::Vpc | SubjectKind::PublicAddresses => add(HERE, Located::Vpc),
        SubjectKind::Subnet => add(SUBNET, Located::Subnet(subnets[0].clone())),
        SubjectKind::CidrBlock => {
            let block = SECOND_BLOCK.parse().unwrap();
            add(
                "vpc-cidr-assoc-1",
                Located::CidrBlock(block, HERE.into(), subnets.to_vec()),
            );
        }
        SubjectKind::SecurityGroup => {
            for group in network
                .security_groups
                .items()
                .iter()
                .filter(|group| group.vpc_id == HERE)
            {
                add(
                    &group.id,
                    Located::SecurityGroup(group.clone(), Fact::Known(BTreeMap::new())),
                );
            }
        }
        SubjectKind::Eni => {
            for eni in network.enis.items() {
                add(&eni.id, Located::Eni(eni.clone()));
            }
        }
        SubjectKind::ElasticIp => {
            for eni in network.enis.items() {
                for id in eni
                    .public_addresses
                    .iter()
                    .filter_map(|address| address.allocation_id.as_ref())
                {
                    add(id, Located::ElasticIp(Some(eni.clone())));
                }
            }
        }
        SubjectKind::InternetGateway | SubjectKind::NatGateway => {
            let wanted = if kind == SubjectKind::NatGateway {
                PartKind::NatGateway
            } else {
                PartKind::InternetGateway
            };
            for gateway in network.contents.parts.get(&wanted).into_iter().flat_map(Fact::items) {
                add(&gateway.id, Located::Gateway(gateway.clone()));
            }
        }
        SubjectKind::LoadBalancer => {
            for balancer in balancers {
                add(&balancer.id, Located::LoadBalancer(balancer.clone()));
            }
        }
        SubjectKind::Listener => {
            for balancer in balancers.iter().filter(|balancer| balancer.is_application()) {
                add(&balancer.id, Located::Listener(balancer.clone(), Some(443)));
            }
        }
        SubjectKind::TargetGroup => {
            for group in network.target_groups.items() {
                let forwarders = account.forwarders.get(&group.arn).cloned().unwrap_or_default();
                add(&group.arn, Located::TargetGroup(group.clone(), Fact::Known(forwarders)));
            }
        }
        SubjectKind::Certificate => {
            let mut users = balancers.to_vec();
            users.retain(|balancer| balancer.vpc_id == HERE);
            let arns = users.iter().map(|balancer| balancer.id.clone()).collect();
            add("certificate", Located::Certificate(arns, users));
        }
        SubjectKind::HostedZone => add(ZONE, Located::HostedZone(outside.dns_records.items().to_vec())),
        SubjectKind::Role => add("nodes", Located::Role(account.profiles.clone())),
        SubjectKind::LogGroup => {
            for group in outside.log_groups.items() {
                add(&group.name, Located::LogGroup(group.clone()));
            }
        }
        SubjectKind::OidcProvider => add(
            "provider",
            Located::OidcProvider(true, Fact::Known(vec!["prod".into()])),
        ),
    }
    found
}

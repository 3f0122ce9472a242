//! The strangers that hold a hosted zone or a certificate.

use super::strangers::Suspect;
use super::{Fate, Region, What};
use crate::base::ids::Arn;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::{Resource, ResourceKind};
use crate::terraform::state::{self, StateResource};

/// These use a certificate through a load balancer or a distribution in one of AWS's own accounts.
const CUSTOM_DOMAINS: [&str; 3] = [
    "aws_api_gateway_domain_name",
    "aws_apigatewayv2_domain_name",
    "aws_cognito_user_pool_domain",
];

impl<'a> Region<'a, '_> {
    /// `records` lack the zone's own NS and SOA.
    pub(super) fn check_zone(&mut self, zone: &'a StateResource, records: &[DnsRecord]) {
        if zone.frees_itself || self.hooks.has_gap {
            return;
        }
        // Without them the guard cannot tell that a cluster's name is dead, and would seem to spare every record.
        let snapshot = self.snapshot;
        if let Some(gap) = snapshot.outside_vpc.instances.gap() {
            self.note_gap(gap);
            return;
        }
        for record in records {
            let id = state::record_id(record);
            if self.stack.named(&["aws_route53_record"], &id).is_some() {
                continue;
            }
            let fate = self
                .fate(&[id], &[zone])
                .unwrap_or_else(|| self.fate_unswept(&[record.id()], None));
            let name = match &record.set_identifier {
                Some(set) => format!("{} {} {set}", record.name, record.record_type),
                None => format!("{} {}", record.name, record.record_type),
            };
            self.add(What::Resource(ResourceKind::DnsRecord), &name, zone, fate);
        }
    }

    /// `balancers` are those of the users that exist.
    pub(super) fn check_certificate(
        &mut self,
        certificate: &'a StateResource,
        users: &[String],
        balancers: &[LoadBalancer],
    ) {
        let snapshot = self.snapshot;
        for user in users {
            if self.is_terraforms_use(certificate, user) {
                continue;
            }
            let Some(name) = balancer_name(user, &snapshot.account) else {
                self.add(What::CertificateUser, user, certificate, Fate::by_hand());
                continue;
            };
            // The listing of a VPC has the tags too.
            let networks = snapshot.networks.values().flatten();
            let mut known = networks
                .flat_map(|network| network.load_balancers.items())
                .chain(balancers);
            let is_it = |balancer: &&LoadBalancer| {
                balancer.id == name || balancer.id.ends_with(&format!(":loadbalancer/{name}"))
            };
            match known.find(is_it) {
                Some(balancer) if self.own_balancer(balancer).is_some() => {}
                Some(balancer) => {
                    let what = What::Resource(Resource::from(balancer).kind);
                    let mut suspect = Suspect::new(what, &balancer.id, balancer.proof());
                    suspect.held.push(certificate);
                    suspect.goes_by_itself = self.goes_with_object(suspect.proof.as_ref());
                    self.judge(suspect, Some(&balancer.vpc_id));
                }
                // ACM lists a load balancer for a while after its deletion.
                None => self.add(What::CertificateUser, user, certificate, Fate::GoesByItself),
            }
        }
    }

    fn is_terraforms_use(&self, certificate: &StateResource, user: &str) -> bool {
        let account = &self.snapshot.account;
        let is_elsewhere = Arn::parse(user).is_some_and(|arn| arn.account != account.as_str());
        let listeners = balancer_name(user, account).map(|name| format!(":listener/{name}/"));
        let makes_that_use = |resource: &StateResource| {
            let is_domain = is_elsewhere && CUSTOM_DOMAINS.contains(&resource.kind.as_str());
            let is_listener = listeners
                .as_ref()
                .is_some_and(|start| resource.id.contains(start.as_str()));
            (is_domain || is_listener) && resource.goes_before(certificate)
        };
        self.stack.find(user).is_some() || self.stack.all().iter().any(makes_that_use)
    }
}

/// `app/web/0123`, or a Classic load balancer's name, from the ARN of one of the account's.
fn balancer_name<'a>(arn: &'a str, account: &str) -> Option<&'a str> {
    let arn = Arn::parse(arn).filter(|arn| arn.account == account)?;
    arn.resource.strip_prefix("loadbalancer/")
}

//! From a blocked resource to its root causes, and the commands that remove them.

mod access;
mod balancers;
mod cluster;
mod compute;
mod context;
mod failures;
mod follow;
mod groups;
mod guardduty;
mod others;
mod owners;
mod question;
mod script;
mod sources;
mod subject;
#[cfg(test)]
mod tests;
mod tree;
mod vpc;
mod workloads;
mod zones;

use serde::Serialize;

use self::context::Context;
use crate::base::exit::Exit;
use crate::base::fact::Gap;
use crate::guard::Condition;
use crate::kinds::vpc::PartKind;
use crate::remedy::EniPlace;
use crate::snapshot::{Located, Snapshot};
use crate::terraform::state::Managed;

pub use self::{
    failures::{Failures, MOST_SUBJECTS, failures},
    follow::clusters_behind,
    question::Question,
    script::Command,
    subject::{Subject, SubjectKind},
    tree::{About, Advice, Node, Outlook, Pace, SweepAction, Topic},
    workloads::KUBERNETES_KINDS,
    zones::is_balancer_host,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    Clear,
    Blocked,
    Incomplete,
}

impl Finding {
    pub fn exit(self) -> Exit {
        match self {
            Self::Clear => Exit::Done,
            Self::Blocked => Exit::Blocked,
            Self::Incomplete => Exit::Failed,
        }
    }
}

pub struct Answer {
    pub status: Finding,
    pub trees: Vec<Node>,
    pub commands: Vec<Command>,
    /// The part of the state that the trees show.
    pub state_used: Managed,
}

pub fn explain(question: &Question, snapshot: &Snapshot) -> Answer {
    let context = Context::new(question, snapshot);
    let trees: Vec<Node> = question.subjects.iter().map(|subject| context.tree(subject)).collect();
    let may_be_elsewhere = |tree: &Node| absence_is_confirmed(tree) == Some(false);
    let has_gaps = trees
        .iter()
        .flat_map(Node::all_advice)
        .any(|advice| advice.outlook() == Outlook::NotChecked || *advice == Advice::NoCauseFound);
    let status = if trees.iter().any(|tree| tree.blocks() && !may_be_elsewhere(tree)) {
        Finding::Blocked
    } else if has_gaps || trees.iter().any(may_be_elsewhere) || !question.unexplained.is_empty() {
        Finding::Incomplete
    } else {
        Finding::Clear
    };
    let commands = script::script(trees.iter().flat_map(Node::all).flat_map(|node| &node.steps).collect());
    Answer {
        status,
        trees,
        commands,
        state_used: context.state_used.take(),
    }
}

/// `None` if the subject exists.
fn absence_is_confirmed(tree: &Node) -> Option<bool> {
    tree.children.iter().find_map(|cause| match cause.about {
        About::Absent { confirmed, .. } => Some(confirmed),
        _ => None,
    })
}

impl Context<'_> {
    fn tree(&self, subject: &Subject) -> Node {
        let id = &subject.id;
        let causes = self
            .causes(subject)
            .unwrap_or_else(|gap| vec![Topic::Itself.not_checked(gap)]);
        let mut tree = About::Subject(subject.kind, id.clone()).node().with(causes);
        // A provider's ID is its address already.
        if subject.kind != SubjectKind::Provider {
            tree.address = subject
                .address
                .clone()
                .or_else(|| self.address_of(subject.kind.traits().types, id));
        }
        let advice = tree.all_advice();
        if absence_is_confirmed(&tree).is_none() && advice.iter().all(|advice| advice.outlook() == Outlook::Note) {
            let is_from_log = subject.engine.is_some();
            tree.advice = Some(if is_from_log {
                Advice::NoCauseFound
            } else {
                Advice::NothingBlocks {
                    has_state: advice.contains(&&Advice::Terraforms),
                }
            });
        }
        let tree = match subject.kind {
            SubjectKind::Vpc => tree.await_enis(EniPlace::Vpc(id.clone())),
            SubjectKind::Subnet => tree.await_enis(EniPlace::Subnet(id.clone())),
            SubjectKind::SecurityGroup => tree.await_enis(EniPlace::SecurityGroup(id.clone())),
            _ => tree,
        };
        match subject.kind {
            // The cluster of a Helm release that will not go may well be meant to stay.
            SubjectKind::Workloads => tree.only_if(Some(&Condition::ClusterGoesToo)),
            // Their commands delete nothing.
            SubjectKind::Access | SubjectKind::StackRole => tree,
            _ if subject.doomed => tree,
            _ => tree.only_if(Some(&Condition::AllIsDoomed(id.clone()))),
        }
    }

    fn causes(&self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let id = subject.id.as_str();
        match subject.kind {
            SubjectKind::Cluster => return self.cluster(subject),
            SubjectKind::Workloads => return self.workloads(subject),
            SubjectKind::Provider => return Ok(self.lost_provider(subject)),
            SubjectKind::Access => return self.lost_access(subject),
            SubjectKind::StackRole => return Ok(self.stack_role(id)),
            _ => {}
        }
        let Some(located) = self.snapshot.subjects.get(&subject.key()).ok_or(Gap::NotRead)?.get()? else {
            return Ok(vec![self.absence(subject, false)]);
        };
        Ok(match located {
            Located::Vpc if subject.kind == SubjectKind::PublicAddresses => self.inside(id)?.public_addresses(),
            Located::Vpc => self.inside(id)?.vpc(),
            Located::Subnet(subnet) => self.inside(&subnet.vpc_id)?.subnet(id),
            Located::SecurityGroup(group, peers) => self.inside(&group.vpc_id)?.security_group(group, peers),
            Located::Eni(eni) => self.inside(&eni.vpc_id)?.eni(eni),
            Located::Gateway(gateway) => match (gateway.kind, &gateway.vpc_id) {
                (PartKind::InternetGateway, Some(vpc_id)) => self.inside(vpc_id)?.public_addresses(),
                (PartKind::InternetGateway, None) => Vec::new(),
                _ if gateway.deleting => vec![About::IsBeingDeleted.advise(Advice::GoesInMinutes)],
                _ => vec![About::NatParts.advise(Advice::NatHolds)],
            },
            Located::LoadBalancer(balancer) if subject.is_balancer_name() => {
                self.inside(&balancer.vpc_id)?.awaited_balancer(&balancer.id)?
            }
            Located::LoadBalancer(balancer) => self.inside(&balancer.vpc_id)?.locks(balancer),
            // A Lambda function's target group is in no VPC.
            Located::TargetGroup(group, forwarders) => self
                .inside(&group.vpc_id)
                .unwrap_or_else(|_| self.outside_vpcs())
                .target_group(group, forwarders),
            Located::Listener(balancer, port) => self.inside(&balancer.vpc_id)?.target_groups_holding(balancer, *port),
            Located::Certificate(users, balancers) => self.certificate(users, balancers)?,
            Located::ElasticIp(Some(eni)) => self.inside(&eni.vpc_id)?.holder_of_address(eni, id),
            Located::ElasticIp(None) => Vec::new(),
            Located::HostedZone(records) => self.hosted_zone(records),
            Located::Role(profiles) => self.role(id, profiles),
            Located::CidrBlock(block, vpc_id, subnets) => self.inside(vpc_id)?.subnets_within(block, subnets),
            Located::LogGroup(group) => self.log_group(subject, group),
            Located::OidcProvider(exists, users) => self.oidc_provider(subject, *exists, users),
        })
    }
}

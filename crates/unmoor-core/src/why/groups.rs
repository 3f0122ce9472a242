//! What holds a security group.

use std::collections::BTreeMap;

use super::context::Explainer;
use super::owners::Blocked;
use super::script::{Order, Step};
use super::subject::SubjectKind;
use super::tree::{About, Advice, Node, SweepAction, Topic};
use crate::base::fact::Fact;
use crate::guard::{Condition, Ruling};
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::remedy::Remedy;
use crate::terraform::state;

impl Explainer<'_, '_> {
    /// `peers` are the groups of the VPCs that AWS says refer to it.
    pub(super) fn security_group(
        &self,
        group: &SecurityGroup,
        peers: &Fact<BTreeMap<String, Vec<SecurityGroup>>>,
    ) -> Vec<Node> {
        if group.name == "default" {
            return vec![About::IsDefaultGroup.advise(Advice::DefaultGroup)];
        }
        let network = self.network;
        let enis = self.holds.enis_on(&group.id);
        let mut nodes = Vec::from_iter(Topic::Enis.gap(&network.enis));
        nodes.extend(self.enis(&enis, Blocked::Group));

        nodes.extend(Topic::Rules.gap(&network.security_groups));
        nodes.extend(self.rules_on(&group.id));
        nodes.extend(Topic::PeeredRules.nodes(peers, |peers| {
            peers
                .iter()
                .flat_map(|(vpc_id, groups)| self.peered_rules(&group.id, vpc_id, groups))
                .collect()
        }));
        nodes
    }

    fn rules_on(&self, id: &str) -> Vec<Node> {
        self.holds
            .rules_on(id)
            .into_iter()
            .map(|(holder, reference)| self.rule(holder, reference, None))
            .collect()
    }

    fn peered_rules(&self, id: &str, vpc_id: &str, groups: &[SecurityGroup]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for holder in groups {
            for reference in holder.references.iter().filter(|reference| reference.target == id) {
                nodes.push(self.rule(holder, reference, Some(vpc_id)));
            }
        }
        if nodes.is_empty() {
            nodes.push(About::HiddenRule { peer: vpc_id.into() }.advise(Advice::PeerMustRevoke));
        }
        nodes
    }

    fn rule(&self, holder: &SecurityGroup, reference: &Reference, peer: Option<&str>) -> Node {
        let about = About::Rule {
            reference: reference.clone(),
            holder_name: holder.name.clone(),
            peer: peer.map(str::to_owned),
        };
        if let Some(node) =
            self.context
                .node_if_in_state(&about, &[state::RULE], &state::rule_id(&holder.id, &reference.target))
        {
            return node;
        }
        // Terraform deletes a group's rules with the group, and knows in which order.
        let group_types = SubjectKind::SecurityGroup.traits().types;
        if let Some(address) = self.context.address_of(group_types, &holder.id)
            && self.context.address_of(group_types, &reference.target).is_some()
        {
            return Node {
                address: Some(address),
                ..about.advise(Advice::Terraforms)
            };
        }
        if let Some(sweep) = self.sweep_of(&holder.id).or_else(|| self.sweep_of(&reference.target)) {
            return about.advise(Advice::Swept(SweepAction::Removed)).with_steps(sweep);
        }
        let revocation = self.judge_with_users(Remedy::RevokeReference(reference.clone()), &reference.target);
        about.advise(Advice::Revoke).change(Order::Detach, revocation)
    }

    /// A group, and the rules that admit it, carry the traffic of a load balancer that still serves a successor.
    fn judge_with_users(&self, remedy: Remedy, group_id: &str) -> Ruling {
        let ruling = self.judge(remedy);
        if self
            .holds
            .balancers_on(group_id)
            .iter()
            .any(|balancer| self.view.serving_others.contains(&balancer.id))
        {
            return ruling.only_if(Some(&Condition::NothingNeedsIt));
        }
        ruling
    }

    /// A group that stands in its VPC's way.
    pub(super) fn doomed_group(&self, group: &SecurityGroup) -> Node {
        let about = About::SecurityGroup {
            id: group.id.clone(),
            name: group.name.clone(),
        };
        if let Some(node) = self
            .context
            .node_if_in_state(&about, SubjectKind::SecurityGroup.traits().types, &group.id)
        {
            return node.with(self.rules_on(&group.id));
        }
        let proof = group.proof();
        if let Some(source) = self.live_source(proof.as_ref()) {
            return about.node().with([source]);
        }
        // Each rule that refers to it has a node and a command of its own.
        let deletion = self.judge_with_users(
            Remedy::DeleteSecurityGroup {
                id: group.id.clone(),
                revoke: Vec::new(),
            },
            &group.id,
        );
        let condition = deletion.condition();
        let (advice, steps) = match self.sweep_of(&group.id) {
            Some(sweep) => (Advice::Swept(SweepAction::Deleted), sweep),
            None => (Advice::Delete, vec![Step::change(Order::DeleteParts, deletion)]),
        };
        let node = about
            .node()
            .with(self.rules_on(&group.id))
            .with_steps(steps)
            .only_if(condition.as_ref());
        match proof {
            Some(proof) => node.with([self.origin(&proof).advise(advice)]),
            None => node.advise(advice),
        }
    }
}

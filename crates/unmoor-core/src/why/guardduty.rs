//! GuardDuty's security group, which outlives its endpoint and would fail the next destroy.

use super::context::Explainer;
use super::script::Order;
use super::subject::SubjectKind;
use super::tree::{About, Advice, Node};
use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::eni::Eni;
use crate::remedy::{EniPlace, Remedy, Wait};

impl Explainer<'_, '_> {
    /// `eni` is one of the endpoint's. There is no node if anything else uses the group, or Terraform manages it.
    pub(super) fn guardduty_group(&self, endpoint: &Owner, eni: &Eni) -> Option<Node> {
        let groups = self.holds.groups_of(eni);
        let group = groups.into_iter().find(|group| group.is_guarddutys())?;
        let users = self.holds.enis_on(&group.id);
        let has_other_users = users.iter().any(|user| Owner::roughly(user).id != endpoint.id);
        let is_referred_to = !self.holds.rules_on(&group.id).is_empty();
        let types = SubjectKind::SecurityGroup.traits().types;
        if has_other_users || is_referred_to || self.context.address_of(types, &group.id).is_some() {
            return None;
        }
        let deletion = self.judge(Remedy::DeleteSecurityGroup {
            id: group.id.clone(),
            revoke: Vec::new(),
        });
        let endpoint_condition = self.judge(Remedy::DeleteEndpoint(endpoint.id.clone()?)).condition();
        let condition = deletion.condition().or(endpoint_condition);
        // The endpoint has ENIs in other subnets too.
        let wait = Wait::Enis {
            place: EniPlace::SecurityGroup(group.id.clone()),
            also: vec![OwnerKind::Guardduty],
        };
        let about = About::SecurityGroup {
            id: group.id.clone(),
            name: group.name.clone(),
        };
        let node = about.advise(Advice::Delete).wait(Order::AwaitEnis, wait);
        Some(node.change(Order::DeleteParts, deletion).only_if(condition.as_ref()))
    }
}

//! Why an API server no longer knows the identity that runs the destroy.

use super::context::Context;
use super::script::Order;
use super::subject::Subject;
use super::tree::{About, Advice, Node};
use crate::base::fact::Gap;
use crate::remedy::Remedy;
use crate::snapshot::Obstacle;

impl Context<'_> {
    pub(super) fn lost_access(&self, subject: &Subject) -> Result<Vec<Node>, Gap> {
        let (name, deleted) = match subject.id.split_once(':') {
            Some((name, principal)) => (name, Some(principal.to_owned())),
            None => (subject.id.as_str(), None),
        };
        if self.snapshot.cluster(name)?.is_none() {
            return Ok(vec![self.absence(subject, false)]);
        }
        let contents = self.snapshot.cluster_contents.get(name).ok_or(Gap::NotRead)?;
        let refused_caller = match contents.unusable.as_ref().map(|unusable| &unusable.cause) {
            Some(Obstacle::UnknownCaller(caller)) => Some(caller),
            _ => None,
        };
        // An entry needs a role's own ARN, whose path a session's ARN lacks.
        let user = refused_caller.filter(|caller| caller.contains(":user/"));
        let principal = deleted.clone().or_else(|| user.cloned());
        let creation = self.judge(Remedy::CreateAccessEntry {
            cluster: name.into(),
            principal: principal.clone(),
        });
        let grant = self.judge(Remedy::GrantClusterAdmin {
            cluster: name.into(),
            principal,
        });
        let entry = About::AccessEntry(deleted)
            .advise(Advice::RestoreAccess)
            .change(Order::Unlock, creation)
            .change(Order::Unlock, grant);

        let mut nodes = vec![entry];
        // unmoor's own token is new. If that is refused too, an old one was not the cause.
        if refused_caller.is_none() {
            nodes.push(About::ExpiredToken.advise(Advice::RenewToken));
        }
        if let Some(unusable) = &contents.unusable {
            let advice = if refused_caller.is_some() {
                Advice::RestoreAccess
            } else {
                Advice::NoApiServer
            };
            nodes.push(About::ApiServer(unusable.clone()).advise(advice));
        }
        Ok(nodes)
    }
}

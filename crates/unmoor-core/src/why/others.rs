//! What is stuck beyond the VPC: certificates, roles, log groups and providers.

use super::context::Context;
use super::script::Order;
use super::subject::{Subject, SubjectKind};
use super::tree::{About, Advice, Node, Topic};
use crate::base::fact::{Fact, Gap};
use crate::eni_owner::OwnerKind;
use crate::guard::Condition;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::outside_vpc::instance_profiles::InstanceProfile;
use crate::kinds::outside_vpc::log_groups::LogGroup;
use crate::remedy::{Remedy, StateChange};
use crate::terraform::address;

impl Context<'_> {
    pub(super) fn certificate(&self, users: &[String], balancers: &[LoadBalancer]) -> Result<Vec<Node>, Gap> {
        let elb_here = format!(
            ":elasticloadbalancing:{}:{}:",
            self.snapshot.region, self.snapshot.account
        );
        let mut nodes = Vec::new();
        for arn in users {
            // A Classic load balancer's ARN ends in its name.
            let has_arn = |balancer: &&LoadBalancer| {
                balancer.id == *arn || arn.ends_with(&format!(":loadbalancer/{}", balancer.id))
            };
            nodes.push(match balancers.iter().find(has_arn) {
                Some(balancer) => self.certificate_user(balancer)?,
                // ACM lists a load balancer for a while after its deletion.
                None if arn.contains(&elb_here) => About::Arn(arn.clone()).advise(Advice::OwnerDeleted(OwnerKind::Alb)),
                None => About::Arn(arn.clone()).advise(Advice::StopUsingCertificate),
            });
        }
        Ok(nodes)
    }

    fn certificate_user(&self, balancer: &LoadBalancer) -> Result<Node, Gap> {
        let about = About::LoadBalancer(balancer.id.clone());
        let types = [SubjectKind::LoadBalancer.traits().types, &["aws_elb"]].concat();
        if let Some(node) = self.node_if_in_state(&about, &types, &balancer.id) {
            return Ok(node);
        }
        let explainer = self.inside(&balancer.vpc_id)?;
        let Some(tagged) = explainer.holds.balancer(&balancer.id) else {
            let unchecked = Topic::Maker.gap(&explainer.network.load_balancers);
            return Ok(about.advise(Advice::StopUsingCertificate).with(unchecked));
        };
        let node = explainer.doomed_balancer(about, tagged, Advice::StopUsingCertificate);
        // Only a dead cluster's load balancer is known to be unwanted. Any other can change its certificate.
        Ok(match explainer.view.sweeper_of(&balancer.id) {
            Some(_) => node,
            None => node.only_if(Some(&Condition::NothingNeedsIt)),
        })
    }

    /// The log has only the role's logical ID, which IAM does not know.
    pub(super) fn stack_role(&self, id: &str) -> Vec<Node> {
        let (stack, logical_id) = id.split_once('/').unwrap_or(("STACK", id));
        let removal = self.judge(Remedy::RemoveRoleFromProfile {
            profile: "PROFILE".into(),
            role: "ROLE".into(),
        });
        let node = About::UnknownProfile.advise(Advice::FindRole {
            stack: stack.into(),
            logical_id: (logical_id != "unknown").then(|| logical_id.to_owned()),
            account: self.snapshot.account.clone(),
        });
        vec![node.change(Order::DeleteOwners, removal.only_if(Some(&Condition::Incomplete)))]
    }

    pub(super) fn role(&self, name: &str, profiles: &[InstanceProfile]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for profile in profiles {
            let about = About::InstanceProfile(profile.name.clone());
            if let Some(node) = self.node_if_in_state(&about, &["aws_iam_instance_profile"], &profile.name) {
                nodes.push(node);
            } else {
                let removal = Remedy::RemoveRoleFromProfile {
                    profile: profile.name.clone(),
                    role: name.into(),
                };
                nodes.push(
                    about
                        .advise(Advice::RemoveRole)
                        .change(Order::DeleteOwners, self.judge(removal)),
                );
            }
        }
        nodes
    }

    /// EKS delivers late logs after Terraform has deleted the group, and so makes it again.
    pub(super) fn log_group(&self, subject: &Subject, group: &LogGroup) -> Vec<Node> {
        let import = StateChange::Import {
            address: valid_address(subject),
            id: group.name.clone(),
        };
        let import = self.judge(Remedy::Terraform(subject.engine.unwrap_or_default(), import));
        let deletion = self.judge(Remedy::DeleteOutside {
            kind: OutsideKind::LogGroup,
            id: group.name.clone(),
            parts: Vec::new(),
        });
        let node = About::LogGroupExists {
            looks_recreated: !group.has_retention,
        }
        .advise(Advice::ImportOrDelete);
        let deletion = deletion.only_if(Some(&Condition::Instead));
        vec![node.change(Order::MendState, import).change(Order::MendState, deletion)]
    }

    /// Forgetting is right only if the cluster is gone or going, which the log does not show.
    pub(super) fn lost_provider(&self, subject: &Subject) -> Vec<Node> {
        let forget = StateChange::Forget {
            address: valid_address(subject),
        };
        let forget = self.judge(Remedy::Terraform(subject.engine.unwrap_or_default(), forget));
        let node = About::NoClusterAddress.advise(Advice::ForgetOrConfigure);
        vec![node.change(Order::MendState, forget.only_if(Some(&Condition::ClusterGoesToo)))]
    }

    /// Nothing holds a provider. The trouble is one that goes while its cluster's controllers still need it.
    pub(super) fn oidc_provider(&self, subject: &Subject, exists: bool, users: &Fact<Vec<String>>) -> Vec<Node> {
        let mut nodes = Vec::new();
        if !exists {
            nodes.push(self.absence(subject, !users.items().is_empty()));
        }
        nodes.extend(Topic::OidcUsers.gap(users));
        for cluster in users.items() {
            let advice = if exists {
                Advice::ProviderLast
            } else {
                Advice::ControllersLackAws {
                    cluster: cluster.clone(),
                }
            };
            nodes.push(About::OidcUser(cluster.clone()).advise(advice));
        }
        nodes
    }
}

fn valid_address(subject: &Subject) -> Option<String> {
    subject.address.clone().filter(|address| address::is_valid(address))
}

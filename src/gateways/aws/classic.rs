//! Classic load balancers, presented as the records of the current API.

use std::time::Duration;

use aws_sdk_elasticloadbalancing::{Client, types};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::load_balancer::LoadBalancer;
use unmoor_core::kinds::target_group::{Target, TargetState};

use super::balancing::PAGE_SIZE;
use super::{Aws, created, owned};

fn instance(id: &str) -> types::Instance {
    types::Instance::builder().instance_id(id).build()
}

impl Aws {
    pub fn classic(&self) -> &Client {
        self.classic.get_or_init(|| Client::new(&self.config))
    }

    pub(super) async fn list_classic(&self, name: Option<&str>) -> Result<Vec<LoadBalancer>> {
        let request = || match name {
            Some(name) => self.classic().describe_load_balancers().load_balancer_names(name),
            None => self.classic().describe_load_balancers().page_size(PAGE_SIZE),
        };
        let convert = |balancer: &types::LoadBalancerDescription| LoadBalancer {
            id: owned(balancer.load_balancer_name()),
            name: owned(balancer.load_balancer_name()),
            vpc_id: owned(balancer.vpc_id()),
            dns_name: owned(balancer.dns_name()),
            created: created(balancer.created_time()),
            group_ids: balancer.security_groups().to_vec(),
            subnet_ids: balancer.subnets().to_vec(),
            tags: Tags::default(),
        };
        let send = |marker| request().set_marker(marker).send();
        self.pages(Action::ClassicDescribeLoadBalancers, send, |page| {
            (
                page.load_balancer_descriptions().iter().map(convert).collect(),
                page.next_marker,
            )
        })
        .await
    }

    pub(super) async fn classic_tags(&self, names: &[String]) -> Result<Vec<(String, Tags)>> {
        let send = || {
            self.classic()
                .describe_tags()
                .set_load_balancer_names(Some(names.into()))
                .send()
        };
        let convert = |entry: &types::TagDescription| {
            (
                owned(entry.load_balancer_name()),
                entry.tags().iter().map(|tag| (tag.key(), owned(tag.value()))).collect(),
            )
        };
        Ok(self
            .call(Action::ClassicDescribeTags, send)
            .await?
            .tag_descriptions()
            .iter()
            .map(convert)
            .collect())
    }

    /// Naming an instance shows it even after it has left the list of registered ones.
    pub async fn classic_targets(&self, name: &str, instance_id: Option<&str>) -> Result<Option<Vec<Target>>> {
        let request = || self.classic().describe_instance_health().load_balancer_name(name);
        let send = || request().set_instances(instance_id.map(|id| vec![instance(id)])).send();
        let convert = |entry: &types::InstanceState| {
            let description = entry.description().unwrap_or_default();
            let state = if description.contains("deregistration currently in progress") {
                TargetState::Draining
            } else if description.contains("not currently registered") {
                TargetState::NotRegistered
            } else if entry.state() == Some("InService") {
                TargetState::Healthy
            } else {
                TargetState::NotServing
            };
            Target {
                id: owned(entry.instance_id()),
                state,
                ..Target::default()
            }
        };
        let answer = found(self.call(Action::DescribeInstanceHealth, send).await)?;
        Ok(answer.map(|answer| answer.instance_states().iter().map(convert).collect()))
    }

    pub(super) async fn classic_draining_time(&self, name: &str) -> Result<Duration> {
        let send = || {
            self.classic()
                .describe_load_balancer_attributes()
                .load_balancer_name(name)
                .send()
        };
        let answer = found(self.call(Action::ClassicDescribeLoadBalancerAttributes, send).await)?;
        let draining = answer.and_then(|answer| answer.load_balancer_attributes?.connection_draining);
        let seconds = draining
            .filter(|draining| draining.enabled)
            .map_or(0, |draining| draining.timeout.unwrap_or(300));
        Ok(Duration::from_secs(seconds.unsigned_abs().into()))
    }
}

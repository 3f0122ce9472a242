//! Application, Network and Gateway load balancers, and their target groups.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_sdk_elasticloadbalancingv2::{Client, types};
use futures::future::try_join_all;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::load_balancer::{Forwarder, LoadBalancer, is_classic};
use unmoor_core::kinds::target_group::{Target, TargetGroup, TargetState};

use super::{Aws, created, owned};

pub(super) const PAGE_SIZE: i32 = 400;
const MOST_PER_TAG_CALL: usize = 20;
pub const DELETION_PROTECTION: &str = "deletion_protection.enabled";
const DEFAULT_DEREGISTRATION_DELAY: Duration = Duration::from_secs(300);

impl Aws {
    pub fn elb(&self) -> &Client {
        self.elb.get_or_init(|| Client::new(&self.config))
    }

    /// All load balancers of both APIs, without their tags. ELB has no filter.
    pub async fn load_balancers(&self) -> Result<Vec<LoadBalancer>> {
        let (current, classic) = futures::try_join!(self.list_load_balancers(None), self.list_classic(None))?;
        Ok([current, classic].concat())
    }

    /// One load balancer, by ARN or Classic name, without its tags.
    pub async fn load_balancer(&self, id: &str) -> Result<Option<LoadBalancer>> {
        let listed = if is_classic(id) {
            self.list_classic(Some(id)).await
        } else {
            self.list_load_balancers(Some(id)).await
        };
        Ok(found(listed)?.and_then(|mut balancers| balancers.pop()))
    }

    async fn list_load_balancers(&self, arn: Option<&str>) -> Result<Vec<LoadBalancer>> {
        let request = || match arn {
            Some(arn) => self.elb().describe_load_balancers().load_balancer_arns(arn),
            None => self.elb().describe_load_balancers().page_size(PAGE_SIZE),
        };
        let convert = |balancer: &types::LoadBalancer| LoadBalancer {
            id: owned(balancer.load_balancer_arn()),
            name: owned(balancer.load_balancer_name()),
            vpc_id: owned(balancer.vpc_id()),
            dns_name: owned(balancer.dns_name()),
            created: created(balancer.created_time()),
            group_ids: balancer.security_groups().to_vec(),
            subnet_ids: balancer
                .availability_zones()
                .iter()
                .filter_map(|zone| zone.subnet_id.clone())
                .collect(),
            tags: Tags::default(),
        };
        let send = |marker| request().set_marker(marker).send();
        self.pages(Action::DescribeLoadBalancers, send, |page| {
            (page.load_balancers().iter().map(convert).collect(), page.next_marker)
        })
        .await
    }

    /// All target groups, without their tags.
    pub async fn target_groups(&self) -> Result<Vec<TargetGroup>> {
        self.list_target_groups(None, None).await
    }

    pub async fn target_group(&self, arn: &str) -> Result<Option<TargetGroup>> {
        Ok(found(self.list_target_groups(Some(arn), None).await)?.and_then(|mut groups| groups.pop()))
    }

    /// `None` if the load balancer does not exist.
    pub async fn target_groups_of(&self, load_balancer_arn: &str) -> Result<Option<Vec<TargetGroup>>> {
        found(self.list_target_groups(None, Some(load_balancer_arn)).await)
    }

    async fn list_target_groups(&self, arn: Option<&str>, load_balancer: Option<&str>) -> Result<Vec<TargetGroup>> {
        let request = || match arn {
            Some(arn) => self.elb().describe_target_groups().target_group_arns(arn),
            None => self.elb().describe_target_groups().page_size(PAGE_SIZE),
        };
        let convert = |group: &types::TargetGroup| TargetGroup {
            arn: owned(group.target_group_arn()),
            name: owned(group.target_group_name()),
            vpc_id: owned(group.vpc_id()),
            load_balancer_arns: group.load_balancer_arns().to_vec(),
            targets_balancer: group.target_type() == Some(&types::TargetTypeEnum::Alb),
            has_ip_targets: group.target_type() == Some(&types::TargetTypeEnum::Ip),
            tags: Tags::default(),
        };
        let send = |marker| {
            request()
                .set_load_balancer_arn(load_balancer.map(str::to_owned))
                .set_marker(marker)
                .send()
        };
        self.pages(Action::DescribeTargetGroups, send, |page| {
            (page.target_groups().iter().map(convert).collect(), page.next_marker)
        })
        .await
    }

    /// Tags by ARN or Classic name. What no longer exists is left out.
    pub async fn balancing_tags(&self, ids: Vec<String>) -> Result<BTreeMap<String, Tags>> {
        let (classic, current): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| is_classic(id));
        let batches = current
            .chunks(MOST_PER_TAG_CALL)
            .chain(classic.chunks(MOST_PER_TAG_CALL));
        let read = async |batch: &[String]| match self.tag_batch(batch).await? {
            Some(tags) => Ok(tags),
            // One resource that has just gone fails its whole batch.
            None => {
                let singly = try_join_all(batch.chunks(1).map(|single| self.tag_batch(single))).await?;
                Result::Ok(singly.into_iter().flatten().flatten().collect())
            }
        };
        Ok(try_join_all(batches.map(read)).await?.into_iter().flatten().collect())
    }

    async fn tag_batch(&self, ids: &[String]) -> Result<Option<BTreeMap<String, Tags>>> {
        let listed = if ids.iter().all(|id| is_classic(id)) {
            self.classic_tags(ids).await
        } else {
            self.current_tags(ids).await
        };
        // An untagged resource may be left out of the answer, and it still exists.
        let untagged = ids.iter().map(|id| (id.clone(), Tags::default()));
        Ok(found(listed)?.map(|listed| untagged.chain(listed).collect()))
    }

    async fn current_tags(&self, arns: &[String]) -> Result<Vec<(String, Tags)>> {
        let send = || self.elb().describe_tags().set_resource_arns(Some(arns.into())).send();
        let convert = |entry: &types::TagDescription| {
            let tags = entry.tags().iter().map(|tag| (owned(tag.key()), owned(tag.value())));
            (owned(entry.resource_arn()), tags.collect())
        };
        Ok(self
            .call(Action::DescribeTags, send)
            .await?
            .tag_descriptions()
            .iter()
            .map(convert)
            .collect())
    }

    pub async fn has_deletion_protection(&self, arn: &str) -> Result<bool> {
        let send = || {
            self.elb()
                .describe_load_balancer_attributes()
                .load_balancer_arn(arn)
                .send()
        };
        let answer = found(self.call(Action::DescribeLoadBalancerAttributes, send).await)?;
        let is_on = |setting: &types::LoadBalancerAttribute| {
            setting.key() == Some(DELETION_PROTECTION) && setting.value() == Some("true")
        };
        Ok(answer.is_some_and(|answer| answer.attributes().iter().any(is_on)))
    }

    /// The targets of a target group or Classic load balancer; `None` if it does not exist.
    pub async fn targets(&self, id: &str) -> Result<Option<Vec<Target>>> {
        if is_classic(id) {
            return self.classic_targets(id, None).await;
        }
        let send = || self.elb().describe_target_health().target_group_arn(id).send();
        let answer = found(self.call(Action::DescribeTargetHealth, send).await)?;
        Ok(answer.map(|answer| answer.target_health_descriptions().iter().filter_map(target).collect()))
    }

    /// How long a target of this target group or Classic load balancer drains.
    pub async fn deregistration_delay(&self, id: &str) -> Result<Duration> {
        if is_classic(id) {
            return self.classic_draining_time(id).await;
        }
        let send = || {
            self.elb()
                .describe_target_group_attributes()
                .target_group_arn(id)
                .send()
        };
        let Some(answer) = found(self.call(Action::DescribeTargetGroupAttributes, send).await)? else {
            return Ok(Duration::ZERO);
        };
        let setting = answer
            .attributes()
            .iter()
            .find(|setting| setting.key() == Some("deregistration_delay.timeout_seconds"));
        let seconds = setting.and_then(|setting| setting.value()?.parse::<u16>().ok());
        Ok(seconds.map_or(DEFAULT_DEREGISTRATION_DELAY, |seconds| {
            Duration::from_secs(seconds.into())
        }))
    }

    /// `None` if there is no such listener.
    pub async fn listener_port(&self, arn: &str) -> Result<Option<Option<i32>>> {
        let send = || self.elb().describe_listeners().listener_arns(arn).send();
        Ok(found(self.call(Action::DescribeListeners, send).await)?
            .and_then(|answer| Some(answer.listeners().first()?.port())))
    }

    /// The listeners and rules of a load balancer, with the target groups that each forwards to.
    pub async fn forwarders(&self, load_balancer_arn: &str) -> Result<Vec<Forwarder>> {
        let send = |marker| {
            self.elb()
                .describe_listeners()
                .load_balancer_arn(load_balancer_arn)
                .set_marker(marker)
                .send()
        };
        let listeners = self.pages(Action::DescribeListeners, send, |page| {
            (page.listeners().to_vec(), page.next_marker)
        });
        let mut forwarders = Vec::new();
        for listener in found(listeners.await)?.unwrap_or_default() {
            let arn = owned(listener.listener_arn());
            let port = listener.port();
            let send = |marker| self.elb().describe_rules().listener_arn(&arn).set_marker(marker).send();
            let rules = self.pages(Action::DescribeRules, send, |page| {
                (page.rules().to_vec(), page.next_marker)
            });
            for rule in found(rules.await)?
                .iter()
                .flatten()
                .filter(|rule| rule.is_default() != Some(true))
            {
                let target_group_arns = forwarded_to(rule.actions());
                forwarders.push(Forwarder {
                    arn: owned(rule.rule_arn()),
                    port,
                    is_rule: true,
                    target_group_arns,
                });
            }
            forwarders.push(Forwarder {
                arn,
                port,
                is_rule: false,
                target_group_arns: forwarded_to(listener.default_actions()),
            });
        }
        Ok(forwarders)
    }
}

fn forwarded_to(actions: &[types::Action]) -> Vec<String> {
    let weighted = actions
        .iter()
        .filter_map(|action| action.forward_config())
        .flat_map(|forward| forward.target_groups());
    let plain = actions.iter().map(|action| action.target_group_arn.clone());
    plain
        .chain(weighted.map(|group| group.target_group_arn.clone()))
        .flatten()
        .collect()
}

fn target(entry: &types::TargetHealthDescription) -> Option<Target> {
    let target = entry.target()?;
    let health = entry.target_health();
    let reason = health.and_then(|health| health.reason()).map(|reason| reason.as_str());
    let state = match health.and_then(|health| health.state()).map(|state| state.as_str()) {
        Some("healthy") => TargetState::Healthy,
        Some("draining") => TargetState::Draining,
        Some("unused") if reason == Some("Target.NotRegistered") => TargetState::NotRegistered,
        // `unhealthy.draining` follows failed health checks, not deregistration, and can last for days.
        Some("initial" | "unhealthy" | "unhealthy.draining" | "unused") => TargetState::NotServing,
        _ => TargetState::Unchecked,
    };
    Some(Target {
        id: owned(target.id()),
        port: target.port(),
        zone: target.availability_zone.clone(),
        state,
    })
}

//! Changes to load balancers of both APIs, and to target groups.

use aws_sdk_elasticloadbalancingv2::types;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::kinds::load_balancer::is_classic;
use unmoor_core::kinds::target_group::Target;

use crate::gateways::aws::Change;
use crate::gateways::aws::balancing::DELETION_PROTECTION;

impl Change<'_> {
    pub(super) async fn disable_deletion_protection(&self, arn: &str) -> Result<()> {
        let off = types::LoadBalancerAttribute::builder()
            .key(DELETION_PROTECTION)
            .value("false")
            .build();
        let send = || {
            self.aws
                .elb()
                .modify_load_balancer_attributes()
                .load_balancer_arn(arn)
                .attributes(off.clone())
                .send()
        };
        self.send(Action::ModifyLoadBalancerAttributes, send).await
    }

    pub(super) async fn delete_load_balancer(&self, id: &str) -> Result<()> {
        if is_classic(id) {
            return self.delete_classic(id).await;
        }
        let send = || self.aws.elb().delete_load_balancer().load_balancer_arn(id).send();
        self.send(Action::DeleteLoadBalancer, send).await
    }

    pub(super) async fn delete_target_group(&self, arn: &str) -> Result<()> {
        let send = || self.aws.elb().delete_target_group().target_group_arn(arn).send();
        self.send(Action::DeleteTargetGroup, send).await
    }

    pub(super) async fn deregister(&self, id: &str, targets: &[Target]) -> Result<()> {
        if is_classic(id) {
            return self.deregister_classic(id, targets).await;
        }
        let describe = |target: &Target| {
            let description = types::TargetDescription::builder().id(&target.id).set_port(target.port);
            description.set_availability_zone(target.zone.clone()).build()
        };
        let targets: Vec<_> = targets.iter().map(describe).collect();
        let send = || {
            self.aws
                .elb()
                .deregister_targets()
                .target_group_arn(id)
                .set_targets(Some(targets.clone()))
                .send()
        };
        self.send(Action::DeregisterTargets, send).await
    }

    pub(super) async fn tag_in_elb(&self, arn: &str, (key, value): (&str, &str)) -> Result<()> {
        let tag = types::Tag::builder().key(key).value(value).build();
        let request = self.aws.elb().add_tags().resource_arns(arn).tags(tag);
        self.send(Action::AddTags, || request.clone().send()).await
    }

    pub(super) async fn tag_classic(&self, name: &str, (key, value): (&str, &str)) -> Result<()> {
        let tag = aws_sdk_elasticloadbalancing::types::Tag::builder()
            .key(key)
            .value(value)
            .build();
        let tag = tag.map_err(|error| Error::failed(error.to_string()))?;
        let request = self.aws.classic().add_tags().load_balancer_names(name).tags(tag);
        self.send(Action::ClassicAddTags, || request.clone().send()).await
    }

    async fn delete_classic(&self, name: &str) -> Result<()> {
        let send = || {
            self.aws
                .classic()
                .delete_load_balancer()
                .load_balancer_name(name)
                .send()
        };
        self.send(Action::ClassicDeleteLoadBalancer, send).await
    }

    async fn deregister_classic(&self, name: &str, targets: &[Target]) -> Result<()> {
        let instances: Vec<_> = targets
            .iter()
            .map(|target| {
                aws_sdk_elasticloadbalancing::types::Instance::builder()
                    .instance_id(&target.id)
                    .build()
            })
            .collect();
        let request = || {
            self.aws
                .classic()
                .deregister_instances_from_load_balancer()
                .load_balancer_name(name)
        };
        let send = || request().set_instances(Some(instances.clone())).send();
        self.send(Action::DeregisterInstancesFromLoadBalancer, send).await
    }
}

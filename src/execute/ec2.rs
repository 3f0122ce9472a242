//! Changes in EC2.

use aws_sdk_ec2::types;
use futures::future::try_join_all;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::marks::{DELETE_WITH_CLUSTER, MARKED_VOLUME};
use unmoor_core::kinds::security_group::{NlbRule, Reference};

use crate::gateways::aws::Change;
use crate::gateways::aws::ec2::MOST_FILTER_VALUES;

impl Change<'_> {
    /// Never detaches: AWS refuses an attached ENI, and that refusal is the last safeguard.
    pub(super) async fn delete_eni(&self, id: &str) -> Result<()> {
        let send = || {
            self.aws
                .ec2()
                .delete_network_interface()
                .network_interface_id(id)
                .send()
        };
        self.send(Action::DeleteNetworkInterface, send).await
    }

    pub(super) async fn terminate_instance(&self, id: &str) -> Result<()> {
        let send = || self.aws.ec2().terminate_instances().instance_ids(id).send();
        self.send(Action::TerminateInstances, send).await
    }

    pub(super) async fn delete_security_group(&self, id: &str) -> Result<()> {
        let send = || self.aws.ec2().delete_security_group().group_id(id).send();
        self.send(Action::DeleteSecurityGroup, send).await
    }

    /// Removes one group from one rule. The rule's CIDRs and other groups stay.
    pub(super) async fn revoke(&self, reference: &Reference) -> Result<()> {
        let permission = types::IpPermission::builder()
            .ip_protocol(&reference.protocol)
            .set_from_port(reference.from_port)
            .set_to_port(reference.to_port)
            .user_id_group_pairs(types::UserIdGroupPair::builder().group_id(&reference.target).build())
            .build();
        if reference.egress {
            let request = self
                .aws
                .ec2()
                .revoke_security_group_egress()
                .group_id(&reference.holder)
                .ip_permissions(permission);
            self.send(Action::RevokeSecurityGroupEgress, || request.clone().send())
                .await
        } else {
            let request = self
                .aws
                .ec2()
                .revoke_security_group_ingress()
                .group_id(&reference.holder)
                .ip_permissions(permission);
            self.send(Action::RevokeSecurityGroupIngress, || request.clone().send())
                .await
        }
    }

    /// Removes one address range from one rule.
    pub(super) async fn revoke_range(&self, rule: &NlbRule) -> Result<()> {
        let permission = types::IpPermission::builder()
            .ip_protocol(&rule.protocol)
            .set_from_port(rule.from_port)
            .set_to_port(rule.to_port);
        let permission = if rule.cidr.contains(':') {
            permission.ipv6_ranges(types::Ipv6Range::builder().cidr_ipv6(&rule.cidr).build())
        } else {
            permission.ip_ranges(types::IpRange::builder().cidr_ip(&rule.cidr).build())
        };
        let request = self
            .aws
            .ec2()
            .revoke_security_group_ingress()
            .group_id(&rule.group_id)
            .ip_permissions(permission.build());
        self.send(Action::RevokeSecurityGroupIngress, || request.clone().send())
            .await
    }

    pub async fn tag_in_ec2(&self, id: &str, tags: &[(&str, &str)]) -> Result<()> {
        let mut request = self.aws.ec2().create_tags().resources(id);
        for &(key, value) in tags {
            request = request.tags(types::Tag::builder().key(key).value(value).build());
        }
        self.send(Action::CreateTags, || request.clone().send()).await
    }

    pub(super) async fn mark_volumes(&self, ids: &[String], cluster: &str) -> Result<()> {
        let mark = async |id: &String| {
            self.tag_in_ec2(id, &[(DELETE_WITH_CLUSTER, cluster), (MARKED_VOLUME, id)])
                .await
        };
        try_join_all(ids.iter().map(mark)).await?;
        Ok(())
    }

    pub(super) async fn unmark_volumes(&self, ids: &[String]) -> Result<()> {
        for batch in ids.chunks(MOST_FILTER_VALUES) {
            let request = self
                .aws
                .ec2()
                .delete_tags()
                .set_resources(Some(batch.into()))
                .tags(types::Tag::builder().key(DELETE_WITH_CLUSTER).build())
                .tags(types::Tag::builder().key(MARKED_VOLUME).build());
            self.aws
                .change(self.allowed, Action::DeleteTags, || request.clone().send())
                .await?;
        }
        Ok(())
    }
}

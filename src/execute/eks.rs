//! Deletes node groups and Fargate profiles.

use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;

use crate::gateways::aws::Change;

impl Change<'_> {
    pub(super) async fn delete_node_group(&self, cluster: &str, name: &str) -> Result<()> {
        let send = || {
            self.aws
                .eks()
                .delete_nodegroup()
                .cluster_name(cluster)
                .nodegroup_name(name)
                .send()
        };
        self.send(Action::DeleteNodegroup, send).await
    }

    pub(super) async fn delete_fargate_profile(&self, cluster: &str, name: &str) -> Result<()> {
        let send = || {
            self.aws
                .eks()
                .delete_fargate_profile()
                .cluster_name(cluster)
                .fargate_profile_name(name)
                .send()
        };
        self.send(Action::DeleteFargateProfile, send).await
    }
}

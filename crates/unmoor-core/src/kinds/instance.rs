//! EC2 instances.

use serde::{Deserialize, Serialize};

use super::proof::{self, Proof};
use super::{Created, Dependents, HOURS_A_MONTH, ONLY_NAMED, Phase, Removal, Resource, ResourceKind, Traits, marks};
use crate::base::action::Action;
use crate::base::tags::Tags;

pub(super) const TRAITS: Traits = Traits {
    label: "instance",
    phase: Phase::Nodes,
    removal: Removal::WhenProved,
    takes_along: &[Dependents::Enis],
    found_by: &[Action::DescribeInstances],
    deleted_by: &[Action::TerminateInstances],
    ..ONLY_NAMED
};

/// Hourly, for Linux on demand in the size `large`. Other sizes cost in proportion.
const FAMILIES: [(&str, f64); 30] = [
    ("c5", 0.085),
    ("c5a", 0.077),
    ("c6a", 0.0765),
    ("c6g", 0.068),
    ("c6i", 0.085),
    ("c7a", 0.10264),
    ("c7g", 0.0725),
    ("c7i", 0.08925),
    ("c8g", 0.07976),
    ("m5", 0.096),
    ("m5a", 0.086),
    ("m6a", 0.0864),
    ("m6g", 0.077),
    ("m6i", 0.096),
    ("m7a", 0.11592),
    ("m7g", 0.0816),
    ("m7i", 0.1008),
    ("m8g", 0.08976),
    ("r5", 0.126),
    ("r5a", 0.113),
    ("r6a", 0.1134),
    ("r6g", 0.1008),
    ("r6i", 0.126),
    ("r7g", 0.1071),
    ("r7i", 0.1323),
    ("r8g", 0.11782),
    ("t2", 0.0928),
    ("t3", 0.0832),
    ("t3a", 0.0752),
    ("t4g", 0.0672),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InstanceState {
    /// Pending or running.
    #[default]
    Running,
    /// Stopping or stopped.
    Stopped,
    ShuttingDown,
    Terminated,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Instance {
    pub id: String,
    /// Empty once the instance is terminated, and sometimes while it shuts down.
    pub vpc_id: String,
    pub zone: String,
    pub state: InstanceState,
    pub instance_type: String,
    pub spot: bool,
    pub profile_arn: Option<String>,
    pub created: Created,
    pub operator_managed: bool,
    pub tags: Tags,
}

impl Instance {
    /// An Auto Scaling group's instance is that group's, whatever tags were copied onto it.
    pub fn is_karpenters(&self) -> bool {
        let in_group = self.tags.has(marks::AUTO_SCALING_GROUP) || self.tags.has(marks::NODE_GROUP);
        proof::node_pool(&self.tags).is_some() && !in_group && !self.operator_managed
    }

    /// A live node of Karpenter's that has joined no EKS cluster. It may have joined a hosted control plane.
    pub fn may_be_hosted_node(&self) -> bool {
        let lives = matches!(self.state, InstanceState::Running | InstanceState::Stopped);
        lives && self.is_karpenters() && marks::joined(&self.tags).is_none()
    }

    pub fn proof(&self) -> Option<Proof> {
        if self.is_karpenters() {
            proof::of_karpenter(&self.tags)
        } else {
            None
        }
    }

    pub fn monthly_price(&self) -> Option<f64> {
        if self.state != InstanceState::Running {
            return Some(0.0);
        }
        if self.spot {
            return None;
        }
        let (family, size) = self.instance_type.split_once('.')?;
        let (_, large) = FAMILIES.iter().find(|(known, _)| *known == family)?;
        let factor = match size {
            "nano" => 1.0 / 16.0,
            "micro" => 1.0 / 8.0,
            "small" => 1.0 / 4.0,
            "medium" => 1.0 / 2.0,
            "large" => 1.0,
            "xlarge" => 2.0,
            _ => 2.0 * size.strip_suffix("xlarge")?.parse::<f64>().ok()?,
        };
        Some(large * factor * HOURS_A_MONTH)
    }
}

impl<'a> From<&'a Instance> for Resource<'a> {
    fn from(
        Instance {
            id,
            vpc_id,
            created,
            tags,
            ..
        }: &'a Instance,
    ) -> Self {
        Self {
            vpc_id: Some(vpc_id),
            created: *created,
            ..Self::new(ResourceKind::Instance, id, tags)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_scale_and_the_unknown_has_no_price() {
        let cents = |instance_type: &str, spot| {
            let instance = Instance {
                instance_type: instance_type.into(),
                spot,
                ..Instance::default()
            };
            instance.monthly_price().map(|price| (price * 100.0).round())
        };
        assert_eq!(
            (cents("m5.large", false), cents("m5.4xlarge", false)),
            (Some(7008.0), Some(56064.0))
        );
        assert_eq!(
            [
                cents("m5.large", true),
                cents("m5.metal", false),
                cents("p5.48xlarge", false)
            ],
            [None; 3]
        );
    }
}

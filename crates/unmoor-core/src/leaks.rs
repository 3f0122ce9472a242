//! Whether a detached ENI has been abandoned by whatever made it.

use crate::base::ids;
use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::eni::Eni;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::marks;
use crate::kinds::proof::{self, Maker, Mark, Proof};

const CNI_INSTANCE_TAG: &str = "node.k8s.amazonaws.com/instance_id";
const CILIUM_TAG: &str = "io.cilium/cilium-managed";
const CONTROLLER_TAG: &str = "eks:eni:owner";

/// What must be gone for an ENI to count as abandoned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Parent {
    Instance(String),
    Cluster(String),
}

/// Detached, the account's own, and not a service's. A shared VPC shows other accounts' ENIs, and RDS or Lambda
/// releases its detached ones by itself.
fn is_loose(eni: &Eni, account: &str) -> bool {
    eni.detached && !eni.is_service_managed() && eni.account == account
}

/// `None` unless the ENI carries its network plugin's own marks, and they agree with each other. If its description
/// names a terminated instance and its tag a running one, to believe the description could take a live node's ENI.
pub fn parent(eni: &Eni) -> Option<Parent> {
    let owner = Owner::roughly(eni);
    let tags = &eni.tags;
    match owner.kind {
        OwnerKind::VpcCni => owner
            .id
            .filter(|id| tags.get(CNI_INSTANCE_TAG).is_none_or(|tagged| tagged == id))
            .map(Parent::Instance),
        OwnerKind::Cilium if tags.get(CILIUM_TAG) == Some("true") => owner.id.map(Parent::Instance),
        OwnerKind::Trunk | OwnerKind::Branch => {
            // Trunk and branch ENIs are made by a controller in the control plane, so only the end of the cluster shows
            // that one is abandoned.
            let described = ["aws-k8s-trunk-eni", "aws-k8s-branch-eni"].contains(&eni.description.as_str());
            let tagged = tags.get(CONTROLLER_TAG) == Some("eks-vpc-resource-controller");
            let cluster = marks::owners(tags).next().or(tags.get(marks::CNI_CLUSTER))?;
            let is_name = ids::name(cluster).is_ok_and(|name| name == cluster);
            (described && tagged && is_name && marks::claims(tags).len() == 1).then(|| Parent::Cluster(cluster.into()))
        }
        _ => None,
    }
}

/// Proof that nothing will attach the ENI again. Being detached is not enough: the CNI creates an ENI first and
/// attaches it afterwards. `instance` must find an instance if it exists, since one that it misses counts as gone.
pub fn abandonment<'a>(
    eni: &Eni,
    account: &str,
    instance: impl Fn(&str) -> Option<&'a Instance>,
    cluster_is_gone: impl Fn(&str) -> bool,
) -> Option<Proof> {
    if !is_loose(eni, account) {
        return None;
    }
    let owner = Owner::roughly(eni);
    match parent(eni) {
        Some(Parent::Instance(id)) => {
            let maker = if owner.kind == OwnerKind::Cilium {
                Maker::Cilium
            } else {
                Maker::VpcCni
            };
            // A stopped node is not gone: it can be started again.
            let node_is_gone = instance(&id).is_none_or(|node| node.state == InstanceState::Terminated);
            match eni.tags.get(marks::CNI_CLUSTER) {
                Some(cluster) if node_is_gone || cluster_is_gone(cluster) => Some(Proof::new(
                    cluster,
                    maker,
                    [Mark::Detached, Mark::tag(marks::CNI_CLUSTER, cluster)],
                )),
                None if node_is_gone => Some(Proof::of_nobody(maker, [Mark::Detached, Mark::InstanceGone(id)])),
                _ => None,
            }
        }
        Some(Parent::Cluster(cluster)) => {
            let marks = [
                Mark::Detached,
                Mark::key(CONTROLLER_TAG),
                Mark::TaggedFor(cluster.clone()),
            ];
            cluster_is_gone(&cluster).then(|| Proof::new(&cluster, Maker::ResourceController, marks))
        }
        None => {
            let proof = match owner.kind {
                OwnerKind::Eks => Proof::new(&owner.id?, Maker::Eks, [Mark::Detached, Mark::Description]),
                OwnerKind::Unknown | OwnerKind::AutoMode => {
                    proof::of_karpenter(&eni.tags).or_else(|| proof::of_auto_mode_compute(&eni.tags))?
                }
                _ => return None,
            };
            proof
                .clusters
                .iter()
                .all(|cluster| cluster_is_gone(cluster))
                .then_some(proof)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cni(tags: &[(&str, &str)]) -> Eni {
        let (description, account) = ("aws-K8S-i-0123abcd".into(), "1".into());
        Eni {
            description,
            account,
            detached: true,
            tags: tags.iter().copied().collect(),
            ..Eni::default()
        }
    }

    #[test]
    fn a_cni_interface_depends_on_the_instance_that_all_its_marks_name() {
        assert_eq!(parent(&cni(&[])), Some(Parent::Instance("i-0123abcd".into())));
        assert_eq!(parent(&cni(&[(CNI_INSTANCE_TAG, "i-ffffffff")])), None);
    }

    #[test]
    fn a_branch_needs_the_controllers_tag_and_one_cluster() {
        let branch = |tags: &[(&str, &str)]| Eni {
            interface_type: "branch".into(),
            description: "aws-k8s-branch-eni".into(),
            ..cni(tags)
        };
        let (maker, prod) = (
            ("eks:eni:owner", "eks-vpc-resource-controller"),
            ("kubernetes.io/cluster/prod", "owned"),
        );
        assert_eq!(parent(&branch(&[maker, prod])), Some(Parent::Cluster("prod".into())));
        assert_eq!(parent(&branch(&[prod])), None);
        assert_eq!(
            parent(&branch(&[maker, prod, ("kubernetes.io/cluster/other", "owned")])),
            None
        );
    }

    #[test]
    fn only_the_accounts_own_detached_interfaces_are_loose() {
        assert!(is_loose(&cni(&[]), "1"));
        assert!(!is_loose(&cni(&[]), "2"));
        assert!(!is_loose(
            &Eni {
                detached: false,
                ..cni(&[])
            },
            "1"
        ));
        assert!(!is_loose(
            &Eni {
                requester_managed: true,
                ..cni(&[])
            },
            "1"
        ));
    }

    #[test]
    fn a_stopped_or_stopping_instance_is_not_gone() {
        let abandoned = |state: Option<InstanceState>| {
            let node = state.map(|state| Instance {
                state,
                ..Instance::default()
            });
            abandonment(&cni(&[]), "1", |_| node.as_ref(), |_| true).is_some()
        };
        assert!(abandoned(Some(InstanceState::Terminated)) && abandoned(None));
        assert!(!abandoned(Some(InstanceState::Stopped)));
        assert!(!abandoned(Some(InstanceState::ShuttingDown)));
    }
}

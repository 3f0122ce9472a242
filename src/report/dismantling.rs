//! The pre-destroy hook's wait for proof, in words.

use unmoor_core::base::{duration, text};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::pre_destroy::dismantling::{NoProof, REPLACEMENT_WINDOW};

use super::reasons;

pub fn titles(compute: &[(ResourceKind, String)]) -> String {
    text::some_of(compute.iter().map(|(kind, name)| format!("{} {name}", kind.label())), 5)
}

pub fn awaited(remaining: &[(ResourceKind, String)]) -> String {
    match remaining {
        [] => format!(
            "{} in which no node group or Fargate profile replaces those that went",
            duration::show(REPLACEMENT_WINDOW)
        ),
        _ => format!(
            "Terraform to delete {}, as proof that the cluster is going",
            titles(remaining)
        ),
    }
}

pub fn no_proof(why: &NoProof) -> String {
    match why {
        NoProof::NoCompute => {
            "it has no node group or Fargate profile of Terraform's whose deletion could show it".into()
        }
        NoProof::NewCompute(new) => format!("{} is new", titles(std::slice::from_ref(new))),
        NoProof::ComputeStays {
            staying,
            others_went: false,
        } => format!("nothing is deleting {}", titles(staying)),
        NoProof::ComputeStays {
            staying,
            others_went: true,
        } => format!(
            "{} has outlasted the others (if it is not Terraform's, \
             list Terraform's in managed_node_groups or managed_fargate_profiles)",
            titles(staying)
        ),
        NoProof::AddonsStay => "its node groups are gone, but CoreDNS and its other add-ons stay".into(),
        NoProof::OtherCompute => {
            "its node groups are gone, but Auto Mode or self-managed nodes can serve without them".into()
        }
        NoProof::Unread(gap) => format!("{} is denied (see `unmoor policy pre-destroy`)", reasons::gap(gap)),
        NoProof::OutOfTime(timeout) => format!("its compute has not gone within {}", duration::show(*timeout)),
    }
}

//! What must be true for a printed command to be right, in words.

use unmoor_core::base::text;
use unmoor_core::guard::liveness::Doubt;
use unmoor_core::guard::{Condition, Ground};
use unmoor_core::kinds::load_balancer::short_name;

pub fn condition(condition: &Condition) -> String {
    let fixed = match condition {
        Condition::AllIsDoomed(id) => return format!("only if all of {id} is to be deleted"),
        Condition::ClusterLives(name) => return format!("only if cluster {name}, which may be alive, is to lose it"),
        Condition::ClusterIsProtected(name) => {
            return format!("cluster {name} has deletion protection; only if it is meant to go");
        }
        Condition::Despite(Ground::InStack(name)) => {
            return format!("CloudFormation made it; only if stack {name} is to lose it");
        }
        Condition::HasOtherGroups(owner) => {
            return format!("take the group off {owner}, which has others; or, to delete it too");
        }
        Condition::TakesAlong(id) => return format!("only if {} is to go too", short_name(id)),
        Condition::StackIsProtected(name) => {
            return format!("stack {name} has termination protection; only if it is meant to go");
        }
        Condition::HostIsGone(host) => return format!("only if {host} no longer resolves"),
        Condition::InCluster(name) => return format!("in cluster {name}"),
        Condition::Doubt(Doubt::NodesRun) => "instances still run with that name; if they are no cluster outside EKS",
        Condition::Doubt(why @ Doubt::AliasOf(_)) => return format!("{}; if it is not", doubt(why)),
        Condition::Doubt(why) => return format!("{}; if nothing lives under that name here", doubt(why)),
        Condition::Despite(Ground::OtherAccount(account)) => return format!("only in account {account}, whose it is"),
        Condition::Despite(Ground::Rivals { names, .. }) => {
            return format!("only if cluster {} no longer needs it", text::some_of(names, 3));
        }

        Condition::Despite(Ground::KeepTag) => "it is tagged unmoor/keep; only if that no longer holds",
        Condition::Despite(Ground::Adopted) => "its controller only adopted it; only if nothing else needs it",
        Condition::TagsUnread => "its tags were not read; if it is not to be kept",
        Condition::StackHoldsNothingElse => "a stack takes all of its resources along; if none of them is needed",
        Condition::GuardsNothing => "once what that guards is gone or may stay",
        Condition::Despite(Ground::Shared) => "it is tagged shared; only if nothing else needs it",
        Condition::Despite(Ground::Kept) => "it is to be kept; only if that no longer holds",
        Condition::Despite(_) | Condition::NothingNeedsIt => "once nothing needs it",
        Condition::Incomplete => "once its values are filled in",
        Condition::IsDisabled => "once it is disabled and has no listeners",
        Condition::NameIsNoProof => "a cluster outside EKS can have the same name; if it is this cluster's",
        Condition::NotTerraforms => "if Terraform does not manage it (--state shows that)",
        Condition::InNoOtherState => "the state has neither this VPC nor a subnet of it; if no other state manages it",
        Condition::NotInConfiguration => {
            "Terraform manages it, so apply enable_deletion_protection = false; or, for this destroy"
        }
        Condition::AfterTheComments => "once what is commented out above is gone",
        Condition::AfterCures => "after the cures above",
        Condition::AfterClusterCommands => "after the commands that `unmoor why CLUSTER` gives",
        Condition::DataNotNeeded => "if its data is not needed",
        Condition::FinalizersNotNeeded => "once what its finalizers guard is gone or may stay",
        Condition::MayAdminister => "if the destroy runs as this identity, and it may administer the cluster",
        Condition::HasConnections => "if it has connections",
        Condition::SweepRefusesUntil => "the sweep deletes this load balancer too, and refuses until",
        Condition::ServesOtherGroups => "it serves other target groups too, so edit it; or, to delete it",
        Condition::RightPlace => "or, if this is the right account and region",
        Condition::ClusterGoesToo => "only if the whole cluster is gone or going",
        Condition::Instead => "or, if its logs are not needed",
        Condition::Unchecked => "whose it is could not be checked; if nothing needs it",
    };
    fixed.into()
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::NodesRun => "instances still run with that name, as those of a cluster outside EKS would".into(),
        Doubt::KarpenterNodesRun => {
            "Karpenter's nodes run with that name, as a hosted control plane's would, and EKS has left no trace of it"
                .into()
        }
        Doubt::KarpenterNodesServe => {
            "Karpenter's nodes with that name are a load balancer's targets, and never joined an EKS cluster".into()
        }
        Doubt::HasScalingGroup => {
            "an Auto Scaling group has that name, as that of a hibernated cluster outside EKS would".into()
        }
        Doubt::MayHaveScalingGroup => {
            "a hibernated one outside EKS may have it, since autoscaling:DescribeAutoScalingGroups failed".into()
        }
        Doubt::InAccount(account) => format!("account {account} has a control plane of that name in this VPC"),
        Doubt::AliasOf(live) => {
            format!("cluster {live} lives in the same VPC, and its controller may be using that name")
        }
        Doubt::NamesakeLives => {
            "a cluster of that name lives in another VPC, and these may serve it or be a predecessor's".into()
        }
        Doubt::OnlyAgentLogs => {
            "only Container Insights has this name, and its agent may run anywhere under any name".into()
        }
        Doubt::UnknownAge => "AWS does not say how old any of these is".into(),
        Doubt::NotAnEksName => {
            "no EKS cluster has dots in its name, so only you can tell whether this one lives".into()
        }
        Doubt::OnlyCiliumsName => "only Cilium has this name, and EKS may know the cluster by another".into(),
        Doubt::SharesVpcWith(live) => format!("cluster {live} runs in the same VPC, and may need these"),
    }
}

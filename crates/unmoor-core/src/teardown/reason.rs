//! Why a resource is deleted, awaited, left or refused. The words are the reports' business.

use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::liveness::Doubt;
use crate::guard::{Ground, Ruling};
use crate::kinds::ResourceKind;
use crate::kinds::object::Object;
use crate::kinds::proof::Proof;
use crate::kinds::target_group::Target;
use crate::remedy::Remedy;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub kind: ResourceKind,
    pub id: String,
    pub reason: Reason,
    /// What a person could run about it.
    pub cure: Option<Box<Ruling>>,
}

impl Entry {
    pub fn new(kind: ResourceKind, id: &str, reason: Reason) -> Self {
        Self {
            kind,
            id: id.into(),
            reason,
            cure: None,
        }
    }

    pub fn with_cure(self, cure: Ruling) -> Self {
        Self {
            cure: Some(Box::new(cure)),
            ..self
        }
    }

    pub fn of_object(object: &Object, reason: Reason) -> Self {
        Self::new(ResourceKind::Object(object.kind), &object.path(), reason)
    }

    /// For an object that a finalizer still holds.
    pub fn of_terminating(object: &Object) -> Self {
        Self::of_object(object, Reason::Terminating(object.finalizers.clone()))
    }

    /// Whether it is the usual part of a network that Terraform deletes next, and so neither blocks nor costs.
    pub fn goes_with_network(&self) -> bool {
        match &self.reason {
            // The node security group has the cluster's tag, and no controller's mark.
            Reason::Forbidden(Ground::Unmarked) => self.kind == ResourceKind::SecurityGroup,
            // GuardDuty makes its endpoint behind Terraform's back.
            Reason::BelongsTo(owner, _) => owner.kind != OwnerKind::Guardduty && owner.kind.goes_after_hooks(false),
            _ => false,
        }
    }
}

/// What makes AWS refuse to delete a load balancer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lock {
    DeletionProtection,
    EndpointService(String),
    /// It is the target of this group, to which these load balancers forward.
    TargetOf {
        group: String,
        port: Option<i32>,
        balancers: Vec<String>,
    },
}

impl Lock {
    /// What lifts it from the load balancer of this ID.
    pub fn remedy(&self, balancer: &str) -> Remedy {
        match self {
            Self::DeletionProtection => Remedy::UnprotectLoadBalancer(balancer.into()),
            Self::EndpointService(id) => Remedy::DeleteEndpointService(id.clone()),
            Self::TargetOf { group, port, .. } => {
                let target = Target {
                    id: balancer.into(),
                    port: *port,
                    ..Target::default()
                };
                Remedy::DeregisterTargets {
                    from: group.clone(),
                    targets: vec![target],
                }
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    // Deleted.
    Proved(Proof),
    RunsBalancer,
    RunsNodes,
    RunsAccelerator,
    NotTerraforms,

    // Awaited.
    BeingDeleted,
    ClusterLives,
    ShuttingDown,
    AutoModeRemovesIt,
    GoesWith(Owner),
    /// The ENI or load balancer of this ID uses the group, and should go by itself.
    AwaitsHolder(String),
    /// A node group or Fargate profile that nothing is deleting, with its status.
    NotBeingDeleted(String),
    /// The ENI of a database or the like, which Terraform must delete before the cluster.
    GoesBeforeCluster(Owner),
    /// A Kubernetes object that is being deleted, with its finalizers.
    Terminating(Vec<String>),

    // The cluster cannot go.
    ProtectedFromDeletion,
    OutlastsOthers {
        cluster: String,
    },
    /// With its health issues.
    DeletionFailed(Vec<String>),

    // Left.
    Forbidden(Ground),
    /// Its owner, and the other clusters that its tags name.
    BelongsTo(Owner, Vec<String>),
    /// The security group of GuardDuty's endpoint, which has gone.
    LeftByGuardDuty,
    ForwardedToBy(String),
    /// A dead cluster's node that is not Karpenter's, and so is not unmoor's to terminate.
    NodeStays,
    /// It is proved to be the cluster's, and stays only for a tag that says `shared` or names another.
    StrayTag(Ground),
    /// The ENI of this ID would go with it, and must stay.
    WouldTakeAlong {
        id: String,
        ground: Ground,
    },
    /// What uses the group, and whether someone asked for that to stay.
    UsedBy {
        holder: String,
        on_request: bool,
    },
    ReferredToBy {
        group: String,
        on_request: bool,
    },
    /// The record or rule of this ID could not be deleted, and the load balancer is its only proof.
    IsProofOf(String),
    /// Auto Mode's load balancer, which stays for the inner reason.
    AutoModeDeletesIt(Box<Reason>),
    Doubtful {
        doubt: Doubt,
        vpc_id: String,
    },
    AutoModeBinding,
    BlocksCluster,
    NoOwnershipRecord(Proof),

    // Refused.
    Locked(Lock),
    ServesOthers {
        pool: String,
        targets: Vec<String>,
        healthy: bool,
    },
    ServesUnknown {
        pool: String,
        targets: Vec<String>,
    },
    /// It forwards to this target group of another cluster, which may be alive.
    ForwardsToRival {
        pool: String,
        cluster: String,
    },
    /// It was made after the live cluster of this name in another VPC, whose pods it can serve.
    NewerThanNamesake(String),
    /// This entry of `--keep` names nothing, and could have meant it.
    MayBeKept(String),
    /// The name was given, and still something speaks against its being dead.
    SeemsAlive(Doubt),
    /// In this VPC, if the sweep has one.
    AliveIn(Option<String>),
    ClusterProtected,
}

impl Reason {
    /// Whether something of the cluster's stays in the VPC's way that nobody asked to keep.
    pub fn strands(&self) -> bool {
        matches!(
            self,
            Self::UsedBy { on_request: false, .. }
                | Self::ReferredToBy { on_request: false, .. }
                | Self::Doubtful { .. }
                | Self::SeemsAlive(_)
                | Self::WouldTakeAlong { .. }
                | Self::NodeStays
                | Self::StrayTag(_)
        )
    }

    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Forbidden(Ground::Kept | Ground::KeepTag))
    }

    /// Whether a resource that was to go stays until someone decides about it.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Locked(_)
            | Self::ServesOthers { .. }
            | Self::ServesUnknown { .. }
            | Self::ForwardsToRival { .. }
            | Self::NewerThanNamesake(_)
            | Self::MayBeKept(_)
            | Self::Forbidden(Ground::Failed(_)) => true,
            Self::AutoModeDeletesIt(inner) => inner.is_refusal(),
            _ => false,
        }
    }

    /// The proof, if the resource is a leftover of the cluster's.
    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::Proved(proof) | Self::NoOwnershipRecord(proof) => Some(proof),
            Self::Forbidden(ground) => ground.proof(),
            _ => None,
        }
    }

    /// The target group or Classic load balancer whose targets are the trouble.
    pub fn serving_pool(&self) -> Option<&String> {
        match self {
            Self::ServesOthers { pool, .. } | Self::ServesUnknown { pool, .. } | Self::ForwardsToRival { pool, .. } => {
                Some(pool)
            }
            Self::AutoModeDeletesIt(inner) => inner.serving_pool(),
            _ => None,
        }
    }
}

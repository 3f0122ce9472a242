//! What the guard says of a remedy.

use super::Allowed;
use super::liveness::Doubt;
use crate::eni_owner::Owner;
use crate::kinds::Also;
use crate::kinds::outside_vpc::Hindrance;
use crate::kinds::proof::Proof;
use crate::remedy::Remedy;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Allowed(Allowed),
    /// It is never run, and is printed as a comment.
    OnlyIf(Remedy, Condition),
    /// Likewise, because it would harm something that must stay.
    Forbidden(Remedy, Objection),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    /// The ID of what would be harmed, which need not be the remedy's own target.
    pub about: String,
    pub ground: Ground,
}

/// Why a resource stays.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    KeepTag,
    Kept,
    OtherAccount(String),
    Shared,
    /// The CloudFormation stack of this name made it.
    InStack(String),
    /// Someone made it, and the controller only took it over.
    Adopted,
    /// Other clusters claim it. `ours_too` if it is also proved to be the teardown's.
    Rivals {
        names: Vec<String>,
        ours_too: bool,
    },

    /// It is outside the mandate, and not worth a mention.
    NotAskedFor,
    /// It has the cluster's tag, and no controller's mark.
    Unmarked,
    /// A live controller made it again after this run had begun deleting.
    PutBack,
    /// Its Kubernetes object has to stay, so a live controller would make it again.
    ObjectStays,
    /// Its Kubernetes object is not being deleted.
    ObjectLives,
    /// Deleting the object would make its controller delete the resource of this ID.
    WouldDelete(String),
    /// This run has tried already, and got this answer.
    Failed(String),

    NotRequested(Also, Box<Proof>),
    OnlyNamed(Box<Proof>),
    NamesakeLives(Box<Proof>),
    /// Its cluster's name was only found on a tag.
    NameNotGiven(Box<Proof>),
    Hindered(Hindrance, Box<Proof>),
}

/// What must be true for a printed command to be right.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// The guard's objection no longer holds.
    Despite(Ground),
    /// It is this cluster's, which lives or may live.
    ClusterLives(String),
    ClusterIsProtected(String),
    Doubt(Doubt),
    /// Something that the command would affect was not read.
    Unchecked,
    /// The resource of this ID would go or be cut off, and is more than what was asked about.
    TakesAlong(String),
    /// unmoor does not read the tags of that service's resources.
    TagsUnread,
    /// A stack takes all of its resources along.
    StackHoldsNothingElse,
    /// The reader must fill in a value.
    Incomplete,
    DataNotNeeded,
    NothingNeedsIt,
    HasConnections,
    /// An accelerator must be disabled, and have no listeners.
    IsDisabled,
    /// Only the reader knows which context leads to that cluster.
    InCluster(String),
    /// Only a finalizer's own controller knows what it guards.
    FinalizersNotNeeded,
    StackIsProtected(String),
    /// The command gives an identity full control of a cluster.
    MayAdminister,

    // These come from a command's place in an explanation.
    AllIsDoomed(String),
    ClusterGoesToo,
    NameIsNoProof,
    /// The load balancer of this host name is not in the account and region, and may live in another.
    HostIsGone(String),
    NotTerraforms,
    /// The state that was given is not that of the network.
    InNoOtherState,
    NotInConfiguration,
    HasOtherGroups(Owner),
    ServesOtherGroups,
    SweepRefusesUntil,
    GuardsNothing,
    AfterTheComments,
    AfterCures,
    AfterClusterCommands,
    RightPlace,
    Instead,
}

impl Objection {
    pub(super) fn new(about: &str, ground: Ground) -> Self {
        Self {
            about: about.into(),
            ground,
        }
    }

    pub(super) fn not_asked_for() -> Self {
        Self::new("", Ground::NotAskedFor)
    }
}

impl Ground {
    /// The proof, if the resource is a leftover of the cluster's.
    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::NotRequested(_, proof)
            | Self::OnlyNamed(proof)
            | Self::NamesakeLives(proof)
            | Self::NameNotGiven(proof)
            | Self::Hindered(_, proof) => Some(proof),
            _ => None,
        }
    }
}

impl Condition {
    /// The one of two conditions to print. A lesser one in its place would invite the command.
    pub fn or_graver(self, other: &Self) -> Self {
        // The other one asks the same of the reader, in words that fit its place.
        let restates = match (&self, other) {
            (Self::ClusterLives(name), Self::AllIsDoomed(id)) => name == id,
            (Self::ClusterLives(_), Self::ClusterGoesToo | Self::AfterClusterCommands)
            | (Self::DataNotNeeded, Self::Instead)
            | (Self::TakesAlong(_) | Self::TagsUnread, Self::HasOtherGroups(_))
            | (Self::Incomplete, _) => true,
            _ => false,
        };
        if restates || other.gravity() > self.gravity() {
            other.clone()
        } else {
            self
        }
    }

    fn gravity(&self) -> u8 {
        match self {
            Self::Despite(Ground::KeepTag | Ground::Kept | Ground::Shared) => 4,
            Self::Despite(_)
            | Self::ClusterLives(_)
            | Self::ClusterIsProtected(_)
            | Self::InCluster(_)
            | Self::FinalizersNotNeeded
            | Self::StackIsProtected(_)
            | Self::HostIsGone(_)
            | Self::NothingNeedsIt => 3,
            // A reader who settled only the doubt would delete a load balancer that still serves a successor.
            Self::Doubt(_) => 2,
            Self::AllIsDoomed(_) => 1,
            _ => 0,
        }
    }
}

impl Ruling {
    pub fn remedy(&self) -> &Remedy {
        match self {
            Self::Allowed(allowed) => allowed.remedy(),
            Self::OnlyIf(remedy, _) | Self::Forbidden(remedy, _) => remedy,
        }
    }

    pub fn allowed(&self) -> Option<&Allowed> {
        match self {
            Self::Allowed(allowed) => Some(allowed),
            Self::OnlyIf(..) | Self::Forbidden(..) => None,
        }
    }

    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Self::Forbidden(_, objection) => Some(objection),
            Self::Allowed(_) | Self::OnlyIf(..) => None,
        }
    }

    /// `None` if it is allowed.
    pub fn condition(&self) -> Option<Condition> {
        match self {
            Self::Allowed(_) => None,
            Self::OnlyIf(_, condition) => Some(condition.clone()),
            Self::Forbidden(_, objection) => Some(Condition::Despite(objection.ground.clone())),
        }
    }

    /// A caller can add a condition, and can never take one away.
    pub fn only_if(self, condition: Option<&Condition>) -> Self {
        let Some(condition) = condition else { return self };
        match self {
            Self::Allowed(allowed) => Self::OnlyIf(allowed.remedy().clone(), condition.clone()),
            Self::OnlyIf(remedy, own) => Self::OnlyIf(remedy, own.or_graver(condition)),
            forbidden @ Self::Forbidden(..) => forbidden,
        }
    }
}

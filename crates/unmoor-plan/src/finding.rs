//! What a plan destroys, why, and the cure.

use serde::Serialize;

use crate::command::Command;
use crate::edit::Proposal;
use crate::gate::{Condition, Ruling};

/// In the order in which findings are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Moved,
    Retyped,
    Ambiguous,
    Reordered,
    ForcedReplacement,
    Tainted,
    Requested,
    Dropped,
    Destroyed,
    Exists,
    MissingFromPlan,
    CidrAsSubnetId,
    FailedCheck,
    IgnoredKey,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub kind: FindingKind,
    pub addresses: Vec<String>,
    pub cause: Cause,
    pub advice: Vec<Advice>,
    /// The `moved`, `removed` or `import` blocks that cure it.
    pub blocks: Option<Ruling<String>>,
    pub commands: Vec<Command>,
    /// The gate turns it into the blocks or the commands.
    pub(crate) proposal: Option<Proposal>,
    /// The new addresses of the objects that a move keeps.
    pub(crate) destinations: Vec<String>,
    /// Those of them that differ from their old objects, which the provider must be able to update in place.
    pub(crate) near_fits: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    Moved {
        change: AddressChange,
        evidence: Evidence,
    },
    /// A module instance moved whole. The evidence is that of one `member`, whose address is within the module.
    ModuleMoved {
        member: String,
        evidence: Evidence,
    },
    /// It is wanted under another type of its provider. Unless it `is_moved`, it is imported and forgotten.
    Retyped {
        is_moved: bool,
    },
    MayHaveMoved {
        old: Vec<String>,
        new: Vec<String>,
        doubt: Doubt,
    },
    /// Terraform changes a type only for a whole resource.
    TypeAndKeysChanged,
    /// Instances of one block traded indexes, or keys if it is no list.
    Shifted {
        block: String,
        instances: usize,
        is_list: bool,
    },
    /// The same, in a plan that lacks the other instances.
    ShiftedInPartialPlan {
        from: String,
        to: String,
    },
    ForcesReplacement {
        differences: Vec<Difference>,
        is_importing: bool,
    },
    /// The provider names no attribute.
    ReplacedByProvider,
    Tainted,
    ReplaceOption,
    ReplaceTriggeredBy,
    Dropped(DropReason),
    Deposed,
    RemovedBlock,
    DestroyMode,
    /// With `create_before_destroy`, the new object has the name of the old one.
    CollidesWithItself,
    ExistsOutsideState,
    /// The state has an object with its ID at this address.
    ExistsInState(String),
    Incomplete(Omission),
    Mistake(Mistake),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AddressChange {
    Type,
    Module,
    Name,
    KeyAdded,
    KeyRemoved,
    CountToForEach,
    ForEachToCount,
    Key,
}

/// What shows that an old object and a new one are the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Evidence {
    /// Those that identify it best. There are none if only the type in its address changed.
    Attributes(Vec<Attribute>),
    References,
    Siblings,
    /// `--accept-unique`.
    OnlyFit,
    /// `--accept-unique`, though they differ.
    NearFit,
    /// The creation of the new one failed on the ID of the old one.
    Collision,
}

/// Why a possible move is not written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Doubt {
    TypeCannotChange,
    OtherProviderConfiguration,
    UnknownProviderConfiguration,
    Differences(Vec<Difference>),
    NoIdentity,
    ProvisionerWouldNotRun,
    /// The `for_each` keys differ, and the object or its module instance holds a secret.
    SecretOfAnotherKey,
    /// The new object has another type, and the plan does not know yet what identifies it.
    SuccessorIsUnknown,
    NoImportId,
    /// The old rule has several peers, and no new rule has one of them.
    PeerIsLeftOut,
    /// The old rule has several peers, whose IDs only AWS knows.
    RuleIdsAreUnknown,
    SeveralFit,
}

/// Terraform's `delete_because_` reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DropReason {
    NoResourceConfig,
    CountIndex,
    EachKey,
    WrongRepetition,
    NoModule,
    NoMoveTarget,
    Other,
}

/// What an incomplete plan leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    /// Perhaps nothing, but it ended in an error.
    Errored,
    /// Perhaps nothing, but it says `complete: false`.
    MarkedIncomplete,
    /// The finding's objects. Terraform 1.5 and earlier leave out what `prevent_destroy` blocks.
    BlockedOrUntargeted,
    /// The finding's objects.
    UnreachedOrUntargeted,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Advice {
    /// The finding had a block, and it failed its trial.
    Withheld(Refusal),

    PossibleMove {
        from: String,
        to: String,
    },
    AcceptUnique,
    ChooseAMove,
    ForgetAndImportByHand,
    ChangeTypeThenKeys,
    /// The move holds only if this command shows the object without an index.
    CheckIndexInState(Command),

    RestoreOrder,
    AvoidByOldOrder,
    /// The elements by the attribute that tells them apart, and how many more there are.
    AvoidByOrder {
        attribute: String,
        elements: Vec<Shown>,
        more: usize,
    },
    OccupantMayBeWanted {
        address: String,
        wanted_at: String,
    },
    OccupantParked {
        address: String,
        parked_at: String,
    },
    UnidentifiedStayAtIndex,
    AcceptNewOrder,
    AcceptNewKeys,

    MendUnknownValue {
        attribute: String,
    },
    /// It is not certain if a local stands between the attribute and the data source.
    ReadEarlier {
        attribute: String,
        data_source: String,
        is_certain: bool,
        depends_on: Vec<DependsOn>,
    },
    /// The resource is in a module that is downloaded, so only its inputs can be edited.
    RestoreThroughInputs {
        attribute: String,
        module: String,
    },
    /// A part of an argument, or a nested block: it cannot be written as `attribute = value`.
    RestorePart {
        attribute: String,
        value: String,
    },
    OmitAttribute {
        attribute: String,
    },
    RestoreValue {
        attribute: String,
        value: String,
    },
    RestoreHiddenValue {
        attribute: String,
    },
    IgnoreChanges(Vec<String>),
    CompareAttributes,
    AcceptFewerSubnets,
    Untaint,
    DropReplaceOption,
    UndoTrigger,

    /// The one new object of the type is not this one.
    AnotherObject {
        created: String,
        differences: Vec<Difference>,
    },
    /// With the address that `--forget` would take.
    ForgetIfItShouldLive(String),
    LivesOn,
    /// The file may hold a `removed` block that asks for the destroy.
    UnparsedFile(String),
    DeposedIsExpected,

    Import,
    FindImportId,
    MoveInstead,
    DoNotImport,
    BucketNameTaken,

    BlockedWithoutValues(String),
    PassErrors,
    LiftPreventDestroy,
    MakeWholePlan,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DependsOn {
    /// The module or data source that has the argument.
    pub block: String,
    pub targets: Vec<String>,
}

/// How a block failed its trial.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// With the first line of the error.
    PlanFailed(String),
    NoPlan,
    NotMoved,
    ReplacedAfterMove,
    NotUpdatedInPlace,
    StillDestroyed,
    NothingImported,
    NotTried {
        plans_made: usize,
    },
}

/// An attribute's value, as far as it may be printed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shown {
    Hcl(String),
    Sensitive,
    TooLong,
    KnownAfterApply,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attribute {
    pub path: String,
    pub value: Shown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub path: String,
    pub before: Shown,
    pub after: Shown,
}

impl Cause {
    fn kind(&self) -> FindingKind {
        match self {
            Self::Moved { .. } | Self::ModuleMoved { .. } => FindingKind::Moved,
            Self::Retyped { .. } => FindingKind::Retyped,
            Self::MayHaveMoved { .. } | Self::TypeAndKeysChanged => FindingKind::Ambiguous,
            Self::Shifted { .. } | Self::ShiftedInPartialPlan { .. } => FindingKind::Reordered,
            Self::ForcesReplacement { .. } | Self::ReplacedByProvider => FindingKind::ForcedReplacement,
            Self::Tainted => FindingKind::Tainted,
            Self::ReplaceOption | Self::ReplaceTriggeredBy => FindingKind::Requested,
            Self::Dropped(_) => FindingKind::Dropped,
            Self::Deposed | Self::RemovedBlock | Self::DestroyMode => FindingKind::Destroyed,
            Self::CollidesWithItself | Self::ExistsOutsideState | Self::ExistsInState(_) => FindingKind::Exists,
            Self::Incomplete(_) => FindingKind::MissingFromPlan,
            Self::Mistake(mistake) => mistake.kind(),
        }
    }
}

impl Finding {
    pub(crate) fn new(cause: Cause, addresses: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            kind: cause.kind(),
            addresses: addresses
                .into_iter()
                .map(|address| address.as_ref().to_owned())
                .collect(),
            cause,
            advice: Vec::new(),
            blocks: None,
            proposal: None,
            near_fits: Vec::new(),
            commands: Vec::new(),
            destinations: Vec::new(),
        }
    }

    pub(crate) fn advise(mut self, advice: Advice) -> Self {
        self.advice.push(advice);
        self
    }

    pub(crate) fn propose(mut self, proposal: Proposal) -> Self {
        self.proposal = Some(proposal);
        self
    }

    pub(crate) fn withhold(&mut self, refusal: Refusal) {
        self.blocks = None;
        self.advice = vec![Advice::Withheld(refusal)];
        if matches!(self.kind, FindingKind::Moved | FindingKind::Retyped) {
            self.kind = FindingKind::Ambiguous;
        }
    }

    /// The blocks, if the gate has allowed them.
    pub fn hcl(&self) -> Option<&str> {
        self.blocks.as_ref()?.allowed().map(String::as_str)
    }

    /// What the gate asks of the blocks or commands that it has not allowed.
    pub fn condition(&self) -> Option<&Condition> {
        if let Some(blocks) = &self.blocks {
            return blocks.condition();
        }
        self.commands.iter().find_map(|command| match command {
            Command::Edit(_, ruling) => ruling.condition(),
            Command::Terraform(..) | Command::Unmoor(..) => None,
        })
    }

    pub fn has_cure(&self) -> bool {
        self.hcl().is_some() || self.commands.iter().any(|command| command.allowed_edit().is_some())
    }
}

/// It destroys nothing, so no pipeline stops for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mistake {
    CidrAsSubnetId {
        attribute: String,
        value: Shown,
    },
    /// With the `error_message` of each condition that failed.
    FailedCheck(Vec<String>),
    IgnoredKey(IgnoredKey),
}

impl Mistake {
    pub(crate) fn kind(&self) -> FindingKind {
        match self {
            Self::CidrAsSubnetId { .. } => FindingKind::CidrAsSubnetId,
            Self::FailedCheck(_) => FindingKind::FailedCheck,
            Self::IgnoredKey(_) => FindingKind::IgnoredKey,
        }
    }
}

impl Finding {
    pub fn is_mistake(&self) -> bool {
        matches!(self.cause, Cause::Mistake(_))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct IgnoredKey {
    pub file: String,
    pub line: usize,
    pub key: String,
    /// Where the object stands among the module's arguments, like `eks_managed_node_groups.apps`.
    pub argument: String,
    /// Of the keys that the module declares or reads there.
    pub nearest: String,
    /// The nearest key takes subnet IDs, so renaming this one would not be enough.
    pub has_cidr_for_subnet_id: bool,
}

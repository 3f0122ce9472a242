//! What a plan destroys, why, and the cure.

use serde::Serialize;

use crate::command::Command;
use crate::mistakes::Mistake;

/// In the order in which findings are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Moved,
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
    pub hcl: Option<String>,
    pub commands: Vec<Command>,
    /// The new addresses of the objects that a move keeps.
    pub(crate) destinations: Vec<String>,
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
}

/// Why a possible move is not written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Doubt {
    TypeCannotChange,
    OtherProviderConfiguration,
    UnknownProviderConfiguration,
    Differences(Vec<Difference>),
    NoIdentity,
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
    ChooseAMove,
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
    ForgetIfItShouldLive,
    /// The file may hold a `removed` block that asks for the destroy.
    UnparsedFile(String),
    DeposedIsExpected,

    Import,
    FindImportId(Command),
    DoNotImport,
    BucketNameTaken,

    BlockedWithoutValues(String),
    PassErrors,
    LiftPreventDestroy,
    MakeWholePlan,
}

/// How a block failed its trial.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// With the first line of the error.
    PlanFailed(String),
    NoPlan,
    NotMoved,
    ReplacedAfterMove,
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
            Self::MayHaveMoved { .. } | Self::TypeAndKeysChanged => FindingKind::Ambiguous,
            Self::Shifted { .. } | Self::ShiftedInPartialPlan { .. } => FindingKind::Reordered,
            Self::ForcesReplacement { .. } | Self::ReplacedByProvider => FindingKind::ForcedReplacement,
            Self::Tainted => FindingKind::Tainted,
            Self::ReplaceOption | Self::ReplaceTriggeredBy => FindingKind::Requested,
            Self::Dropped(_) => FindingKind::Dropped,
            Self::Deposed | Self::RemovedBlock | Self::DestroyMode => FindingKind::Destroyed,
            Self::CollidesWithItself | Self::ExistsOutsideState => FindingKind::Exists,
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
            hcl: None,
            commands: Vec::new(),
            destinations: Vec::new(),
        }
    }

    pub(crate) fn advise(mut self, advice: Advice) -> Self {
        self.advice.push(advice);
        self
    }

    pub(crate) fn withhold(&mut self, refusal: Refusal) {
        self.hcl = None;
        self.advice = vec![Advice::Withheld(refusal)];
        if self.kind == FindingKind::Moved {
            self.kind = FindingKind::Ambiguous;
        }
    }

    pub fn has_cure(&self) -> bool {
        self.hcl.is_some() || !self.commands.is_empty()
    }
}

//! The shape of an explanation. Its words are the report's business.

use serde::Serialize;

use super::script::{Order, Step};
use super::subject::SubjectKind;
use crate::base::fact::{Fact, Gap};
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::liveness::Liveness;
use crate::guard::{Condition, Ruling};
use crate::kinds::ResourceKind;
use crate::kinds::any_object::AnyObject;
use crate::kinds::cluster::Capability;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::proof::{Proof, Source};
use crate::kinds::security_group::Reference;
use crate::kinds::vpc::PartKind;
use crate::objects::{ControllerState, Stuck};
use crate::remedy::Wait;
use crate::snapshot::Unusable;
use crate::teardown::Entry;

#[derive(Debug, Clone)]
pub struct Node {
    pub about: About,
    /// Where the user's state has it.
    pub address: Option<String>,
    pub advice: Option<Advice>,
    pub children: Vec<Node>,
    /// The commands that remove it.
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum About {
    Subject(SubjectKind, String),
    /// Something that was to be checked.
    Topic(Topic),
    Absent {
        account: String,
        region: String,
        confirmed: bool,
    },

    Enis(OwnerKind, Vec<String>),
    Owner(Owner),
    Instance(String),
    Leaked {
        cluster: String,
    },
    Described {
        description: String,
        detached: bool,
    },
    UnknownEni {
        id: String,
        description: String,
        interface_type: String,
        requester: String,
        detached: bool,
    },
    /// The object and the cluster that a resource was made for.
    Origin(Proof, Option<Liveness>),
    NodeGroupOf {
        group: String,
        cluster: String,
    },
    AutoScalingGroup(String),
    DeletionProtection,
    EndpointService(String),
    VpcLink {
        id: String,
        name: String,
    },
    TargetOf {
        group: String,
        balancers: Vec<String>,
    },
    LoadBalancer(String),
    Forwarder {
        is_rule: bool,
        port: Option<i32>,
        balancer: String,
    },

    IsDetached,
    IsDefaultGroup,
    IsBeingDeleted,
    NatParts,
    Rule {
        reference: Reference,
        holder_name: String,
        peer: Option<String>,
    },
    HiddenRule {
        peer: String,
    },
    PublicAddresses(Vec<String>),
    OwnerWithEnis(Owner, Vec<String>),
    Subnet {
        id: String,
        zone: String,
    },
    SecurityGroup {
        id: String,
        name: String,
    },
    Endpoint {
        id: String,
        service: String,
    },
    Part(PartKind, String),
    RouteTable(String),

    ControlPlane,
    NodeGroup {
        name: String,
        status: String,
    },
    HealthIssue(String),
    FargateProfile(String),
    Addon(String),
    Capability(Capability),
    Stack {
        name: String,
        status: String,
    },
    TerminationProtection,
    MadeIn(String),
    Leftover {
        kind: ResourceKind,
        id: String,
        source: Option<Source>,
    },
    Refusal(Entry),
    ApiServer(Unusable),
    OidcMissing(Vec<String>),
    OidcUser(String),
    Stuck(Stuck),
    Controller(ControllerState),
    Namespace(String),
    Condition(String),
    Terminating(AnyObject),
    /// The resources that RBAC does not let the caller list.
    UnlistedKinds(Vec<String>),
    /// A resource that could not be listed for another reason.
    FailedListing(String),
    DisruptionBudget(String),
    /// With the principal, if the log shows that its entry was deleted.
    AccessEntry(Option<String>),
    ExpiredToken,

    Arn(String),
    Record {
        record: DnsRecord,
        by_external_dns: bool,
    },
    InstanceProfile(String),
    UnknownProfile,
    LogGroupExists {
        looks_recreated: bool,
    },
    NoClusterAddress,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Itself,
    Enis,
    EndpointKind,
    Maker,
    Runner,
    DeletionProtection,
    EndpointServices,
    VpcLinks,
    Function,
    Targets,
    Sweep,
    ClusterLife,
    Rules,
    PeeredRules,
    PublicAddresses,
    Listeners,
    Subnets,
    SecurityGroups,
    Endpoints,
    Parts(PartKind),
    RouteTables,
    Leftovers,
    AutoScalingGroups,
    Stacks,
    NodeGroups,
    FargateProfiles,
    Addons,
    Capabilities,
    OidcProvider,
    OidcUsers,
    Objects,
    Namespaces,
    RecordTargets,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Advice {
    // It goes by itself.
    GoesInMinutes,
    BeingDeleted(Pace),
    OwnerDeleted(OwnerKind),
    OwnerLetGo(OwnerKind),
    OwnerBeingDeleted(OwnerKind),
    FunctionDeleted,
    ClusterGoing,
    ShuttingDown,
    EksRemovesIt,
    Updating,
    AwaitsKubelet,

    // It needs action.
    Delete,
    DeleteOwner(OwnerKind),
    DeleteLeftEni,
    OtherAccount(String),
    ClusterFirst,
    Swept(SweepAction),
    LeftoverOf {
        cluster_lives: bool,
    },
    Cure(Entry),
    FindMaker,
    DeleteUnlessAttaching,
    GoesWithPod,
    HeldByService,
    DeleteGroup,
    Terminate,
    RemoveThroughService,
    DeleteNodePool,
    ServesOthers,
    TurnOff,
    LeaveSubnet,
    RejectAndDelete,
    Deregister,
    DeleteObject {
        cluster: String,
    },
    DefaultGroup,
    PeerMustRevoke,
    Revoke,
    TakeAddressOff,
    GoesWithEni,
    DeleteOrRepoint,
    BlocksCluster,
    MendHealth,
    InstancesOutlive,
    DeleteStack,
    RecreateProvider,
    ControllersLackAws {
        cluster: String,
    },
    Unstick {
        controller_may_work: bool,
    },
    FreeNamespace,
    MendState,
    StopUsingCertificate,
    DeleteRecord,
    RemoveRole,
    ImportOrDelete,
    ForgetOrConfigure,
    ObjectIsGone,
    FreeObject,
    AllowEviction,
    RestoreAccess,
    RenewToken,
    FindRole {
        stack: String,
        logical_id: Option<String>,
        account: String,
    },
    Dangles,
    GoesWithRecord,

    // Worth knowing, and no obstacle.
    NothingBlocks {
        has_state: bool,
    },
    /// The log says that it failed, so this is no all-clear.
    NoCauseFound,
    NotGranted,
    NeedsNoDeleting,
    CanBeDeleted,
    NatHolds,
    Terraforms,
    Stays,
    InOtherVpc,
    GoesWithCluster,
    CanCleanUp(bool),
    ProviderLast,

    NotChecked(Gap),
    NoApiServer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Minutes,
    ControlPlane,
    NodeGroup,
    Stack,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SweepAction {
    Deleted,
    Terminated,
    Removed,
    WithBalancer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outlook {
    Goes,
    Action,
    Note,
    NotChecked,
}

impl Advice {
    pub fn outlook(&self) -> Outlook {
        use Advice::*;
        match self {
            GoesInMinutes | BeingDeleted(_) | OwnerDeleted(_) | OwnerLetGo(_) | OwnerBeingDeleted(_) => Outlook::Goes,
            FunctionDeleted | ClusterGoing | ShuttingDown | EksRemovesIt | Updating | AwaitsKubelet => Outlook::Goes,
            NoCauseFound | NotGranted => Outlook::Note,
            NothingBlocks { .. } | NeedsNoDeleting | CanBeDeleted | NatHolds | Terraforms => Outlook::Note,
            Stays | InOtherVpc | GoesWithCluster | CanCleanUp(_) | ProviderLast => Outlook::Note,
            NotChecked(_) | NoApiServer => Outlook::NotChecked,
            Delete
            | DeleteOwner(_)
            | DeleteLeftEni
            | OtherAccount(_)
            | ClusterFirst
            | Swept(_)
            | LeftoverOf { .. }
            | Cure(_)
            | FindMaker
            | DeleteUnlessAttaching
            | GoesWithPod
            | HeldByService
            | DeleteGroup
            | Terminate
            | RemoveThroughService
            | DeleteNodePool
            | ServesOthers
            | TurnOff
            | LeaveSubnet
            | RejectAndDelete
            | Deregister
            | DeleteObject { .. }
            | DefaultGroup
            | PeerMustRevoke
            | Revoke
            | TakeAddressOff
            | GoesWithEni
            | DeleteOrRepoint
            | BlocksCluster
            | MendHealth
            | InstancesOutlive
            | DeleteStack
            | RecreateProvider
            | ControllersLackAws { .. }
            | Unstick { .. }
            | FreeNamespace
            | MendState
            | StopUsingCertificate
            | DeleteRecord
            | RemoveRole
            | ImportOrDelete
            | ForgetOrConfigure
            | ObjectIsGone
            | FreeObject
            | AllowEviction
            | RestoreAccess
            | RenewToken
            | FindRole { .. }
            | Dangles
            | GoesWithRecord => Outlook::Action,
        }
    }
}

impl About {
    pub fn node(self) -> Node {
        Node {
            about: self,
            address: None,
            advice: None,
            children: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn advise(self, advice: Advice) -> Node {
        self.node().advise(advice)
    }
}

impl Topic {
    pub fn not_checked(self, gap: Gap) -> Node {
        About::Topic(self).advise(Advice::NotChecked(gap))
    }

    /// Nodes made from a fact, or one that says it was not checked.
    pub fn nodes<'a, T>(self, fact: &'a Fact<T>, nodes: impl FnOnce(&'a T) -> Vec<Node>) -> Vec<Node> {
        fact.get().map_or_else(|gap| vec![self.not_checked(gap)], nodes)
    }

    pub fn gap<T>(self, fact: &Fact<T>) -> Option<Node> {
        fact.gap().map(|gap| self.not_checked(gap.clone()))
    }
}

impl Node {
    pub fn advise(self, advice: Advice) -> Self {
        Self {
            advice: Some(advice),
            ..self
        }
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Node>) -> Self {
        self.children.extend(children);
        self
    }

    pub(super) fn change(self, order: Order, ruling: Ruling) -> Self {
        self.with_steps([Step::change(order, ruling)])
    }

    pub(super) fn wait(self, order: Order, wait: Wait) -> Self {
        self.with_steps([Step::wait(order, wait)])
    }

    pub(super) fn with_steps(mut self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.steps.extend(steps);
        self
    }

    /// Makes comments of the commands of this node and of all below it.
    pub(super) fn only_if(mut self, condition: Option<&Condition>) -> Self {
        if let Some(condition) = condition {
            self.steps = self.steps.into_iter().map(|step| step.only_if(condition)).collect();
            self.children = self
                .children
                .into_iter()
                .map(|child| child.only_if(Some(condition)))
                .collect();
        }
        self
    }

    /// The node and all below it, causes first.
    pub fn all(&self) -> Vec<&Self> {
        self.children.iter().flat_map(Self::all).chain([self]).collect()
    }

    pub fn all_advice(&self) -> Vec<&Advice> {
        self.all().into_iter().filter_map(|node| node.advice.as_ref()).collect()
    }

    pub fn blocks(&self) -> bool {
        self.all_advice()
            .iter()
            .any(|advice| matches!(advice.outlook(), Outlook::Goes | Outlook::Action))
    }
}

//! Every change that unmoor makes or prints. Only the guard can make one runnable.

use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::any_object::AnyObject;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::object::ObjectRef;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::proof::Source;
use crate::kinds::security_group::{NlbRule, Reference};
use crate::kinds::target_group::Target;
use crate::kinds::vpc::PartKind;
use crate::kinds::{Also, ResourceKind};
use crate::terraform::Engine;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    // Load balancing.
    /// With `unprotect`, its deletion protection is switched off first.
    DeleteLoadBalancer {
        id: String,
        unprotect: bool,
    },
    UnprotectLoadBalancer(String),
    /// An ALB keeps only these.
    SetSubnets {
        arn: String,
        subnet_ids: Vec<String>,
    },
    DeleteListener {
        arn: String,
        load_balancer: String,
    },
    DeleteListenerRule {
        arn: String,
        load_balancer: String,
    },
    DeleteTargetGroup(String),
    /// `from` is a target group's ARN, or a Classic load balancer's name.
    DeregisterTargets {
        from: String,
        targets: Vec<Target>,
    },
    RejectEndpointConnections(String),
    DeleteEndpointService(String),
    DeleteVpcLink(String),
    /// Records of one name and their ownership records, in one change.
    DeleteDnsRecords(Vec<DnsRecord>),

    // Instances and ENIs.
    TerminateInstance(String),
    DeleteAutoScalingGroup(String),
    DeleteEni(String),
    /// Only an Elastic IP has an association.
    RemovePublicAddress {
        eni: String,
        association: Option<String>,
    },
    /// Another service's resource, which unmoor knows only by its ENIs.
    DeleteEniOwner(Owner),

    // The VPC.
    /// The other groups' references to it are revoked first.
    DeleteSecurityGroup {
        id: String,
        revoke: Vec<Reference>,
    },
    RevokeReference(Reference),
    RevokeNlbRule(NlbRule),
    DeleteEndpoint(String),
    DeleteSubnet(String),
    DeleteRouteTable(String),
    DetachPart {
        kind: PartKind,
        id: String,
        vpc_id: String,
    },
    DeletePart {
        kind: PartKind,
        id: String,
    },

    // EKS.
    DeleteCluster(String),
    UnprotectCluster(String),
    /// A node group or a Fargate profile.
    DeleteCompute {
        cluster: String,
        kind: ResourceKind,
        name: String,
    },
    DeleteCapability {
        cluster: String,
        name: String,
    },
    DeleteStack {
        cluster: String,
        name: String,
    },
    /// Turns its termination protection off.
    UnprotectStack {
        cluster: String,
        name: String,
    },
    CreateOidcProvider {
        issuer: String,
    },
    /// A principal that is `None` is for the reader to fill in.
    CreateAccessEntry {
        cluster: String,
        principal: Option<String>,
    },
    GrantClusterAdmin {
        cluster: String,
        principal: Option<String>,
    },

    // Outside the VPC.
    /// `parts` are taken out of it first.
    DeleteOutside {
        kind: OutsideKind,
        id: String,
        parts: Vec<String>,
    },
    RemoveRoleFromProfile {
        profile: String,
        role: String,
    },
    MarkVolumes {
        ids: Vec<String>,
        cluster: String,
    },
    UnmarkVolumes(Vec<String>),
    /// Puts `unmoor/keep` on a resource of any kind.
    TagAsKept {
        kind: ResourceKind,
        id: String,
    },

    // Kubernetes.
    /// With `orphan`, the objects that it owns stay.
    DeleteObject {
        object: ObjectRef,
        orphan: bool,
    },
    /// The object that a resource's tags name, which unmoor has not seen.
    DeleteSource {
        cluster: String,
        source: Source,
    },
    /// Removes every finalizer but those named.
    RemoveFinalizers {
        object: ObjectRef,
        except: Vec<String>,
    },
    /// Removes every finalizer, whoever it belongs to.
    ForceObjectAway(AnyObject),
    SetWebhooksAside(Webhooks),
    RestoreWebhooks(Webhooks),
    CreateAdmissionPolicy,
    DeleteAdmissionPolicy,

    /// Another run of unmoor, whose own guard judges what it finds.
    Run(Subcommand),
    Terraform(Engine, StateChange),
}

/// Some webhooks of one configuration.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Webhooks {
    pub configuration: ObjectRef,
    pub names: Vec<String>,
    /// All of the configuration's, in the order in which they are called.
    pub order: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subcommand {
    Sweep {
        cluster: String,
        vpc_id: String,
        also: Vec<Also>,
    },
    Cleanup {
        cluster: String,
        vpc_id: String,
        also: Vec<String>,
    },
    PreDestroy {
        cluster: String,
        vpc_id: String,
        strip_finalizers: bool,
    },
    Orphans {
        cluster: String,
        also: Vec<Also>,
    },
    DeleteLeakedEnis {
        subnet_id: String,
    },
}

/// An address that is `None` is for the reader to fill in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum StateChange {
    Refresh,
    Forget { address: Option<String> },
    Import { address: Option<String>, id: String },
}

/// A command that changes nothing, and returns once something has gone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    Instance(String),
    NatGateway(String),
    LoadBalancer {
        id: String,
        account: String,
    },
    Compute {
        cluster: String,
        kind: ResourceKind,
        name: String,
    },
    /// The ENIs of a VPC, subnet or security group. `also` are owners that eni-wait would otherwise pass over.
    Enis {
        place: EniPlace,
        also: Vec<OwnerKind>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum EniPlace {
    Vpc(String),
    Subnet(String),
    SecurityGroup(String),
}

impl Remedy {
    /// The Kubernetes object that it deletes or releases.
    pub fn object(&self) -> Option<&ObjectRef> {
        match self {
            Self::DeleteObject { object, .. } | Self::RemoveFinalizers { object, .. } => Some(object),
            _ => None,
        }
    }

    /// What removes an ENI's owner, or the ENIs themselves where no owner will.
    pub fn for_owner(owner: &Owner, enis: &[&Eni], region: &str) -> Vec<Self> {
        use OwnerKind::{AutoMode, Branch, Cilium, Dms, Glue, Lambda, Trunk, Unknown, VpcCni};
        let has_let_go = matches!(owner.kind, Lambda | Dms | Glue) && enis.iter().all(|eni| eni.detached);
        if has_let_go || matches!(owner.kind, VpcCni | Cilium | Trunk | Branch | AutoMode | Unknown) {
            return enis.iter().map(|eni| Self::DeleteEni(eni.id.clone())).collect();
        }
        if let Some(id) = enis.first().and_then(|eni| owner.load_balancer_id(eni, region)) {
            return vec![Self::DeleteLoadBalancer { id, unprotect: false }];
        }
        vec![match (owner.kind, owner.id.clone()) {
            (OwnerKind::NatGateway, Some(id)) => Self::DeletePart {
                kind: PartKind::NatGateway,
                id,
            },
            (OwnerKind::VpcEndpoint | OwnerKind::Guardduty, Some(id)) => Self::DeleteEndpoint(id),
            (OwnerKind::Eks, Some(name)) => Self::DeleteCluster(name),
            (OwnerKind::Instance, Some(id)) => Self::TerminateInstance(id),
            _ => Self::DeleteEniOwner(owner.clone()),
        }]
    }
}

//! Proofs, reasons and cures, in words.

use itertools::Itertools;
use unmoor_core::base::fact::Gap;
use unmoor_core::base::text;
use unmoor_core::guard::Ground;
use unmoor_core::guard::liveness::Doubt;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::outside_vpc::Hindrance;
use unmoor_core::kinds::proof::{Maker, Mark, Proof, Source};
use unmoor_core::kinds::{Also, dns_record};
use unmoor_core::teardown::{Entry, Lock, Reason};

use super::commands::Speller;
use super::conditions;

fn maker(maker: Maker) -> &'static str {
    match maker {
        Maker::BalancerController => "the Load Balancer Controller",
        Maker::IngressController => "the ALB Ingress Controller",
        Maker::CloudProvider => "the cloud provider",
        Maker::AutoMode => "EKS Auto Mode",
        Maker::Eks => "EKS",
        Maker::Karpenter => "Karpenter",
        Maker::VpcCni => "the VPC CNI",
        Maker::Cilium => "Cilium",
        Maker::ResourceController => "the VPC resource controller",
        Maker::ExternalDns => "external-dns",
        Maker::VolumeDriver => "the EBS driver",
        Maker::ContainerInsights => "Container Insights",
        Maker::LatticeController => "the VPC Lattice controller",
    }
}

fn mark(mark: &Mark) -> String {
    match mark {
        Mark::Tag(key, value) => format!("{key}={value}"),
        Mark::Key(key) => key.clone(),
        Mark::Name => "its name".into(),
        Mark::Description => "its description".into(),
        Mark::NameAndDescription => "its name and description".into(),
        Mark::Path(path) => format!("its path {path}"),
        Mark::Detached => "detached".into(),
        Mark::InstanceGone(id) => format!("and its instance {id} is gone"),
        Mark::TaggedFor(cluster) => format!("tagged for cluster {cluster}"),
        Mark::VolumeClaim(path) => format!("for PersistentVolumeClaim {path}"),
        Mark::OwnershipRecord => "its ownership record".into(),
        Mark::Balancer(name) => format!("it is for load balancer {name}"),
    }
}

pub fn source(source: &Source) -> String {
    format!("{} {}", source.kind.name(), source.path)
}

/// `Ingress shop/web`, or failing that the maker.
pub fn origin(proof: &Proof) -> String {
    proof.source.as_ref().map_or(maker(proof.maker).into(), source)
}

/// The proof without its marks.
pub fn made_by(proof: &Proof) -> String {
    let purpose = proof
        .source
        .as_ref()
        .map(|made_for| format!(" for {}", source(made_for)));
    format!("made by {}{}", maker(proof.maker), purpose.unwrap_or_default())
}

pub fn proof(proof: &Proof) -> String {
    format!("{} ({})", made_by(proof), proof.marks.iter().map(mark).join(", "))
}

pub fn gap(gap: &Gap) -> String {
    match gap {
        Gap::NotRead => "it is not in the snapshot".into(),
        Gap::Denied(permission) => permission.clone(),
        Gap::Failed(message) => message.clone(),
    }
}

pub fn reason(entry: &Entry) -> String {
    words(&entry.reason)
}

fn words(reason: &Reason) -> String {
    match reason {
        Reason::Proved(proved) => proof(proved),
        Reason::RunsBalancer => "a controller runs a load balancer for it".into(),
        Reason::RunsNodes => "Karpenter runs instances for it".into(),
        Reason::RunsAccelerator => "a controller runs an accelerator for it".into(),
        Reason::NotTerraforms | Reason::BlocksCluster => {
            "in the cluster, but not among those that Terraform manages".into()
        }

        Reason::BeingDeleted => "being deleted".into(),
        Reason::ClusterLives => "alive, and not being deleted yet".into(),
        Reason::ShuttingDown => "shutting down".into(),
        Reason::AutoModeRemovesIt => "EKS Auto Mode removes it".into(),
        Reason::GoesWith(owner) => format!("goes with {owner}"),
        Reason::AwaitsHolder(holder) => format!("{holder} still uses it"),
        Reason::NotBeingDeleted(status) => format!("{status}, and not being deleted"),
        Reason::GoesBeforeCluster(owner) => {
            format!("belongs to {owner}, which Terraform must delete first: it refers to the cluster's security group")
        }
        Reason::Terminating(finalizers) if finalizers.is_empty() => "terminating".into(),
        Reason::Terminating(finalizers) => {
            format!("terminating, and held by finalizer {}", text::some_of(finalizers, 5))
        }

        Reason::ProtectedFromDeletion => "it has deletion protection, so its deletion will fail".into(),
        Reason::OutlastsOthers { cluster, .. } => {
            format!(
                "it has outlasted the others, nothing is deleting it, \
                 and EKS will not delete cluster {cluster} before it"
            )
        }
        Reason::DeletionFailed(issues) if issues.is_empty() => "its deletion has failed".into(),
        Reason::DeletionFailed(issues) => format!("its deletion has failed: {}", text::some_of(issues, 3)),

        Reason::Forbidden(why) | Reason::StrayTag(why) => ground(why),
        Reason::NodeStays => "the dead cluster's node, but not Karpenter's: made by Terraform or by hand".into(),
        Reason::WouldTakeAlong { id, ground: why } => format!("{id} would go with it, and is {}", ground(why)),
        Reason::LeftByGuardDuty => "made by GuardDuty for an endpoint that has gone".into(),
        Reason::BelongsTo(owner, rivals) if rivals.is_empty() => format!("belongs to {owner}; not waited for"),
        Reason::BelongsTo(owner, rivals) => {
            format!(
                "belongs to {owner} of cluster {}; not waited for",
                text::some_of(rivals, 3)
            )
        }
        Reason::ForwardedToBy(arn) => format!("load balancer {}, which stays, forwards to it", short_name(arn)),
        Reason::UsedBy { holder, .. } => format!("{holder}, which stays, uses it"),
        Reason::ReferredToBy { group, .. } => {
            format!("a rule of {group}, which is kept or another account's, refers to it")
        }
        Reason::IsProofOf(id) => format!("{id} could not be deleted, and this is its only proof"),
        Reason::AutoModeDeletesIt(inner) => format!(
            "{}; but EKS deletes Auto Mode's load balancers with the cluster, so stop the destroy to save it",
            words(inner)
        ),
        Reason::Doubtful { doubt, .. } | Reason::SeemsAlive(doubt) => {
            format!("EKS has no such cluster here, but {}", conditions::doubt(doubt))
        }
        Reason::AutoModeBinding => "deleting an Auto Mode binding deletes its target group, even Terraform's".into(),
        Reason::NoOwnershipRecord(proved) => {
            format!(
                "{}, but external-dns has no ownership record for it",
                proved.marks.iter().map(mark).join(", ")
            )
        }

        Reason::Locked(Lock::DeletionProtection) => "deletion protection is on".into(),
        Reason::Locked(Lock::EndpointService(id)) => format!("endpoint service {id} uses it"),
        Reason::Locked(Lock::TargetOf { group, balancers, .. }) => {
            format!("it is a target of {}, which stays", target_group(group, balancers))
        }
        Reason::ServesOthers {
            pool,
            targets,
            healthy: true,
        } => {
            format!(
                "healthy targets in {} are not this cluster's: {}",
                short_name(pool),
                text::some_of(targets, 5)
            )
        }
        Reason::ServesOthers {
            pool,
            targets,
            healthy: false,
        } => format!(
            "all targets in {} are not this cluster's, and get traffic even while all are unhealthy: {}",
            short_name(pool),
            text::some_of(targets, 5)
        ),
        Reason::ServesUnknown { pool, targets } => {
            format!(
                "healthy targets in {} cannot be shown to be this cluster's: {}",
                short_name(pool),
                text::some_of(targets, 5)
            )
        }
        Reason::NewerThanNamesake(cluster) => {
            format!("it is newer than the cluster {cluster} that lives in another VPC, so it is not a predecessor's")
        }
        Reason::ForwardsToRival { pool, cluster } => format!(
            "it forwards to {} of cluster {cluster}, which may be alive",
            short_name(pool)
        ),
        Reason::MayBeKept(entry) => format!("the keep entry {entry} names nothing, and could have meant it"),
        Reason::AliveIn(None) => "it is still alive, and the sweep acts only after it is gone".into(),
        Reason::AliveIn(Some(vpc_id)) => {
            format!("it is still alive in {vpc_id}, and the sweep acts only after it is gone")
        }
        Reason::ClusterProtected => "it has deletion protection, and would survive without its load balancers".into(),
    }
}

fn ground(ground: &Ground) -> String {
    match ground {
        Ground::Kept => "named by --keep".into(),
        Ground::KeepTag => "tagged unmoor/keep".into(),
        Ground::OtherAccount(account) => format!("belongs to account {account}"),
        Ground::Shared => "tagged shared, so it must outlive the cluster".into(),
        Ground::Rivals { names, ours_too } => {
            format!(
                "tagged for {}cluster {}",
                if *ours_too { "this and " } else { "" },
                text::some_of(names, 3)
            )
        }
        Ground::InStack(name) => format!("made by CloudFormation stack {name}, and only adopted by the controller"),
        Ground::Adopted => "only adopted by the controller: its name is not a generated one, \
            and it is older than the cluster or no object asks for that name"
            .into(),
        Ground::NameNotGiven(proved) => format!(
            "{}; left, because that name was only found on a tag, and not given with --cluster-name",
            proof(proved)
        ),
        Ground::NotAskedFor => "not the cluster's".into(),
        Ground::Unmarked => {
            "tagged for the cluster, but without a controller's mark: made by Terraform or by hand".into()
        }
        Ground::PutBack => "put back by a live controller".into(),
        Ground::ObjectStays => "its Kubernetes object stays, so this is left to the sweep".into(),
        Ground::ObjectLives => "a Kubernetes object that is not being deleted uses it".into(),
        Ground::WouldDelete(id) => format!("its controller would delete {id}, which stays"),
        Ground::Failed(answer) => answer.clone(),
        Ground::NotRequested(also, proved) if *also == dns_record::ALSO => format!(
            "{}; --also dns-records deletes it while its load balancer exists, \
             and after that `unmoor why` with the zone's ID gives the command",
            proof(proved)
        ),
        Ground::NotRequested(Also(also), proved) => format!("{}; --also {also} deletes it", proof(proved)),
        Ground::NamesakeLives(proved) => {
            format!(
                "{}; left, because a cluster of that name lives in the region",
                proof(proved)
            )
        }
        Ground::OnlyNamed(proved) => format!("{}; never deleted", proof(proved)),
        Ground::Hindered(Hindrance::InUse, proved) => format!("{}; an instance uses it", proof(proved)),
        Ground::Hindered(Hindrance::DeletionProtection, proved) => {
            format!("{}; left, because its deletion protection is on", proof(proved))
        }
        Ground::Hindered(Hindrance::TagsUnread, proved) => {
            format!("{}; left, because its tags were not read", proof(proved))
        }
        Ground::Hindered(Hindrance::UnmarkedVolume { gibibytes }, proved) => {
            let claim = proved.marks.iter().find(|own| matches!(own, Mark::VolumeClaim(_)));
            let claim = claim.map(|claim| format!(" {},", mark(claim))).unwrap_or_default();
            format!(
                "{gibibytes} GiB{claim} tagged with the cluster's name; \
                 never deleted unless it was marked while the cluster lived (--also volumes), and still costs money"
            )
        }
    }
}

pub fn target_group(arn: &str, balancers: &[String]) -> String {
    match text::some_of(balancers.iter().map(|arn| short_name(arn)), 3) {
        names if names.is_empty() => format!("target group {}", short_name(arn)),
        names => format!("target group {} of load balancer {names}", short_name(arn)),
    }
}

pub fn cure(entry: &Entry, speller: &Speller) -> Option<String> {
    cure_of(&entry.reason, entry, speller)
}

/// The entry and its cure, on one line.
pub fn with_cure(entry: &Entry, speller: &Speller) -> String {
    let cure = cure(entry, speller)
        .map(|cure| format!(" Cure: {cure}"))
        .unwrap_or_default();
    format!(
        "{} {}: {}.{cure}",
        entry.kind.label(),
        short_name(&entry.id),
        reason(entry)
    )
}

fn cure_of(reason: &Reason, entry: &Entry, speller: &Speller) -> Option<String> {
    let command = entry.cure.as_ref().and_then(|cure| speller.offer(cure));
    Some(match reason {
        Reason::AutoModeDeletesIt(inner) if inner.is_kept() => {
            "keep the cluster until its traffic has moved elsewhere, and then stop keeping it".into()
        }
        Reason::AutoModeDeletesIt(inner) => return cure_of(inner, entry, speller),
        Reason::Locked(lock) => {
            let Some(command) = command else {
                return Some("what holds it must stay, so use --keep".into());
            };
            let other_way = match lock {
                Lock::DeletionProtection => "use --disable-deletion-protection or --keep, or",
                Lock::EndpointService(_) => "use --keep, or reject the service's connections and",
                Lock::TargetOf { .. } => "use --keep, or,",
            };
            format!("{other_way} {command}")
        }
        Reason::ServesOthers { .. } | Reason::ServesUnknown { .. } => {
            "if they should keep it, use --keep and retag it for its new owner; if not, deregister them and run again"
                .into()
        }
        Reason::ForwardsToRival { .. } => {
            "use --keep and retag it for its new owner, or take that target group off it and run again".into()
        }
        Reason::NewerThanNamesake(_) => "delete its Ingress or Service in that cluster, or use --keep".into(),
        Reason::NodeStays => {
            "it will block the VPC's deletion; end it, or its Auto Scaling group, and run again".into()
        }
        Reason::StrayTag(_) => {
            "it will block the VPC's deletion; take that tag off and run again, or use --keep".into()
        }
        Reason::SeemsAlive(Doubt::InAccount(_)) => {
            "if that cluster is meant to go, use that account's credentials".into()
        }
        Reason::SeemsAlive(_) => "if that cluster is dead, end those instances first".into(),
        Reason::BelongsTo(..) | Reason::LeftByGuardDuty => command?,
        Reason::UsedBy { .. } => {
            "the group will block the VPC's deletion; run the sweep again once nothing uses it".into()
        }
        Reason::ReferredToBy { .. } => {
            "the group will block the VPC's deletion; run the sweep again once that rule is gone".into()
        }
        Reason::BlocksCluster => {
            "it will fail the cluster's deletion with ResourceInUseException: delete it, or use --delete-unmanaged"
                .into()
        }
        Reason::MayBeKept(entry) => format!(
            "if it is meant, keep it by its own name. Then drop {entry}, or let that name nothing with UNMOOR_ALLOW_UNMATCHED"
        ),
        Reason::AliveIn(_) => "delete the cluster first, or run `unmoor cleanup` beside its deletion".into(),
        Reason::OutlastsOthers { .. } => match command {
            Some(command) => format!(
                "let eks-pre-destroy delete it (delete_unmanaged); \
                 or, if this is not Terraform's, and {command}"
            ),
            None => "it is kept, so the cluster has to stay too".into(),
        },
        Reason::WouldTakeAlong { id, .. } => format!("take that tag off {id}, or use --keep, and run again"),
        Reason::DeletionFailed(_) => "remove the cause, and destroy again".into(),
        Reason::Doubtful { vpc_id, .. } => {
            format!(
                "if that cluster is dead, run: {}",
                speller.sweep_preview(&entry.id, vpc_id)
            )
        }
        Reason::ClusterProtected | Reason::ProtectedFromDeletion => {
            format!(
                "if the cluster is meant to go, apply deletion_protection = false first; or, {}",
                command?
            )
        }
        Reason::Forbidden(Ground::Failed(_)) | Reason::IsProofOf(_) => {
            "remove the cause, or leave the resource with --keep, and run again".into()
        }
        Reason::Forbidden(_) => speller.lines(entry.cure.as_ref()?).pop()?,
        _ => return None,
    })
}

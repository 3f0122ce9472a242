//! The nodes of an explanation, and the conditions of its commands, in words.

use unmoor_core::base::text;
use unmoor_core::eni_owner::OwnerKind;
use unmoor_core::guard::liveness::Liveness;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::security_group::Reference;
use unmoor_core::kinds::vpc::PartKind;
use unmoor_core::why::{About, Advice, Pace, SubjectKind, SweepAction, Topic};

use crate::report::commands::Speller;
use crate::report::{objects, reasons};

pub fn about(about: &About) -> String {
    match about {
        About::Subject(SubjectKind::Provider, id) if id == "unknown" => "the Kubernetes provider".into(),
        About::Subject(SubjectKind::StackRole, id) if id == "unknown" => "a role of CloudFormation's".into(),
        About::Subject(SubjectKind::Access, id) => {
            let cluster = id.split(':').next().unwrap_or_default();
            format!("{} {cluster}", SubjectKind::Access.label())
        }
        About::Subject(kind, id) => format!("{} {id}", kind.label()),
        About::Topic(own) => topic(*own),
        About::Absent {
            account,
            region,
            confirmed: true,
        } => {
            format!("it is already gone from account {account} in {region}")
        }
        About::Absent { account, region, .. } => format!(
            "it is already gone, unless account {account} in {region} is \
             the wrong place to look (--account-id confirms the account)"
        ),

        About::Enis(_, ids) => format!("{}: {}", text::count(ids.len(), "ENI"), text::some_of(ids, 3)),
        About::Owner(owner) => owner.to_string(),
        About::Instance(id) => format!("instance {id}"),
        About::Leaked { cluster } => format!("leaked, and cluster {cluster} no longer exists"),
        About::Described { description, detached } => {
            format!(
                "{}, described as \"{}\"",
                if *detached { "detached" } else { "in use" },
                text::shorten(description, 80)
            )
        }
        About::UnknownEni {
            id,
            description,
            interface_type,
            requester,
            detached,
        } => {
            let state = if *detached { "detached" } else { "in use" };
            let requester = if requester.is_empty() {
                String::new()
            } else {
                format!(", requested by {requester}")
            };
            let description = text::shorten(description, 120);
            format!("{id}: {state}, of type {interface_type}{requester}, described as \"{description}\"")
        }
        About::Origin(proof, liveness) => {
            let state = match liveness {
                Some(Liveness::Alive) => ", which is alive",
                Some(Liveness::Deleting) => ", which is being deleted",
                Some(Liveness::Gone) => ", which no longer exists",
                Some(Liveness::Doubtful(_)) => ", which no longer exists in EKS, if it ever did",
                None => "",
            };
            format!(
                "{} of cluster {}{state}",
                reasons::origin(proof),
                proof.cluster().unwrap_or_default()
            )
        }
        About::NodeGroupOf { group, cluster } => format!("node group {group} of cluster {cluster}"),
        About::AutoScalingGroup(name) => format!("Auto Scaling group {name}"),
        About::DeletionProtection => "deletion protection".into(),
        About::EndpointService(id) => format!("endpoint service {id}"),
        About::VpcLink { id, name } => format!("API Gateway VPC link {id} \"{name}\""),
        About::TargetOf { group, balancers } => reasons::target_group(group, balancers),
        About::LoadBalancer(id) => format!("load balancer {}", short_name(id)),
        About::Forwarder {
            is_rule,
            port,
            balancer,
        } => {
            let port = port.map(|port| format!(" :{port}")).unwrap_or_default();
            format!(
                "{}listener{port} of load balancer {}",
                if *is_rule { "a rule of " } else { "" },
                short_name(balancer)
            )
        }

        About::IsDetached => "it is detached".into(),
        About::IsDefaultGroup => "it is the VPC's default group".into(),
        About::IsBeingDeleted => "it is being deleted".into(),
        About::NatParts => "its ENI and Elastic IP".into(),
        About::Rule {
            reference,
            holder_name,
            peer,
        } => {
            let direction = if reference.egress { "egress" } else { "ingress" };
            let place = peer
                .as_ref()
                .map(|vpc_id| format!(" in peered {vpc_id}"))
                .unwrap_or_default();
            format!(
                "{direction} rule ({}) of {} \"{holder_name}\"{place}",
                traffic(reference),
                reference.holder
            )
        }
        About::HiddenRule { peer } => format!("a rule in peered {peer}"),
        About::PublicAddresses(addresses) => format!("public address {}", text::some_of(addresses, 3)),
        About::OwnerWithEnis(owner, ids) => format!("{owner} ({})", text::some_of(ids, 3)),
        About::Subnet { id, zone } => format!("subnet {id} in {zone}"),
        About::SecurityGroup { id, name } => format!("security group {id} \"{name}\""),
        About::Endpoint { id, service } => format!("endpoint {id} to {service}"),
        About::Part(kind, id) => format!("{} {id}", part(*kind)),
        About::RouteTable(id) => format!("route table {id}"),

        About::ControlPlane => "its control plane".into(),
        About::NodeGroup { name, status } => format!("node group {name} ({status})"),
        About::HealthIssue(issue) => format!("health issue {issue}"),
        About::FargateProfile(name) => format!("Fargate profile {name}"),
        About::Addon(name) => format!("add-on {name}"),
        About::Capability(capability) => format!("capability {} ({})", capability.name, capability.kind),
        About::Stack { name, status } if status.is_empty() => format!("CloudFormation stack {name}"),
        About::Stack { name, status } => format!("CloudFormation stack {name} ({status})"),
        About::TerminationProtection => "termination protection".into(),
        About::MadeIn(vpc_id) => format!("made by its controllers in {vpc_id}"),
        About::Leftover { kind, id, source } => {
            let made_for = source
                .as_ref()
                .map(|source| format!(" for {}", reasons::source(source)))
                .unwrap_or_default();
            format!("{} {}{made_for}", kind.label().replace('-', " "), short_name(id))
        }
        About::Refusal(entry) => reasons::reason(entry),
        About::ApiServer(unusable) => format!("the API server cannot be used: {}", objects::unusable(unusable)),
        About::OidcMissing(accounts) => {
            format!(
                "its OIDC provider is missing, and service accounts still use IRSA: {}",
                text::some_of(accounts, 5)
            )
        }
        About::OidcUser(cluster) => format!("cluster {cluster} uses it for IRSA"),
        About::Stuck(stuck) => objects::stuck(stuck),
        About::Controller(state) => objects::controller(state),
        About::Namespace(name) => format!("Namespace {name} is terminating"),
        About::Condition(message) => text::shorten(message, 600),
        About::Terminating(object) if object.finalizers.is_empty() => {
            format!("{} {} is terminating", object.kind, object.path())
        }
        About::Terminating(object) => {
            let finalizers = text::some_of(&object.finalizers, 5);
            format!("{} {} is stuck on finalizer {finalizers}", object.kind, object.path())
        }
        About::UnlistedKinds(resources) => format!("RBAC does not allow listing {}", text::some_of(resources, 5)),
        About::FailedListing(resource) => format!("terminating {resource}"),
        About::DisruptionBudget(path) => format!("PodDisruptionBudget {path} allows no eviction"),
        About::AccessEntry(Some(principal)) => format!("the destroy deleted the access entry of {principal}"),
        About::AccessEntry(None) => {
            "the destroy may have deleted its own access entry, or its line in aws-auth, too early".into()
        }
        About::ExpiredToken => "its token may have expired: one from aws_eks_cluster_auth lasts 15 minutes".into(),

        About::Arn(arn) => arn.clone(),
        About::Record {
            record,
            by_external_dns,
        } => {
            let set = record
                .set_identifier
                .as_ref()
                .map(|set| format!(" ({set})"))
                .unwrap_or_default();
            let hosts = if record.hosts.is_empty() {
                String::new()
            } else {
                format!(" to {}", text::some_of(&record.hosts, 2))
            };
            let maker = if *by_external_dns { ", made by external-dns" } else { "" };
            format!("{} record {}{set}{hosts}{maker}", record.record_type, record.name)
        }
        About::InstanceProfile(name) => format!("instance profile {name}"),
        About::UnknownProfile => "an instance profile from outside the stack, such as Karpenter's, still has it".into(),
        About::LogGroupExists { looks_recreated: true } => {
            "it exists, with no retention: EKS or an agent delivered late \
             logs after Terraform had deleted it, and so made it again"
                .into()
        }
        About::LogGroupExists { looks_recreated: false } => {
            "it exists, and has a retention, so it was probably kept on purpose; \
             EKS also makes it again to deliver late logs"
                .into()
        }
        About::NoClusterAddress => "it has no address for the cluster, \
            and so dials localhost: the cluster that its settings come \
            from is gone, is being replaced, or was not read in this run"
            .into(),
    }
}

fn traffic(reference: &Reference) -> String {
    let protocol = &reference.protocol;
    match reference.ports() {
        Some((from, to)) if from == to => format!("{protocol} {from}"),
        Some((from, to)) => format!("{protocol} {from}-{to}"),
        None if protocol == "-1" => "all traffic".into(),
        None => format!("protocol {protocol}"),
    }
}

pub fn part(kind: PartKind) -> &'static str {
    match kind {
        PartKind::InternetGateway => "internet gateway",
        PartKind::VpnGateway => "VPN gateway",
        PartKind::EgressOnlyGateway => "egress-only gateway",
        PartKind::NatGateway => "NAT gateway",
        PartKind::Peering => "peering",
        PartKind::NetworkAcl => "network ACL",
    }
}

fn topic(topic: Topic) -> String {
    let words = match topic {
        Topic::Parts(kind) => return format!("{}s", part(kind)),
        Topic::Itself => "the resource itself",
        Topic::Enis => "ENIs",
        Topic::EndpointKind => "the kind of endpoint",
        Topic::Maker => "who made it",
        Topic::Runner => "what runs it",
        Topic::DeletionProtection => "deletion protection",
        Topic::EndpointServices => "endpoint services",
        Topic::VpcLinks => "API Gateway's VPC links",
        Topic::Function => "whether the function still exists",
        Topic::Targets => "whether it is another load balancer's target",
        Topic::Sweep => "what a sweep would do",
        Topic::ClusterLife => "whether the cluster exists",
        Topic::Rules => "rules that refer to it",
        Topic::PeeredRules => "rules in peered VPCs",
        Topic::PublicAddresses => "public addresses",
        Topic::Listeners => "listeners",
        Topic::Subnets => "subnets",
        Topic::SecurityGroups => "security groups",
        Topic::Endpoints => "endpoints",
        Topic::RouteTables => "route tables",
        Topic::Leftovers => "what its controllers made in AWS",
        Topic::AutoScalingGroups => "Auto Scaling groups",
        Topic::Stacks => "CloudFormation stacks",
        Topic::NodeGroups => "node groups",
        Topic::FargateProfiles => "Fargate profiles",
        Topic::Addons => "add-ons",
        Topic::Capabilities => "capabilities",
        Topic::OidcProvider => "its OIDC provider",
        Topic::OidcUsers => "clusters that use it",
        Topic::Objects => "Kubernetes objects",
        Topic::Namespaces => "namespaces",
        Topic::RecordTargets => "whether its records' load balancers exist",
    };
    words.into()
}

pub fn advice(advice: &Advice, speller: &Speller) -> String {
    let fixed = match advice {
        Advice::OwnerDeleted(kind) => return format!("it is already deleted, and {}", afterwards(*kind)),
        Advice::OwnerLetGo(kind) => return format!("it has let go, and {}", afterwards(*kind)),
        Advice::OwnerBeingDeleted(kind) => return format!("it is being deleted, and {}", afterwards(*kind)),
        Advice::DeleteOwner(OwnerKind::ServiceEndpoint) => {
            "only the service that made it can delete it; delete that service's resource, and this goes with it"
        }
        Advice::DeleteOwner(kind) => return format!("delete it; {}", afterwards(*kind)),
        Advice::OtherAccount(account) => return format!("it is in account {account}, and must be removed there"),
        Advice::Cure(entry) => return reasons::cure(entry, speller).unwrap_or_default(),
        Advice::ControllersLackAws { cluster } => {
            return format!("its controllers cannot call AWS; see `unmoor why {cluster}`");
        }
        Advice::NotChecked(gap) => return reasons::gap(gap),
        Advice::DeleteObject { cluster } => {
            return format!(
                "delete the object in Kubernetes, and its controller removes \
                 this within minutes; if not, see `unmoor why {cluster}`"
            );
        }
        Advice::Unstick { controller_may_work } => {
            let first = if *controller_may_work {
                "if this lasts, see the warning and the controller's log"
            } else {
                "bring it back"
            };
            return format!("{first}; or pre-destroy cleans AWS directly, and --strip-finalizers releases the object");
        }

        Advice::GoesInMinutes => "within a few minutes",
        Advice::BeingDeleted(Pace::Minutes) => "it is being deleted, which takes a few minutes",
        Advice::BeingDeleted(Pace::ControlPlane) => "it is being deleted, which takes about 10 minutes",
        Advice::BeingDeleted(Pace::NodeGroup) => "it is being deleted, which takes 5 to 20 minutes",
        Advice::BeingDeleted(Pace::Stack) => "it is being deleted, which can take 20 minutes",
        Advice::FunctionDeleted => {
            "it is already deleted, and its ENIs go within 20 to 35 minutes, \
             unless another function with the same subnet and groups shares them"
        }
        Advice::ClusterGoing => "the cluster is deleted or being deleted, and its ENIs go within minutes",
        Advice::ShuttingDown => "it is shutting down, which takes a few minutes",
        Advice::EksRemovesIt => "EKS removes it within minutes",
        Advice::Updating => "EKS is changing it, and deletes no cluster meanwhile; that takes 10 to 30 minutes",
        Advice::AwaitsKubelet => "once its containers have stopped; if its node is gone, delete it with --force",

        Advice::Delete => "delete it",
        Advice::DeleteLeftEni => "it has let go, and left its ENIs behind; delete them",
        Advice::ClusterFirst => "the cluster must go first; `unmoor why` with its name shows what holds it",
        Advice::Swept(SweepAction::Deleted) => "`unmoor sweep` deletes it",
        Advice::Swept(SweepAction::Terminated) => "`unmoor sweep` terminates it",
        Advice::Swept(SweepAction::Removed) | Advice::LeftoverOf { cluster_lives: false } => {
            "`unmoor sweep` removes it"
        }
        Advice::Swept(SweepAction::WithBalancer) => "`unmoor sweep` deletes the load balancer",
        Advice::LeftoverOf { cluster_lives: true } => "it would outlive the cluster; `unmoor pre-destroy` removes it",
        Advice::FindMaker => afterwards(OwnerKind::Unknown),
        Advice::DeleteUnlessAttaching => "delete it, unless a live node is about to attach it",
        Advice::GoesWithPod => "it goes with its pod or node",
        Advice::HeldByService => "a service holds it; CloudTrail's CreateNetworkInterface event shows which",
        Advice::DeleteGroup => "delete the group, or it replaces the instance",
        Advice::Terminate => "terminate it",
        Advice::RemoveThroughService => "an AWS service runs it; remove it through that service",
        Advice::DeleteNodePool => "delete its NodePool or the cluster, and EKS removes it",
        Advice::ServesOthers => {
            "it still serves healthy targets that are not that cluster's, or has no others; move them first"
        }
        Advice::LeaveSubnet => "take it out of this subnet; it goes on serving in the others",
        Advice::TurnOff => "turn it off",
        Advice::RejectAndDelete => "reject its connections, and delete it",
        Advice::Deregister => "it has the load balancer as its target; deregister that",
        Advice::DefaultGroup => "it cannot be deleted, and goes with the VPC",
        Advice::PeerMustRevoke => "that VPC's owner must revoke it",
        Advice::Revoke => "revoke it",
        Advice::TakeAddressOff => "take the address off it",
        Advice::GoesWithEni => "it goes with its ENI, above",
        Advice::DeleteOrRepoint => "delete it, or point it at another target group",
        Advice::BlocksCluster => "EKS deletes no cluster that has one; delete it",
        Advice::MendHealth => "mend it, or the deletion can fail",
        Advice::InstancesOutlive => "its instances outlive the cluster and hold its subnets; delete it",
        Advice::DeleteStack => "it is tagged for the cluster, and Terraform may not know what it holds; delete it",
        Advice::RecreateProvider => "their controllers cannot call AWS, so finalizers stay; create the provider again",
        Advice::FreeNamespace => {
            "bring back the operators whose finalizers remain, \
             or take those finalizers off once what they guard is gone"
        }
        Advice::MendState => "the state still lists it; remove it there, or refresh",
        Advice::StopUsingCertificate => "give it another certificate, or delete it",
        Advice::DeleteRecord => "delete it, or apply force_destroy = true on the zone, which deletes every record",
        Advice::RemoveRole => "take the role out of it",
        Advice::ImportOrDelete => "import it, or delete it, and apply again",
        Advice::ForgetOrConfigure => {
            "if the cluster is gone or going, forget what was in it; if not, \
             give the provider an address that is known before the plan"
        }
        Advice::ObjectIsGone => "that object is gone, so no controller will remove the load balancer; delete it",
        Advice::FreeObject => {
            "only its controller can finish this; bring that back, \
             or take the finalizers off once what they guard is gone"
        }
        Advice::AllowEviction => {
            "no node with its pods can be drained; delete it, or give eksctl --disable-nodegroup-eviction"
        }
        Advice::RestoreAccess => "create the entry again, and make the Kubernetes resources depend on it",
        Advice::RenewToken => "destroy again, and let the provider fetch its tokens with an exec block",
        Advice::FindRole {
            stack,
            logical_id,
            account,
        } => {
            return format!(
                "`{}` gives the role's name, and with it `{}` gives the profiles; take the role out of them",
                speller.stack_lookup(stack, logical_id.as_deref()),
                speller.why_of_role(account),
            );
        }
        Advice::Dangles => {
            "its load balancer is gone, unless another account or region has it; check that, and delete it"
        }
        Advice::GoesWithRecord => "it is deleted with the record above",

        Advice::NothingBlocks { has_state: false } => "nothing blocks its deletion now",
        Advice::NothingBlocks { has_state: true } => {
            "nothing blocks its deletion now but what Terraform deletes itself"
        }
        Advice::NoCauseFound => {
            "no cause of the log's failure was found: it has passed, or it is one that unmoor cannot see; destroy again"
        }
        Advice::NotGranted => "whether any of these is stuck is not known; ask as an identity that may list them",
        Advice::NeedsNoDeleting => "it needs no deleting",
        Advice::CanBeDeleted => "it can be deleted now",
        Advice::NatHolds => "they hold the subnet and the internet gateway until it is deleted",
        Advice::Terraforms => "Terraform manages it",
        Advice::Stays => "it is tagged shared or unmoor/keep, or for another cluster too, so it stays",
        Advice::InOtherVpc => "it is in another VPC, so it is a namesake's and stays",
        Advice::GoesWithCluster => "it goes with the cluster",
        Advice::CanCleanUp(true) => "it can clean up",
        Advice::CanCleanUp(false) => "it cannot clean up",
        Advice::ProviderLast => "delete it after the cluster's load balancers, or their controller cannot remove them",
        Advice::NoApiServer => "Kubernetes API",
    };
    fixed.into()
}

/// What becomes of an owner's ENIs once it is deleted.
fn afterwards(kind: OwnerKind) -> &'static str {
    use OwnerKind::*;
    match kind {
        Alb => "its ENIs go within minutes, or up to 35 minutes with IPAM pools",
        Nlb | Rds => "its ENIs go within about 5 minutes",
        Lambda => "its ENIs go within 20 to 35 minutes, unless its execution role was deleted",
        VpcCni | Cilium | Trunk | Branch | Glue | Dms => "its ENIs can stay behind",
        Guardduty | GlobalAccelerator => "its ENIs go within minutes, and its security group stays",
        Instance => "its ENIs go with it if they are set to delete on termination",
        Agentcore => "its ENIs can stay for up to 8 hours",
        Unknown => "find out what made it before you delete it",
        _ => "its ENIs go within minutes",
    }
}

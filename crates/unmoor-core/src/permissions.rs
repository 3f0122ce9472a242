//! What each helper needs to be allowed, in IAM and in Kubernetes. Tests hold these lists to the calls made.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::action::Action;
use crate::guard::NAMING_KINDS;
use crate::kinds::object::{ADMISSION_POLICY, ObjectKind};
use crate::kinds::outside_vpc::{instance_profiles, log_groups, volumes};
use crate::kinds::{Also, Removal, ResourceKind};
use crate::objects::release::{BALANCER_WEBHOOKS, KARPENTER_WEBHOOKS, WEBHOOK_KINDS};
use crate::objects::{DIAGNOSIS_KINDS, TEARDOWN_KINDS};
use crate::terminating::{RELEASED_KINDS, watched_kinds};
use crate::why::KUBERNETES_KINDS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Helper {
    Subnets,
    Placement,
    EniWait,
    LbDrain,
    Sweep,
    PreDestroy,
    Why,
    Doctor,
    Cleanup,
    Orphans,
}

/// The helpers' flags that need more permissions.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct Extras {
    /// eni-wait runs with --delete-leaked
    #[arg(long)]
    delete_leaked: bool,
    /// lb-drain runs with --deregister
    #[arg(long)]
    deregister: bool,
    /// sweep, cleanup, orphans or pre-destroy runs with --disable-deletion-protection
    #[arg(long)]
    disable_deletion_protection: bool,
    /// pre-destroy runs with --delete-unmanaged
    #[arg(long)]
    delete_unmanaged: bool,
    /// pre-destroy runs with --strip-finalizers
    #[arg(long)]
    strip_finalizers: bool,
    /// pre-destroy runs with --mark-volumes
    #[arg(long)]
    mark_volumes: bool,
    /// orphans runs with --yes
    #[arg(long)]
    yes: bool,
}

const WATCH_COMPUTE: &[Action] = &[
    Action::DescribeFargateProfile,
    Action::DescribeNodegroup,
    Action::ListFargateProfiles,
    Action::ListNodegroups,
];
const TAG_KEPT: &[Action] = &[Action::AddTags, Action::CreateTags];
const MARK_VOLUMES: &[Action] = &[Action::CreateTags, Action::DeleteTags, volumes::LIST];
const WAIT_FOR_ENIS: &[Action] = &[
    Action::DescribeInstanceConnectEndpoints,
    Action::DescribeNetworkInterfaces,
    Action::DescribeSecurityGroups,
    Action::DescribeSubnets,
    Action::DescribeVpcEndpoints,
    Action::DescribeVpcs,
];
const WATCH_DRAIN: &[Action] = &[
    Action::ClassicDescribeLoadBalancerAttributes,
    Action::DescribeInstanceHealth,
    Action::DescribeLoadBalancers,
    Action::DescribeNetworkInterfaces,
    Action::DescribeTargetGroupAttributes,
    Action::DescribeTargetGroups,
    Action::DescribeTargetHealth,
];
/// Without a stack's name, the first call needs the second's permission too.
const LIST_STACKS: &[Action] = &[Action::DescribeStacks, Action::ListStacks];
const EXPLAIN: &[Action] = &[
    Action::DescribeAddresses,
    Action::DescribeCertificate,
    log_groups::LIST,
    Action::GetFunctionConcurrency,
    Action::GetVpcLinks,
    Action::ListCapabilities,
    instance_profiles::LIST_FOR_ROLE,
    instance_profiles::LIST_TAGS,
    Action::ListResourceRecordSets,
    Action::DescribeAutoScalingGroups,
    Action::DescribeEgressOnlyInternetGateways,
    Action::DescribeInternetGateways,
    Action::DescribeListeners,
    Action::DescribeNatGateways,
    Action::DescribeNetworkAcls,
    Action::DescribeFargateProfile,
    Action::DescribeNodegroup,
    Action::DescribeRouteTables,
    Action::DescribeRules,
    Action::DescribeSecurityGroupReferences,
    Action::DescribeTransitGatewayAttachments,
    Action::DescribeVpcPeeringConnections,
    Action::DescribeVpnGateways,
    Action::GetOpenIDConnectProvider,
    Action::ListAddons,
    Action::ListClusters,
    Action::ListFargateProfiles,
    Action::ListNodegroups,
];

fn when<T>(flag: bool, items: &[T]) -> &[T] {
    if flag { items } else { &[] }
}

/// The calls that find the kinds, and those that deleting them adds.
fn of_kinds(wanted: impl Fn(Removal) -> bool) -> (Vec<Action>, Vec<Action>) {
    let traits = ResourceKind::all()
        .map(ResourceKind::traits)
        .filter(|traits| wanted(traits.removal));
    let (finding, deleting): (Vec<_>, Vec<_>) = traits.map(|traits| (traits.found_by, traits.deleted_by)).unzip();
    (finding.concat(), deleting.concat())
}

/// By IAM name. `sts:GetCallerIdentity` needs no permission and is left out.
pub fn actions(helpers: &[Helper], extras: Extras, also: &[Also]) -> BTreeMap<String, Action> {
    let (find_in_vpc, delete_in_vpc) = of_kinds(|removal| removal == Removal::WhenProved);
    let (find_all, _) = of_kinds(|_| true);
    let (_, delete_also) = of_kinds(|removal| matches!(removal, Removal::OnRequest(kind) if also.contains(&kind)));
    let unprotect = when(
        extras.disable_deletion_protection,
        &[Action::ModifyLoadBalancerAttributes],
    );
    let clean_vpc = [
        &find_in_vpc,
        &delete_in_vpc,
        &[Action::DescribeCluster, Action::DescribeVpcs][..],
        unprotect,
    ]
    .concat();
    let sweep = [
        &clean_vpc[..],
        &find_all,
        &delete_also,
        TAG_KEPT,
        &[Action::DescribeAutoScalingGroups, Action::DescribeVpcEndpoints],
    ]
    .concat();
    let of = |helper: &Helper| match helper {
        Helper::Subnets => vec![
            Action::DescribeInstanceTypeOfferings,
            Action::DescribeRouteTables,
            Action::DescribeSubnets,
            Action::DescribeVpcs,
        ],
        Helper::Placement => {
            vec![
                Action::DescribeCluster,
                Action::DescribeInstances,
                Action::DescribeNodegroup,
                Action::DescribeSubnets,
                Action::ListNodegroups,
            ]
        }
        Helper::EniWait => [
            WAIT_FOR_ENIS,
            when(
                extras.delete_leaked,
                &[
                    Action::DeleteNetworkInterface,
                    Action::DescribeCluster,
                    Action::DescribeInstances,
                ],
            ),
        ]
        .concat(),
        Helper::LbDrain => [
            WATCH_DRAIN,
            when(
                extras.deregister,
                &[Action::DeregisterInstancesFromLoadBalancer, Action::DeregisterTargets],
            ),
        ]
        .concat(),
        Helper::Sweep => sweep.clone(),
        Helper::Cleanup => [
            &sweep[..],
            &[Action::ListClusters],
            WATCH_COMPUTE,
            when(also.contains(&volumes::ALSO), MARK_VOLUMES),
        ]
        .concat(),
        Helper::Orphans => [
            &find_all[..],
            &[
                Action::DescribeAutoScalingGroups,
                Action::DescribeRegions,
                Action::ListClusters,
            ],
            &[Action::DescribeNatGateways, Action::DescribeVpcs],
            LIST_STACKS,
            when(extras.yes, &sweep),
        ]
        .concat(),
        Helper::PreDestroy => [
            &clean_vpc[..],
            WATCH_COMPUTE,
            &[Action::AddTags, Action::GetResources, Action::ListAddons],
            when(
                extras.delete_unmanaged,
                &[Action::DeleteFargateProfile, Action::DeleteNodegroup],
            ),
            when(extras.mark_volumes, MARK_VOLUMES),
        ]
        .concat(),
        Helper::Why => {
            // A forecast reads what a hook would.
            let (find_also, delete_also) = of_kinds(|removal| matches!(removal, Removal::OnRequest(_)));
            let of_hooks = clean_vpc.iter().copied().chain(find_also).chain(delete_also);
            let reads = of_hooks.filter(|action| !action.changes_things);
            reads.chain([WAIT_FOR_ENIS, EXPLAIN, LIST_STACKS].concat()).collect()
        }
        Helper::Doctor => vec![Action::GetRole, Action::SimulatePrincipalPolicy],
    };
    helpers
        .iter()
        .flat_map(of)
        .map(|action| (action.iam_name(), action))
        .collect()
}

/// What IAM's simulator says of an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Simulated {
    Allowed,
    Denied,
    /// No policy of the role's own can allow it.
    DeniedByOrganization,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub kind: ObjectKind,
    pub subresource: Option<&'static str>,
    /// The one object that the grant is limited to.
    pub name: Option<String>,
    pub verb: &'static str,
}

impl Grant {
    /// As a ClusterRole names it.
    pub fn resource(&self) -> String {
        let plural = self.kind.resource().plural;
        self.subresource
            .map_or_else(|| plural.into(), |subresource| format!("{plural}/{subresource}"))
    }
}

#[derive(Default)]
struct Grants(BTreeSet<Grant>);

impl Grants {
    fn allow(&mut self, verb: &'static str, kinds: &[ObjectKind]) {
        self.0.extend(kinds.iter().map(|&kind| Grant {
            kind,
            subresource: None,
            name: None,
            verb,
        }));
    }

    fn allow_named(&mut self, verb: &'static str, kinds: &[ObjectKind], name: &str) {
        self.0.extend(kinds.iter().map(|&kind| Grant {
            kind,
            subresource: None,
            name: Some(name.into()),
            verb,
        }));
    }

    fn allow_setting_aside(&mut self, configurations: &[&'static str]) {
        self.allow("list", &WEBHOOK_KINDS);
        for name in configurations {
            self.allow_named("patch", &WEBHOOK_KINDS, name);
        }
    }

    fn add_cleanup(&mut self, also: &[Also]) {
        self.allow("list", &watched_kinds());
        self.allow("list", &NAMING_KINDS);
        self.allow("list", &[ObjectKind::Deployment]);
        self.allow(
            "list",
            when(also.contains(&volumes::ALSO), &[ObjectKind::PersistentVolume]),
        );
        self.allow("patch", &RELEASED_KINDS);
        self.allow("get", &[ObjectKind::Namespace]);
        self.0.insert(Grant {
            kind: ObjectKind::Namespace,
            subresource: Some("finalize"),
            name: None,
            verb: "update",
        });
        self.allow_setting_aside(&[BALANCER_WEBHOOKS]);
        self.allow_setting_aside(&KARPENTER_WEBHOOKS);
    }

    fn add_pre_destroy(&mut self, extras: Extras) {
        let balancers = [ObjectKind::Service, ObjectKind::Ingress, ObjectKind::Gateway];
        self.allow("list", &TEARDOWN_KINDS);
        self.allow("list", &NAMING_KINDS);
        self.allow("list", &DIAGNOSIS_KINDS);
        self.allow("list", &[ObjectKind::GlobalAccelerator]);
        self.allow("list", when(extras.mark_volumes, &[ObjectKind::PersistentVolume]));
        self.allow("delete", &balancers);
        self.allow("delete", &[ObjectKind::NodePool, ObjectKind::GlobalAccelerator]);
        for verb in ["get", "create", "patch", "delete"] {
            self.allow_named(
                verb,
                &[ObjectKind::AdmissionPolicy, ObjectKind::AdmissionPolicyBinding],
                ADMISSION_POLICY,
            );
        }
        if extras.strip_finalizers {
            self.allow("patch", &balancers);
            for verb in ["list", "patch", "delete"] {
                self.allow(verb, &[ObjectKind::TargetGroupBinding]);
            }
            self.allow_setting_aside(&[BALANCER_WEBHOOKS]);
        }
    }
}

pub fn grants(helpers: &[Helper], extras: Extras, also: &[Also]) -> Vec<Grant> {
    let mut grants = Grants::default();
    if helpers.contains(&Helper::Cleanup) {
        grants.add_cleanup(also);
    }
    if helpers.contains(&Helper::PreDestroy) {
        grants.add_pre_destroy(extras);
    }
    if helpers.contains(&Helper::Why) {
        grants.allow("list", &KUBERNETES_KINDS);
        grants.allow("list", &[ObjectKind::PersistentVolume]);
    }
    grants.0.into_iter().collect()
}

/// Whether the helpers of these grants set a dead controller's webhooks aside.
pub fn patches_webhooks(grants: &[Grant]) -> bool {
    grants
        .iter()
        .any(|grant| grant.verb == "patch" && WEBHOOK_KINDS.contains(&grant.kind))
}

/// Adds the right to patch these webhook configurations, which a chart's `nameOverride` renames. Each is named,
/// since whoever may patch them all can switch off every admission policy, and read each Secret that is written.
pub fn with_webhook_configurations(grants: Vec<Grant>, names: &[String]) -> Vec<Grant> {
    let mut grants = Grants(grants.into_iter().collect());
    for name in names {
        grants.allow_named("patch", &WEBHOOK_KINDS, name);
    }
    grants.0.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webhook_configuration_may_be_patched_only_by_its_name() {
        let cleanups = grants(&[Helper::Cleanup], Extras::default(), &[]);
        assert!(patches_webhooks(&cleanups));
        assert!(!patches_webhooks(&grants(
            &[Helper::PreDestroy],
            Extras::default(),
            &[]
        )));

        let all = with_webhook_configurations(cleanups, &["edge-webhook".to_owned()]);

        let names: BTreeSet<Option<&str>> = all
            .iter()
            .filter(|grant| grant.verb == "patch" && WEBHOOK_KINDS.contains(&grant.kind))
            .map(|grant| grant.name.as_deref())
            .collect();
        assert!(names.contains(&Some("edge-webhook")) && names.contains(&Some(BALANCER_WEBHOOKS)));
        assert!(!names.contains(&None));
    }

    #[test]
    fn only_the_teardown_changes_things_without_a_flag() {
        use Helper::*;
        let changes = |helpers: &[Helper]| {
            actions(helpers, Extras::default(), &[])
                .values()
                .any(|action| action.changes_things)
        };
        assert!(!changes(&[Subnets, Placement, EniWait, LbDrain, Why, Doctor, Orphans]));
        assert!(changes(&[Sweep]));
        assert!(
            grants(&[Why], Extras::default(), &[])
                .iter()
                .all(|grant| grant.verb == "list")
        );
        assert!(
            grants(&[Cleanup], Extras::default(), &[])
                .iter()
                .all(|grant| grant.verb != "delete")
        );
    }
}

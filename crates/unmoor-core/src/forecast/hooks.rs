//! What each hook will delete, by its own planner.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::projection::Projection;
use super::stack::{CLUSTER, Stack};
use super::{Forecast, HookOutlook, Trouble, Unchecked};
use crate::base::fact::Gap;
use crate::guard::liveness::certainly_in;
use crate::guard::{Guard, Keep, Ruling, Scope};
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::Compute;
use crate::kinds::{Also, ResourceKind, dns_record};
use crate::pre_destroy::ManagedCompute;
use crate::pre_destroy::dismantling::{DEFAULT_PATIENCE, Dismantling, Evidence, REPLACEMENT_WINDOW, has_other_compute};
use crate::remedy::Remedy;
use crate::snapshot::{ClusterContents, Snapshot};
use crate::sweep::{Job, Learned, Sweep};
use crate::teardown::{self, Entry, Reason, Teardown};
use crate::terraform::state::{self, HookKind, HookSettings, StateResource};

#[derive(Default)]
pub(super) struct Hooks<'a> {
    pub cleanups: Vec<Cleanup<'a>>,
    pub pre_destroys: Vec<PreDestroy<'a>>,
    /// A hook could not be planned, so nothing can be said of what it might remove.
    pub has_gap: bool,
}

pub(super) struct Cleanup<'a> {
    /// `None` for the block that a VPC lacks. It is planned too, to tell whether adding it would help.
    pub resource: Option<&'a StateResource>,
    pub vpc_id: String,
    /// The state's clusters, whose end it waits for.
    pub awaited: Vec<&'a StateResource>,
    /// Unless it starts only after a cluster has gone, it frees ENIs and Kubernetes objects meanwhile.
    pub runs_beside_clusters: bool,
    pub deletes_dns_records: bool,
    pub troubles: Vec<Trouble>,
    /// The IDs of what it deletes without waiting for a cluster.
    pub at_once: BTreeSet<String>,
    /// The IDs of all that it deletes, or sees go.
    pub swept: BTreeSet<String>,
    pub left: BTreeMap<String, Entry>,
}

pub(super) struct PreDestroy<'a> {
    pub resource: &'a StateResource,
    /// Whether it gets as far as deleting.
    pub acts: bool,
    pub cluster: String,
    pub removed: BTreeSet<String>,
    pub removed_compute: BTreeSet<(ResourceKind, String)>,
}

impl<'a> Hooks<'a> {
    pub fn plan(stack: &'a Stack, snapshot: &Snapshot, projection: &Projection, forecast: &mut Forecast) -> Self {
        let planner = HookPlanner {
            stack,
            snapshot,
            projection,
        };
        let mut hooks = Self::default();
        let mut gaps = Vec::new();
        let mut served = BTreeSet::new();
        for (resource, settings) in stack.hooks_in(&snapshot.account) {
            let mut outlook = HookOutlook {
                address: resource.address.clone(),
                troubles: Vec::new(),
                fails: false,
            };
            if settings.is_disabled {
                outlook.troubles.push(Trouble::Disabled);
            } else if settings.is_tainted {
                outlook.troubles.push(Trouble::Tainted);
            } else if !snapshot.networks.contains_key(&settings.vpc_id) {
                // Its VPC is gone, or the failure to find it is reported with the other reads.
                continue;
            } else if settings.kind == HookKind::PreDestroy {
                match planner.pre_destroy(resource, settings, &mut outlook.troubles) {
                    Ok(planned) => hooks.pre_destroys.push(planned),
                    Err(gap) => gaps.push(gap),
                }
                outlook.fails = outlook.troubles.iter().any(is_kept_in_vain);
            } else {
                served.insert(&settings.vpc_id);
                match planner.cleanup(Some(resource), settings) {
                    Ok(planned) => {
                        outlook.troubles.clone_from(&planned.troubles);
                        outlook.fails = !planned.troubles.is_empty();
                        hooks.cleanups.push(planned);
                    }
                    Err(gap) => gaps.push(gap),
                }
            }
            forecast.hooks.push(outlook);
        }
        for vpc_id in snapshot.networks.keys().filter(|vpc_id| !served.contains(vpc_id)) {
            match planner.cleanup(None, &planner.settings_for(vpc_id)) {
                Ok(planned) => hooks.cleanups.push(planned),
                Err(gap) => gaps.push(gap),
            }
        }
        hooks.has_gap = !gaps.is_empty();
        forecast.unchecked.extend(gaps.into_iter().map(Unchecked::Read));
        hooks
    }
}

struct HookPlanner<'a, 's> {
    stack: &'a Stack,
    snapshot: &'s Snapshot,
    projection: &'s Projection<'s>,
}

impl<'a> HookPlanner<'a, '_> {
    /// Those of the block that the manual recommends.
    fn settings_for(&self, vpc_id: &str) -> HookSettings {
        let mut settings = HookSettings {
            vpc_id: vpc_id.into(),
            ..HookSettings::default()
        };
        if self.stack.find(vpc_id).is_none() {
            settings.cluster_names = self.stack.cluster_names(&self.snapshot.account);
        }
        settings
    }

    fn cleanup(&self, resource: Option<&'a StateResource>, settings: &HookSettings) -> Result<Cleanup<'a>, Gap> {
        let (before, after) = (&self.projection.without_nodes, &self.projection.without_clusters);
        let job = if settings.cluster_names.is_empty() {
            Job::WholeVpc
        } else {
            Job::Listed(settings.cluster_names.clone())
        };
        let mut scope = scope_of(settings);
        scope.keep.learn(self.snapshot);
        scope.also = self.kinds_to_plan(settings, &scope.keep)?;
        let mut sweep = Sweep::new(job, scope, false);
        sweep.remember(self.snapshot);
        let first = sweep.step(before, &Learned::default(), Duration::ZERO)?.teardown;
        let last = sweep.plan(after, &Learned::default())?;

        let mut awaited = Vec::new();
        let mut troubles = Vec::new();
        for cluster in sweep.living(before)? {
            match self.stack.named(&[CLUSTER], &cluster.name) {
                Some(own) => awaited.push(own),
                None => troubles.push(Trouble::AwaitsOtherCluster(cluster.name.clone())),
            }
        }
        for cluster in &awaited {
            if resource.is_some_and(|hook| hook.goes_before(cluster)) {
                troubles.push(Trouble::DependsOn(cluster.address.clone()));
            }
        }
        let deletes_dns_records = settings.asks_for(dns_record::ALSO);
        for entry in last.halts() {
            if deletes_dns_records || entry.kind != ResourceKind::DnsRecord {
                troubles.push(Trouble::Refuses(Box::new(entry.clone())));
            }
        }
        for entry in &last.waiting {
            if matches!(entry.reason, Reason::AwaitsHolder(_)) {
                troubles.push(Trouble::AwaitsGroup(Box::new(entry.clone())));
            }
        }

        let starts_late = resource.is_some_and(|hook| awaited.iter().any(|cluster| cluster.goes_before(hook)));
        let runs_beside_clusters = settings.kind == HookKind::Cleanup && !starts_late;
        Ok(Cleanup {
            resource,
            vpc_id: settings.vpc_id.clone(),
            runs_beside_clusters,
            deletes_dns_records,
            at_once: if runs_beside_clusters {
                going(&first)
            } else {
                BTreeSet::new()
            },
            swept: going(&last),
            left: last.left.into_iter().map(|entry| (entry.id.clone(), entry)).collect(),
            awaited,
            troubles,
        })
    }

    /// DNS records are planned in any case, to tell whether asking for them would help. The other kinds of `also` hold
    /// nothing, and matter only while an entry of `keep` names nothing: the hook refuses what that could have meant.
    fn kinds_to_plan(&self, settings: &HookSettings, keep: &Keep) -> Result<BTreeSet<Also>, Gap> {
        let mut kinds = BTreeSet::from([dns_record::ALSO]);
        if !keep.seeks_name() {
            return Ok(kinds);
        }
        let outside = &self.snapshot.outside_vpc;
        for kind in ResourceKind::all() {
            let Some(also) = kind.also().filter(|also| settings.asks_for(*also)) else {
                continue;
            };
            let listing_gap = match kind {
                ResourceKind::Outside(kind) => outside.gap(kind),
                ResourceKind::DnsRecord => outside.dns_records.gap(),
                _ => None,
            };
            if let Some(gap) = listing_gap.or(outside.instances.gap()) {
                return Err(gap.clone());
            }
            kinds.insert(also);
        }
        Ok(kinds)
    }

    fn pre_destroy(
        &self,
        resource: &'a StateResource,
        settings: &HookSettings,
        troubles: &mut Vec<Trouble>,
    ) -> Result<PreDestroy<'a>, Gap> {
        let name = settings.cluster_names.first().cloned().unwrap_or_default();
        let mut planned = PreDestroy {
            resource,
            acts: false,
            cluster: name.clone(),
            removed: BTreeSet::new(),
            removed_compute: BTreeSet::new(),
        };
        let Some(cluster) = certainly_in(&settings.vpc_id, &name, self.snapshot)? else {
            return Ok(planned);
        };
        let contents = self.snapshot.cluster_contents.get(&name).ok_or(Gap::NotRead)?;
        let managed = ManagedCompute {
            node_groups: settings.managed_node_groups.clone(),
            fargate_profiles: settings.managed_fargate_profiles.clone(),
        };
        troubles.extend(self.lack_of_proof(resource, cluster, contents, &managed)?);

        let mut scope = scope_of(settings);
        scope.names.insert(name.clone());
        scope.cluster_alive = true;
        scope.keep.learn(self.snapshot);
        scope.remote_networks.clone_from(&cluster.remote_networks);
        let teardown = teardown::plan(&scope, &self.projection.without_nodes)?;
        let refusals = teardown.halts().cloned();
        troubles.extend(refusals.map(|entry| Trouble::Refuses(Box::new(entry))));

        planned.acts = troubles.is_empty();
        planned.removed = going(&teardown);
        // A kept node keeps its node group, and the projection has ended those nodes.
        let guard = Guard::for_teardown(&scope, self.snapshot)?;
        for compute in contents.compute()? {
            let deletion = guard.judge(Remedy::DeleteCompute {
                cluster: name.clone(),
                kind: compute.kind,
                name: compute.name.into(),
            });
            if settings.delete_unmanaged && !managed.covers(&compute) && matches!(deletion, Ruling::Allowed(_)) {
                planned.removed_compute.insert(compute.key());
            }
        }
        Ok(planned)
    }

    /// pre-destroy changes nothing until it has seen Terraform take the cluster's compute away.
    fn lack_of_proof(
        &self,
        hook: &StateResource,
        cluster: &Cluster,
        contents: &ClusterContents,
        managed: &ManagedCompute,
    ) -> Result<Option<Trouble>, Gap> {
        for compute in contents.compute()?.iter().filter(|compute| managed.covers(compute)) {
            match self.stack.compute(&cluster.name, compute) {
                Some(own) if hook.goes_before(own) => return Ok(Some(Trouble::DependsOn(own.address.clone()))),
                None if !compute.is_deleting() => return Ok(Some(Trouble::AwaitsOtherCompute(compute.name.into()))),
                _ => {}
            }
        }
        let mut addons = contents.addons.get()?.clone();
        addons.retain(|addon| {
            let own = self
                .stack
                .named(&["aws_eks_addon"], &format!("{}:{addon}", cluster.name));
            own.is_none_or(|own| hook.goes_before(own))
        });
        let dismantled = ClusterContents {
            node_groups: Vec::new().into(),
            fargate_profiles: Vec::new().into(),
            addons: addons.into(),
            ..ClusterContents::default()
        };
        let mut dismantling = Dismantling::begin(contents, managed, DEFAULT_PATIENCE, Duration::ZERO)?;
        dismantling.step(&dismantled, Duration::ZERO)?;
        let is_proved = dismantling.step(&dismantled, REPLACEMENT_WINDOW)? == Evidence::Proved;

        let networks = self.projection.without_nodes.networks.values();
        let can_serve_on = networks
            .flatten()
            .any(|network| has_other_compute(cluster, network.instances.items()));
        Ok((!is_proved || can_serve_on).then_some(Trouble::NoProof))
    }
}

impl Stack {
    pub(super) fn compute(&self, cluster: &str, compute: &Compute) -> Option<&StateResource> {
        let kind = if compute.kind == ResourceKind::NodeGroup {
            "aws_eks_node_group"
        } else {
            "aws_eks_fargate_profile"
        };
        self.named(&[kind], &format!("{cluster}:{}", compute.name))
    }
}

fn scope_of(settings: &HookSettings) -> Scope {
    Scope {
        vpc_id: Some(settings.vpc_id.clone()),
        keep: settings.keep.iter().cloned().collect::<Keep>(),
        disable_deletion_protection: settings.disable_deletion_protection,
        ..Scope::default()
    }
}

/// The one refusal of pre-destroy that stops a destroy: EKS would delete a kept load balancer with its cluster.
fn is_kept_in_vain(trouble: &Trouble) -> bool {
    let Trouble::Refuses(entry) = trouble else {
        return false;
    };
    matches!(&entry.reason, Reason::AutoModeDeletesIt(inner) if inner.is_kept())
}

/// A DNS record goes by its [`state::record_id`], since the planner has one ID for all the types of a name.
fn going(teardown: &Teardown) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for deletion in &teardown.delete {
        match deletion.remedy() {
            Remedy::DeleteDnsRecords(records) => ids.extend(records.iter().map(state::record_id)),
            _ => ids.extend([deletion.id.clone()]),
        }
    }
    for entry in &teardown.waiting {
        if entry.kind.blocks_vpc() {
            ids.insert(entry.id.clone());
        }
    }
    ids
}

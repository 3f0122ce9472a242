//! What each teardown notes on its way.

use itertools::Itertools;
use strum::IntoEnumIterator;
use unmoor_core::base::error::Result;
use unmoor_core::base::fact::Gap;
use unmoor_core::base::text;
use unmoor_core::guard::fragile_keep_tags;
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::outside_vpc::{OutsideKind, OutsideVpc};
use unmoor_core::objects::release::has_controllers_finalizer;
use unmoor_core::patience::Assessment;
use unmoor_core::pre_destroy::{PreDestroyTurn, Settings};
use unmoor_core::snapshot::{ClusterContents, Snapshot};
use unmoor_core::sweep::{Sweep, SweepNotice, SweepTurn};
use unmoor_core::terminating::terminating;
use unmoor_core::volume_marks;

use crate::report::notes::Notes;
use crate::report::{objects, reasons};

fn unmatched_keep(kept: &str, vpc_id: &str) -> String {
    format!("--keep {kept} names no load balancer, target group, security group, ENI or instance in {vpc_id}.")
}

fn fragile_tag(id: &str) -> String {
    format!(
        "Load balancer {} is tagged unmoor/keep, and is kept from this run. A live controller takes that tag off, unless the object's tags annotation gives it.",
        short_name(id)
    )
}

impl Notes {
    pub fn on_sweep(&self, turn: &SweepTurn, sweep: &Sweep, snapshot: &Snapshot) {
        for (name, contents) in &snapshot.cluster_contents {
            self.on_cluster(name, contents);
        }
        for notice in &turn.notices {
            self.on_sweep_notice(notice, sweep, snapshot);
        }
        if sweep.is_dry_run() && !turn.teardown.tag.is_empty() {
            let count = text::count(turn.teardown.tag.len(), "kept resource");
            self.say(format!(
                "With --yes, {count} would be tagged unmoor/keep, so that later runs leave them too."
            ));
        }
    }

    pub fn on_keep_tag(&self, kind: ResourceKind, id: &str, result: &Result<()>) {
        let title = format!("{} {}", kind.label(), short_name(id));
        self.say(match result {
            Ok(()) => format!("Tagged {title} unmoor/keep, so that later runs leave it too."),
            Err(error) => format!(
                "A later run without this keep list would delete {title}, \
                 which could not be tagged unmoor/keep: {error}"
            ),
        });
    }

    pub fn on_sweep_notice(&self, notice: &SweepNotice, sweep: &Sweep, snapshot: &Snapshot) {
        let vpc_id = sweep.scope.vpc_id.as_ref().unwrap_or(&snapshot.region);
        match notice {
            SweepNotice::KeepTagMayGo(id) => self.say(fragile_tag(id)),
            SweepNotice::NamesakeElsewhere(name) => self.say(format!(
                "The cluster {name} in another VPC is someone else's, and nothing there is touched."
            )),
            SweepNotice::PreviousNameLives(name) => self.say(format!(
                "The previous name {name} is a live cluster in this VPC, so its resources stay."
            )),
            SweepNotice::UnmatchedKeep(kept) => self.say(unmatched_keep(kept, vpc_id)),
            SweepNotice::OthersHaveLeftovers(names) => self.say_at_end(format!(
                "Nothing in {vpc_id} carries the name {}. Is it spelt right? These have leftovers there: {}.",
                text::some_of(sweep.job.given_names(), 3),
                text::some_of(names, 20)
            )),
        }
    }

    fn on_cluster(&self, cluster: &str, contents: &ClusterContents) {
        if let Some(unusable) = &contents.unusable {
            self.say(objects::no_api_server(cluster, unusable));
        }
        for note in objects::unlisted_kinds(contents) {
            self.say(note);
        }
        for object in terminating(contents)
            .into_iter()
            .filter(|object| has_controllers_finalizer(object))
        {
            self.say(objects::would_release(object));
        }
        if let Err(Gap::Denied(permission)) = contents.compute() {
            self.say(format!(
                "Node groups and Fargate profiles are not watched: {permission} is denied; see `unmoor policy cleanup`."
            ));
        }
    }

    pub fn on_assessment(&self, assessment: &Assessment) {
        for blocker in &assessment.blockers {
            self.say(format!(
                "The cluster cannot be deleted, because of {}",
                reasons::with_cure(blocker, &self.speller)
            ));
        }
        if assessment.rests_on_guess {
            self.say(
                "Only a database or the like that refers to the cluster's security group keeps this wait going. \
                 If Terraform is not deleting one, interrupt it."
                    .into(),
            );
        }
    }

    pub fn on_unlisted_kinds(&self, outside: &OutsideVpc) {
        let mut listings = vec![(ResourceKind::DnsRecord, outside.dns_records.gap())];
        listings.extend(OutsideKind::iter().map(|kind| (ResourceKind::Outside(kind), outside.gap(kind))));
        let mut kinds = Vec::new();
        let mut causes = Vec::new();
        for (kind, gap) in listings {
            match gap {
                None | Some(Gap::NotRead) => continue,
                Some(Gap::Denied(permission)) => causes.push(format!("{permission} was denied")),
                Some(Gap::Failed(message)) => causes.push(message.clone()),
            }
            kinds.push(format!("{}s", kind.label().replace('-', " ")));
        }
        if let Some((initial, rest)) = kinds.join(", ").split_at_checked(1) {
            let causes = causes.iter().unique().join("; ");
            self.say(format!(
                "{}{rest} were not listed: {causes}. They block nothing.",
                initial.to_uppercase()
            ));
        }
    }

    pub fn on_pre_destroy(&self, turn: &PreDestroyTurn, settings: &Settings, snapshot: &Snapshot) {
        for contents in snapshot.cluster_contents.values() {
            if let Some(unusable) = &contents.unusable {
                self.say(format!(
                    "The API server cannot be used: {}. The AWS side is cleaned directly, once.",
                    objects::unusable(unusable)
                ));
            }
            for note in objects::unlisted_kinds(contents) {
                self.say(note);
            }
        }
        if settings.dry_run
            && let Some(marking) = volume_marks::marking(&settings.cluster, &settings.scope.keep, snapshot)
        {
            self.say(objects::marking(&marking, true));
        }
        for network in snapshot.networks.values().flatten() {
            for kept in &turn.unmatched_keeps {
                self.say(unmatched_keep(kept, &network.id));
            }
            for id in fragile_keep_tags(network) {
                self.say(fragile_tag(id));
            }
        }
    }
}

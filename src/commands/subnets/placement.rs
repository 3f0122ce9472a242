//! Shows where a cluster's nodes run, or checks that against the zones expected.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::ids;
use unmoor_core::placement::{self, Observed};

use crate::commands::options::{self, Pairs, Session};
use crate::inventory::subnets::placement_of;
use crate::report::outcome::Outcome;
use crate::report::placement as words;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    /// The cluster. With no other option, show its node groups and where their nodes run
    #[arg(long, value_name = "NAME", value_parser = ids::name)]
    cluster_name: String,
    /// A node group, by its name or its key in the EKS module, and the zones (names or IDs) it should be in
    #[arg(long = "node-group", value_name = "NAME=ZONE,ZONE", value_parser = options::pairs)]
    node_groups: Vec<Pairs>,
    /// The least number of zones that the cluster's nodes must cover
    #[arg(long, value_name = "NUMBER")]
    min_zones: Option<usize>,
    #[command(flatten)]
    session: Session,
}

pub async fn run(options: Options, is_query: bool) -> Result<Outcome> {
    let expected = expectations(&options)?;
    if options.node_groups.is_empty() && options.min_zones.is_none() {
        // A query's answer is `ok`, which must not be said of something that was never checked.
        if is_query {
            return Err(Error::bad_input("there is nothing to check").hint("give node_groups or min_zones"));
        }
        let overview = observe(&options).await?.overview();
        return words::overview(&overview, options.session.json);
    }
    let checked = observe(&options)
        .await
        .map(|observed| placement::check(&observed, &expected, options.min_zones));
    if is_query {
        // Terraform reads data sources during a destroy too, and a failure here would block it.
        let (ok, report) = match checked {
            Ok(mismatches) => (mismatches.is_empty(), words::report(&options.cluster_name, &mismatches)),
            Err(error) if error.fault == Fault::BadInput => return Err(error),
            Err(error) => (false, format!("Placement was not checked: {error}")),
        };
        return Outcome::json(Exit::Done, &json!({"ok": ok.to_string(), "report": report}));
    }
    words::checked(&options.cluster_name, &checked?, options.session.json)
}

fn expectations(options: &Options) -> Result<BTreeMap<String, Vec<String>>> {
    let read = |(group, zones): (String, String)| {
        let zones = options::split_list(&zones).and_then(|zones| zones.iter().map(|zone| ids::zone(zone)).collect());
        let zones = zones.and_then(|zones: Vec<_>| {
            if zones.is_empty() {
                Err("expected a zone".into())
            } else {
                Ok(zones)
            }
        });
        // `cluster:name` is the ID that the AWS provider gives a node group.
        let name = ids::name(group.rsplit(':').next().unwrap_or_default());
        name.and_then(|name| Ok((name, zones?)))
            .map_err(|why| Error::bad_input(format!("node group {group:?}: {why}")).hint("see --help"))
    };
    options::merge(&options.node_groups)?.into_iter().map(read).collect()
}

async fn observe(options: &Options) -> Result<Observed> {
    placement_of(&options.session.open(DEFAULT_TIMEOUT).await?, &options.cluster_name).await
}

//! Reads an account for `unmoor orphans`: its regions side by side, and then the zones.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use futures::future::try_join_all;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::fact::Fact;
use unmoor_core::base::text;
use unmoor_core::guard::Keep;
use unmoor_core::snapshot::Snapshot;
use unmoor_core::{dns_index, orphans};

use super::dns::DnsSearch;
use super::global::GlobalListings;
use super::reader::{OnFailure, Reader};
use crate::gateways::aws::Aws;
use crate::runtime::progress::with_heartbeat;
use crate::runtime::waiter::awaiting_slow_answers;

pub enum Regions {
    /// That of the connection.
    Own,
    Enabled,
    Named(Vec<String>),
}

/// What a scan hands to its sweeps, so that they need not read the global services again.
pub struct Scanned<'a> {
    pub snapshots: &'a [Snapshot],
    pub dns_search: Rc<DnsSearch>,
}

/// One snapshot for each region.
pub async fn read(aws: &Aws, regions: Regions, keep: &Keep) -> Result<(Vec<Snapshot>, DnsSearch)> {
    aws.identity().await?;
    let names = region_names(aws, regions).await?;
    let mut snapshots = awaiting_slow_answers(Box::pin(read_regions(aws, &names))).await?;
    let search = awaiting_slow_answers(Box::pin(add_dns_records(aws, &mut snapshots, keep))).await?;
    Ok((snapshots, search))
}

/// One listing or region that refuses the credentials, or never answers, must not hide the others.
fn reader(aws: &Aws) -> Reader<'_> {
    Reader {
        aws,
        on_failure: OnFailure::GapAtDeadline,
    }
}

async fn region_names(aws: &Aws, regions: Regions) -> Result<Vec<String>> {
    let names = match regions {
        Regions::Own => return Ok(vec![aws.shell.region.clone()]),
        Regions::Enabled => return aws.regions().await,
        Regions::Named(names) => names,
    };
    if let Fact::Known(enabled) = reader(aws).fact(aws.regions()).await?
        && let Some(unknown) = names.iter().find(|name| !enabled.contains(name))
    {
        return Err(
            Error::bad_input(format!("--regions: the account has no enabled region {unknown}"))
                .hint(format!("it has {}", enabled.join(", "))),
        );
    }
    Ok(names)
}

async fn read_regions(home: &Aws, names: &[String]) -> Result<Vec<Snapshot>> {
    let global = GlobalListings::new(reader(home), names.len());
    let connections: Vec<Aws> = names.iter().map(|name| home.in_region(name)).collect();
    let unread: RefCell<BTreeSet<String>> = RefCell::new(names.iter().cloned().collect());
    let read = async |aws: &Aws| {
        let snapshot = reader(aws).region(&global).await?;
        unread.borrow_mut().remove(&snapshot.region);
        Result::Ok(snapshot)
    };
    let line = || format!("still reading {}", text::some_of(unread.borrow().iter(), 5));
    with_heartbeat(try_join_all(connections.iter().map(read)), line).await
}

/// A record is a leftover only through its load balancer, so no zone is read unless a dead cluster has one.
async fn add_dns_records(aws: &Aws, snapshots: &mut [Snapshot], keep: &Keep) -> Result<DnsSearch> {
    let hosts: Vec<BTreeSet<String>> = snapshots.iter().map(orphans::hosts_left_behind).collect();
    let all_hosts = hosts.iter().flatten().cloned().collect();
    let search = reader(aws).search_zones(all_hosts, keep).await?;
    for (snapshot, hosts) in snapshots.iter_mut().zip(&hosts) {
        if hosts.is_empty() {
            snapshot.outside_vpc.dns_records = Fact::Known(Vec::new());
        } else {
            snapshot.outside_vpc.dns_records = Fact::Known(dns_index::relevant(&search.records, hosts, keep));
            snapshot.regional_gaps.extend(search.gap.clone());
        }
    }
    Ok(search)
}

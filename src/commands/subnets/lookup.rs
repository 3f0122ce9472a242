//! The zone lookup. All filtering is local, so one listing both answers and explains.

use std::collections::BTreeMap;
use std::time::Duration;

use ipnet::IpNet;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::{duration, ids};
use unmoor_core::subnets::{Candidate, Miss, Query, Tier};

use crate::commands::options::{self, List, Lists, Pairs, Session, list_of};
use crate::gateways::aws::Aws;
use crate::inventory::network::find_vpc;
use crate::inventory::subnets::{candidates_in, sharing_of};
use crate::report::outcome::Outcome;
use crate::report::subnets as words;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// A subnet made a moment ago can be missing from listings for a second or two.
const DEFAULT_RETRY: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Pick {
    Error,
    First,
    All,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The VPC to look in
    #[arg(long, value_name = "ID", required = true, value_parser = ids::vpc)]
    vpc_id: Option<String>,
    /// Zone name or zone ID [default: every zone that has a match]
    #[arg(long = "zone", value_name = "ZONE", value_parser = list_of(ids::zone))]
    zones: Vec<List>,
    /// Only subnets with this tag; a value of * means any
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = options::pairs)]
    tags: Vec<Pairs>,
    /// Only subnets with exactly this block
    #[arg(long = "cidr", value_name = "CIDR", value_parser = list_of(cidr))]
    cidrs: Vec<List<IpNet>>,
    /// Only these subnets
    #[arg(long = "subnet-id", value_name = "ID", value_parser = list_of(ids::subnet))]
    subnet_ids: Vec<List>,
    /// Only subnets whose route table does (public) or does not (private) reach an internet gateway
    #[arg(long, ignore_case = true)]
    tier: Option<Tier>,
    /// Leave out subnets where EKS will not put a control plane
    #[arg(long)]
    eks_control_plane: bool,
    /// Leave out zones that do not offer this instance type
    #[arg(long = "instance-type", value_name = "TYPE", value_parser = list_of(ids::instance_type))]
    instance_types: Vec<List>,
    /// With several matches in a zone: fail, take the lowest CIDR, or join them all with commas
    #[arg(long, ignore_case = true, default_value = "error")]
    pick: Pick,
    /// Leave out a zone that has no match, instead of failing
    #[arg(long)]
    allow_missing: bool,
    /// Give each zone a JSON array of id, cidr, zone, zone_id and tier
    #[arg(long)]
    details: bool,
    /// With --allow-missing, put the reason for any gap under the key `problem`
    #[arg(long)]
    explain: bool,
    /// How long to look again for a zone without a match [default: 3s; 0s with --allow-missing]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    retry_for: Option<Duration>,
    #[command(flatten)]
    session: Session,
}

fn cidr(text: &str) -> std::result::Result<IpNet, String> {
    let block: IpNet = text.parse().map_err(|_| "expected a CIDR block like 10.0.1.0/24")?;
    if block == block.trunc() {
        Ok(block)
    } else {
        Err(format!("host bits are set; the block is {}", block.trunc()))
    }
}

pub async fn run(options: Options) -> Result<Outcome> {
    let vpc_id = options.vpc_id.as_deref().unwrap_or_default();
    let query = Query {
        zones: options.zones.items(),
        tags: options::merge(&options.tags)?,
        cidrs: options.cidrs.items(),
        subnet_ids: options.subnet_ids.items(),
        tier: options.tier,
        eks_control_plane: options.eks_control_plane,
        instance_types: options.instance_types.items(),
    };
    let aws = options.session.open(DEFAULT_TIMEOUT).await?;

    let needs_tiers = query.tier.is_some() || options.details;
    let read = async || candidates_in(&aws, vpc_id, &query, needs_tiers).await;
    let retry_for = options.retry_for.unwrap_or(if options.allow_missing {
        Duration::ZERO
    } else {
        DEFAULT_RETRY
    });
    let all = aws
        .waiter()
        .settle(retry_for, read, |all| query.select(all).misses.is_empty())
        .await?;
    let selection = query.select(&all);

    let mut result = BTreeMap::new();
    if !selection.misses.is_empty() {
        let problem = explain(&aws, vpc_id, &query, &all, &selection.misses).await?;
        if !options.allow_missing {
            return Err(
                Error::failed(problem).hint("correct the zones or the filters; allow_missing leaves such zones out")
            );
        }
        if options.explain {
            result.insert("problem".to_owned(), problem);
        }
    }
    for (zone, matches) in selection.by_zone {
        if options.pick == Pick::Error && matches.len() > 1 {
            return Err(Error::failed(words::several_match(&zone, &query, &matches))
                .hint("narrow the filters, or set pick to first or all"));
        }
        let picked = matches
            .iter()
            .take(if options.pick == Pick::All { usize::MAX } else { 1 });
        let value = if options.details {
            serde_json::json!(picked.copied().map(words::details).collect::<Vec<_>>()).to_string()
        } else {
            picked
                .map(|found| found.subnet.id.as_str())
                .collect::<Vec<_>>()
                .join(",")
        };
        result.insert(zone, value);
    }
    Outcome::json(Exit::Done, &result)
}

async fn explain(aws: &Aws, vpc_id: &str, query: &Query, all: &[Candidate], misses: &[Miss<'_>]) -> Result<String> {
    if all.is_empty() && find_vpc(aws, vpc_id).await?.is_none() {
        return Ok(format!("{vpc_id} does not exist in {}", aws.shell.region));
    }
    let mut problem = words::no_match(vpc_id, query, all, misses);
    if !query.tags.is_empty()
        && let Some(sharing) = sharing_of(aws, all).await?
    {
        problem += &words::hidden_tags(&sharing.owner, &sharing.caller);
    }
    Ok(problem)
}

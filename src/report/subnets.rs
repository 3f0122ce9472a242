//! What `unmoor-subnets` says about subnets, and about a zone that has no match.

use ipnet::IpNet;
use serde::Serialize;
use unmoor_core::base::text;
use unmoor_core::subnets::{Candidate, Filter, Miss, Query, Reason, Tier};

const MOST_SUBNETS_LISTED: usize = 24;

#[derive(Serialize)]
pub struct Details<'a> {
    id: &'a str,
    cidr: String,
    zone: &'a str,
    zone_id: &'a str,
    tier: &'static str,
}

pub fn details(candidate: &Candidate) -> Details<'_> {
    let subnet = &candidate.subnet;
    Details {
        id: &subnet.id,
        cidr: subnet.cidrs.first().map(IpNet::to_string).unwrap_or_default(),
        zone: &subnet.zone,
        zone_id: &subnet.zone_id,
        tier: candidate.tier.map_or("unknown", tier_name),
    }
}

pub fn several_match(zone: &str, query: &Query, matches: &[&Candidate]) -> String {
    format!("{} subnets match in {zone}:{}", matches.len(), list(query, matches))
}

/// Why each zone has no match, and what the VPC does have.
pub fn no_match(vpc_id: &str, query: &Query, all: &[Candidate], misses: &[Miss<'_>]) -> String {
    let mut lines: Vec<String> = misses.iter().map(miss).collect();
    let mut contents = format!("{vpc_id} has {}", text::count(all.len(), "subnet"));
    if !all.is_empty() {
        let mut listed: Vec<&Candidate> = all.iter().collect();
        listed.sort_by(|a, b| a.subnet.zone.cmp(&b.subnet.zone));
        contents += &format!(":{}", list(query, &listed));
    }
    lines.push(contents);
    lines.join("\n")
}

pub fn hidden_tags(owner: &str, caller: &str) -> String {
    format!(
        "\nThis VPC is shared by account {owner}, and the owner's tags are invisible to account {caller}. \
         Filter by tier, cidrs or subnet_ids, or tag the subnets from this account."
    )
}

fn miss(miss: &Miss<'_>) -> String {
    let why = match &miss.reason {
        Reason::NoSubnet => "the VPC has no subnet there".to_owned(),
        Reason::Filtered { filter, count } => format!(
            "the filter {} removed the last {}",
            filter_name(*filter),
            text::count(*count, "candidate")
        ),
        Reason::NotOffered(lacking) => {
            let clauses: Vec<String> = lacking
                .iter()
                .map(|(zone, types)| format!("{zone} does not offer {}", types.join(", ")))
                .collect();
            clauses.join("; ")
        }
    };
    format!("no subnet matches in {}: {why}", miss.zone.unwrap_or("any zone"))
}

fn filter_name(filter: Filter<'_>) -> String {
    match filter {
        Filter::SubnetIds => "subnet_ids".into(),
        Filter::Cidrs => "cidrs".into(),
        Filter::Tag { key, value } => text::one_line(&format!("tags ({key}={value})")),
        Filter::Tier(tier) => format!("tier ({})", tier_name(tier)),
        Filter::EksControlPlane => "eks_control_plane".into(),
        Filter::InstanceTypes => "instance_types".into(),
    }
}

fn tier_name(tier: Tier) -> &'static str {
    match tier {
        Tier::Public => "public",
        Tier::Private => "private",
    }
}

fn list(query: &Query, candidates: &[&Candidate]) -> String {
    let mut lines = String::new();
    for candidate in candidates.iter().take(MOST_SUBNETS_LISTED) {
        lines += &format!("\n  {}", describe(query, candidate));
    }
    if candidates.len() > MOST_SUBNETS_LISTED {
        lines += &format!("\n  ... and {} more", candidates.len() - MOST_SUBNETS_LISTED);
    }
    lines
}

/// One line, with the tags that the query asked about.
fn describe(query: &Query, candidate: &Candidate) -> String {
    let Details {
        id,
        cidr,
        zone,
        zone_id,
        tier,
    } = details(candidate);
    let mut line = format!("{id}  {zone} ({zone_id})  {cidr}");
    if candidate.tier.is_some() {
        line += &format!("  {tier}");
    }
    let asked = |key: &str| key == "Name" || query.tags.keys().any(|wanted| wanted.eq_ignore_ascii_case(key));
    for (key, value) in candidate.subnet.tags.0.iter().filter(|(key, _)| asked(key)) {
        line += &format!("  {key}={}", text::shorten(value, 60));
    }
    text::one_line(&line)
}

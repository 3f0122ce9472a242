//! Which subnets answer a query, and why none did.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;
use serde::Serialize;

use crate::base::text;
use crate::kinds::vpc::{RouteTable, Subnet};

/// From the EKS User Guide's network requirements, December 2024.
const ZONES_EKS_REFUSES: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];
const MOST_SUBNETS_LISTED: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tier {
    Public,
    Private,
}

impl Tier {
    fn name(tier: Option<Self>) -> &'static str {
        match tier {
            Some(Self::Public) => "public",
            Some(Self::Private) => "private",
            None => "unknown",
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub zones: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub cidrs: Vec<IpNet>,
    pub subnet_ids: Vec<String>,
    pub tier: Option<Tier>,
    pub eks_control_plane: bool,
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub subnet: Subnet,
    /// `None` when route tables were not read, or none applies.
    pub tier: Option<Tier>,
}

#[derive(Serialize)]
pub struct Details<'a> {
    id: &'a str,
    cidr: String,
    zone: &'a str,
    zone_id: &'a str,
    tier: &'static str,
}

impl Candidate {
    fn cidr(&self) -> String {
        self.subnet.cidrs.first().map(IpNet::to_string).unwrap_or_default()
    }

    pub fn details(&self) -> Details<'_> {
        let Subnet { id, zone, zone_id, .. } = &self.subnet;
        Details {
            id,
            cidr: self.cidr(),
            zone,
            zone_id,
            tier: Tier::name(self.tier),
        }
    }

    /// One line for an error message, with the tags that the query asked about.
    pub fn describe(&self, query: &Query) -> String {
        let Subnet {
            id,
            zone,
            zone_id,
            tags,
            ..
        } = &self.subnet;
        let mut line = format!("{id}  {zone} ({zone_id})  {}", self.cidr());
        if self.tier.is_some() {
            line += &format!("  {}", Tier::name(self.tier));
        }
        let asked = |key: &str| key == "Name" || query.tags.keys().any(|wanted| wanted.eq_ignore_ascii_case(key));
        for (key, value) in tags.0.iter().filter(|(key, _)| asked(key)) {
            line += &format!("  {key}={}", text::shorten(value, 60));
        }
        text::one_line(&line)
    }
}

pub fn is_in_zone(zone: &str, subnet: &Subnet) -> bool {
    zone.eq_ignore_ascii_case(&subnet.zone) || zone.eq_ignore_ascii_case(&subnet.zone_id)
}

/// The VPC's subnets with their tiers, lowest CIDR first, whatever order AWS gave them in.
pub fn candidates(subnets: Vec<Subnet>, tables: &[RouteTable]) -> Vec<Candidate> {
    let with_tier = |subnet: Subnet| {
        let own = tables.iter().find(|table| table.subnet_ids.contains(&subnet.id));
        let table = own.or_else(|| tables.iter().find(|table| table.main));
        let tier = table.map(|table| {
            if table.reaches_internet_gateway {
                Tier::Public
            } else {
                Tier::Private
            }
        });
        Candidate { subnet, tier }
    };
    let mut candidates: Vec<_> = subnets.into_iter().map(with_tier).collect();
    candidates.sort_by_key(|candidate| (candidate.subnet.cidrs.first().copied(), candidate.subnet.id.clone()));
    candidates.dedup_by(|a, b| a.subnet.id == b.subnet.id);
    candidates
}

/// Ordinary zones have IDs like `use1-az1`; Local and Wavelength Zones have more parts.
fn suits_control_plane(subnet: &Subnet) -> bool {
    !subnet.on_outpost
        && subnet.zone_id.split('-').count() <= 2
        && !ZONES_EKS_REFUSES.contains(&subnet.zone_id.as_str())
}

type Test<'a> = Box<dyn Fn(&Candidate) -> bool + 'a>;

impl Query {
    fn filters(&self) -> Vec<(String, Test<'_>)> {
        let mut filters: Vec<(String, Test)> = Vec::new();
        if !self.subnet_ids.is_empty() {
            filters.push((
                "subnet_ids".into(),
                Box::new(|found| self.subnet_ids.contains(&found.subnet.id)),
            ));
        }
        if !self.cidrs.is_empty() {
            filters.push((
                "cidrs".into(),
                Box::new(|found| found.subnet.cidrs.iter().any(|cidr| self.cidrs.contains(cidr))),
            ));
        }
        for (key, wanted) in &self.tags {
            let fits = move |found: &Candidate| {
                found
                    .subnet
                    .tags
                    .get(key)
                    .is_some_and(|value| wanted == "*" || wanted == value)
            };
            filters.push((text::one_line(&format!("tags ({key}={wanted})")), Box::new(fits)));
        }
        if self.tier.is_some() {
            filters.push((
                format!("tier ({})", Tier::name(self.tier)),
                Box::new(|found| found.tier == self.tier),
            ));
        }
        if self.eks_control_plane {
            filters.push((
                "eks_control_plane".into(),
                Box::new(|found| suits_control_plane(&found.subnet)),
            ));
        }
        filters
    }

    /// The subnets that pass every filter, or the filter that removed the last of them.
    fn narrow<'a>(&self, mut left: Vec<&'a Candidate>) -> Result<Vec<&'a Candidate>, String> {
        if left.is_empty() {
            return Err("the VPC has no subnet there".into());
        }
        for (name, passes) in self.filters() {
            let before = left.len();
            left.retain(|candidate| passes(candidate));
            if left.is_empty() {
                return Err(format!(
                    "the filter {name} removed the last {}",
                    text::count(before, "candidate")
                ));
            }
        }
        Ok(left)
    }

    pub fn select<'a>(&self, candidates: &'a [Candidate]) -> Selection<'a> {
        let mut selection = Selection::default();
        if self.zones.is_empty() {
            match self.narrow(candidates.iter().collect()) {
                Ok(matches) => {
                    for found in matches {
                        selection
                            .by_zone
                            .entry(found.subnet.zone.clone())
                            .or_default()
                            .push(found);
                    }
                }
                Err(why) => selection.misses.push(format!("no subnet matches in any zone: {why}")),
            }
        }
        for zone in self.zones.iter().collect::<BTreeSet<_>>() {
            match self.narrow(
                candidates
                    .iter()
                    .filter(|found| is_in_zone(zone, &found.subnet))
                    .collect(),
            ) {
                Ok(matches) => {
                    selection.by_zone.insert(zone.clone(), matches);
                }
                Err(why) => selection.misses.push(format!("no subnet matches in {zone}: {why}")),
            }
        }
        selection
    }

    pub fn list(&self, candidates: &[&Candidate]) -> String {
        let mut lines: Vec<_> = candidates
            .iter()
            .take(MOST_SUBNETS_LISTED)
            .map(|found| found.describe(self))
            .collect();
        if candidates.len() > MOST_SUBNETS_LISTED {
            lines.push(format!("... and {} more", candidates.len() - MOST_SUBNETS_LISTED));
        }
        lines.iter().map(|line| format!("\n  {line}")).collect()
    }
}

#[derive(Default)]
pub struct Selection<'a> {
    /// Keyed as the zones were spelled; each list is lowest CIDR first and never empty.
    pub by_zone: BTreeMap<String, Vec<&'a Candidate>>,
    pub misses: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subnet(id: &str, zone: &str, zone_id: &str, cidr: &str) -> Subnet {
        Subnet {
            id: id.into(),
            zone: zone.into(),
            zone_id: zone_id.into(),
            cidrs: vec![cidr.parse().unwrap()],
            ..Default::default()
        }
    }

    fn vpc() -> Vec<Subnet> {
        vec![
            subnet("ten", "us-east-1a", "use1-az1", "10.0.10.0/24"),
            subnet("nine", "us-east-1a", "use1-az1", "10.0.9.0/24"),
            subnet("refused", "us-east-1e", "use1-az3", "10.0.3.0/24"),
            subnet("local", "us-east-1-bos-1a", "use1-bos1-az1", "10.0.4.0/24"),
            Subnet {
                on_outpost: true,
                ..subnet("outpost", "us-east-1b", "use1-az2", "10.0.5.0/24")
            },
        ]
    }

    fn answer(query: &Query, subnets: Vec<Subnet>, tables: &[RouteTable]) -> (Vec<String>, Vec<String>) {
        let candidates = candidates(subnets, tables);
        let Selection { by_zone, misses } = query.select(&candidates);
        let ids = |matches: &[&Candidate]| {
            matches
                .iter()
                .map(|found| found.subnet.id.clone())
                .collect::<Vec<_>>()
                .join(",")
        };
        (
            by_zone
                .iter()
                .map(|(zone, matches)| format!("{zone}={}", ids(matches)))
                .collect(),
            misses,
        )
    }

    #[test]
    fn order_is_numeric_and_independent_of_the_listing() {
        let query = Query {
            zones: vec!["USE1-AZ1".into()],
            ..Query::default()
        };
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let mut subnets = vpc();
            random.shuffle(&mut subnets);
            assert_eq!(answer(&query, subnets, &[]).0, ["USE1-AZ1=nine,ten"]);
        }
    }

    #[test]
    fn the_control_plane_gets_ordinary_zones_only() {
        let query = Query {
            eks_control_plane: true,
            ..Query::default()
        };
        assert_eq!(answer(&query, vpc(), &[]).0, ["us-east-1a=nine,ten"]);
    }

    #[test]
    fn the_main_table_decides_for_unassociated_subnets_and_zones_never_fall_back() {
        let tables = [
            RouteTable {
                main: true,
                reaches_internet_gateway: true,
                ..Default::default()
            },
            RouteTable {
                subnet_ids: vec!["ten".into()],
                ..Default::default()
            },
        ];
        let zones = ["us-east-1a", "us-east-1c", "us-east-1e"].map(String::from).into();
        let (found, misses) = answer(
            &Query {
                zones,
                tier: Some(Tier::Private),
                ..Query::default()
            },
            vpc(),
            &tables,
        );
        assert_eq!(found, ["us-east-1a=ten"]);
        assert_eq!(
            misses,
            [
                "no subnet matches in us-east-1c: the VPC has no subnet there",
                "no subnet matches in us-east-1e: the filter tier (private) removed the last 1 candidate",
            ]
        );
    }
}

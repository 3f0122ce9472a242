//! Which subnets answer a query, and why none did.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;

use crate::kinds::vpc::{RouteTable, Subnet};

/// From the EKS User Guide's network requirements, December 2024.
const ZONES_EKS_REFUSES: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tier {
    Public,
    Private,
}

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub zones: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub cidrs: Vec<IpNet>,
    pub subnet_ids: Vec<String>,
    pub tier: Option<Tier>,
    pub eks_control_plane: bool,
    /// A zone must offer them all.
    pub instance_types: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Offering {
    pub instance_type: String,
    pub zone_id: String,
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub subnet: Subnet,
    /// `None` when route tables were not read, or none applies.
    pub tier: Option<Tier>,
    /// Those of the types asked about that its zone offers.
    pub instance_types: BTreeSet<String>,
}

pub fn is_in_zone(zone: &str, subnet: &Subnet) -> bool {
    zone.eq_ignore_ascii_case(&subnet.zone) || zone.eq_ignore_ascii_case(&subnet.zone_id)
}

/// The VPC's subnets with their tiers, lowest CIDR first, whatever order AWS gave them in.
pub fn candidates(subnets: Vec<Subnet>, tables: &[RouteTable], offerings: &[Offering]) -> Vec<Candidate> {
    let candidate = |subnet: Subnet| {
        let own = tables.iter().find(|table| table.subnet_ids.contains(&subnet.id));
        let table = own.or_else(|| tables.iter().find(|table| table.main));
        let tier = table.map(|table| {
            if table.reaches_internet_gateway {
                Tier::Public
            } else {
                Tier::Private
            }
        });
        let offered = offerings.iter().filter(|offering| offering.zone_id == subnet.zone_id);
        let instance_types = offered.map(|offering| offering.instance_type.clone()).collect();
        Candidate {
            subnet,
            tier,
            instance_types,
        }
    };
    let mut candidates: Vec<_> = subnets.into_iter().map(candidate).collect();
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filter<'a> {
    SubnetIds,
    Cidrs,
    Tag { key: &'a str, value: &'a str },
    Tier(Tier),
    EksControlPlane,
    InstanceTypes,
}

/// Why a zone has no match.
#[derive(Debug, PartialEq, Eq)]
pub enum Reason<'a> {
    NoSubnet,
    /// The filter removed the last `count` candidates.
    Filtered {
        filter: Filter<'a>,
        count: usize,
    },
    /// For each zone that still had a candidate, the instance types that it lacks.
    NotOffered(BTreeMap<&'a str, Vec<&'a str>>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Miss<'a> {
    /// `None` if any zone would have done.
    pub zone: Option<&'a str>,
    pub reason: Reason<'a>,
}

#[derive(Default)]
pub struct Selection<'a> {
    /// Keyed as the zones were spelled; each list is lowest CIDR first and never empty.
    pub by_zone: BTreeMap<String, Vec<&'a Candidate>>,
    pub misses: Vec<Miss<'a>>,
}

impl Query {
    fn filters(&self) -> Vec<Filter<'_>> {
        let mut filters = Vec::new();
        if !self.subnet_ids.is_empty() {
            filters.push(Filter::SubnetIds);
        }
        if !self.cidrs.is_empty() {
            filters.push(Filter::Cidrs);
        }
        for (key, value) in &self.tags {
            filters.push(Filter::Tag { key, value });
        }
        if let Some(tier) = self.tier {
            filters.push(Filter::Tier(tier));
        }
        if self.eks_control_plane {
            filters.push(Filter::EksControlPlane);
        }
        if !self.instance_types.is_empty() {
            filters.push(Filter::InstanceTypes);
        }
        filters
    }

    fn passes(&self, filter: Filter<'_>, candidate: &Candidate) -> bool {
        let subnet = &candidate.subnet;
        match filter {
            Filter::SubnetIds => self.subnet_ids.contains(&subnet.id),
            Filter::Cidrs => subnet.cidrs.iter().any(|cidr| self.cidrs.contains(cidr)),
            // The key is the user's, and `Tags::get` takes only those that a snapshot saves.
            Filter::Tag { key, value } => subnet.tags.0.get(key).is_some_and(|own| value == "*" || value == own),
            Filter::Tier(tier) => candidate.tier == Some(tier),
            Filter::EksControlPlane => suits_control_plane(subnet),
            Filter::InstanceTypes => self.types_lacking(candidate).is_empty(),
        }
    }

    fn types_lacking(&self, candidate: &Candidate) -> Vec<&str> {
        let wanted = self.instance_types.iter().map(String::as_str);
        wanted
            .filter(|name| !candidate.instance_types.contains(*name))
            .collect()
    }

    /// The subnets that pass every filter, or what removed the last of them.
    fn narrow<'a>(&'a self, mut left: Vec<&'a Candidate>) -> Result<Vec<&'a Candidate>, Reason<'a>> {
        if left.is_empty() {
            return Err(Reason::NoSubnet);
        }
        for filter in self.filters() {
            if !left.iter().any(|candidate| self.passes(filter, candidate)) {
                return Err(self.reason(filter, &left));
            }
            left.retain(|candidate| self.passes(filter, candidate));
        }
        Ok(left)
    }

    fn reason<'a>(&'a self, filter: Filter<'a>, removed: &[&'a Candidate]) -> Reason<'a> {
        if filter != Filter::InstanceTypes {
            let count = removed.len();
            return Reason::Filtered { filter, count };
        }
        let mut lacking = BTreeMap::new();
        for &candidate in removed {
            lacking.insert(candidate.subnet.zone.as_str(), self.types_lacking(candidate));
        }
        Reason::NotOffered(lacking)
    }

    pub fn select<'a>(&'a self, candidates: &'a [Candidate]) -> Selection<'a> {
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
                Err(reason) => selection.misses.push(Miss { zone: None, reason }),
            }
        }
        for zone in self.zones.iter().map(String::as_str).collect::<BTreeSet<_>>() {
            let in_zone = candidates.iter().filter(|found| is_in_zone(zone, &found.subnet));
            match self.narrow(in_zone.collect()) {
                Ok(matches) => {
                    selection.by_zone.insert(zone.to_owned(), matches);
                }
                Err(reason) => selection.misses.push(Miss {
                    zone: Some(zone),
                    reason,
                }),
            }
        }
        selection
    }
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

    fn found(selection: &Selection<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        for (zone, matches) in &selection.by_zone {
            let ids: Vec<&str> = matches.iter().map(|found| found.subnet.id.as_str()).collect();
            lines.push(format!("{zone}={}", ids.join(",")));
        }
        lines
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
            let all = candidates(subnets, &[], &[]);
            assert_eq!(found(&query.select(&all)), ["USE1-AZ1=nine,ten"]);
        }
    }

    #[test]
    fn any_tag_of_the_users_can_filter() {
        let mut subnets = vpc();
        subnets[0].tags.0.insert("role".into(), "nodes".into());
        subnets[1].tags.0.insert("role".into(), "edge".into());
        let all = candidates(subnets, &[], &[]);
        for (value, expected) in [("nodes", "us-east-1a=ten"), ("*", "us-east-1a=nine,ten")] {
            let query = Query {
                tags: BTreeMap::from([("role".to_owned(), value.to_owned())]),
                ..Query::default()
            };
            assert_eq!(found(&query.select(&all)), [expected]);
        }
    }

    #[test]
    fn the_control_plane_gets_ordinary_zones_only() {
        let query = Query {
            eks_control_plane: true,
            ..Query::default()
        };
        let all = candidates(vpc(), &[], &[]);
        assert_eq!(found(&query.select(&all)), ["us-east-1a=nine,ten"]);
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
        let query = Query {
            zones: ["us-east-1a", "us-east-1c", "us-east-1e"].map(String::from).into(),
            tier: Some(Tier::Private),
            ..Query::default()
        };
        let all = candidates(vpc(), &tables, &[]);
        let selection = query.select(&all);
        assert_eq!(found(&selection), ["us-east-1a=ten"]);
        let filter = Filter::Tier(Tier::Private);
        assert_eq!(
            selection.misses,
            [
                Miss {
                    zone: Some("us-east-1c"),
                    reason: Reason::NoSubnet
                },
                Miss {
                    zone: Some("us-east-1e"),
                    reason: Reason::Filtered { filter, count: 1 }
                },
            ]
        );
    }

    #[test]
    fn a_zone_must_offer_every_instance_type() {
        let offered = [
            ("t2.micro", "use1-az1"),
            ("t2.micro", "use1-az3"),
            ("m7g.large", "use1-az1"),
        ];
        let offerings = offered.map(|(instance_type, zone_id)| Offering {
            instance_type: instance_type.into(),
            zone_id: zone_id.into(),
        });
        let all = candidates(vpc(), &[], &offerings);
        let query = |zones: &[&str], types: &[&str]| Query {
            zones: zones.iter().map(|zone| zone.to_string()).collect(),
            instance_types: types.iter().map(|name| name.to_string()).collect(),
            ..Query::default()
        };

        let one = query(&[], &["t2.micro"]);
        assert_eq!(found(&one.select(&all)), ["us-east-1a=nine,ten", "us-east-1e=refused"]);
        let both = query(&[], &["m7g.large", "t2.micro"]);
        assert_eq!(found(&both.select(&all)), ["us-east-1a=nine,ten"]);
        assert!(both.select(&all).misses.is_empty());

        let demanded = query(&["use1-az3"], &["m7g.large", "t2.micro"]);
        let reason = Reason::NotOffered(BTreeMap::from([("us-east-1e", vec!["m7g.large"])]));
        assert_eq!(
            demanded.select(&all).misses,
            [Miss {
                zone: Some("use1-az3"),
                reason
            }]
        );
    }
}

//! Reads what `why` needs for each kind of subject.
//!
//! A read that is denied or keeps failing becomes a gap, and the rest goes on.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use futures::try_join;
use strum::IntoEnumIterator;
use unmoor_core::base::error::{Fault, Result};
use unmoor_core::base::fact::Fact;
use unmoor_core::base::ids::Arn;
use unmoor_core::eni_owner::{Owner, OwnerKind};
use unmoor_core::guard::liveness::Census;
use unmoor_core::kinds::load_balancer::plain_host;
use unmoor_core::kinds::marks;
use unmoor_core::kinds::outside_vpc::instance_profiles::InstanceProfile;
use unmoor_core::kinds::security_group::SecurityGroup;
use unmoor_core::kinds::vpc::PartKind;
use unmoor_core::snapshot::{ClusterContents, Located, Network, Snapshot, VpcContents};
use unmoor_core::why::{Subject, SubjectKind, is_balancer_host};

use super::cluster_subject;
use super::network::{VpcReader, endpoints_behind};
use super::outside_vpc::{instance_profiles, log_groups};
use super::reader::Reader;
use crate::gateways::aws::{Aws, Filter};
use crate::gateways::kube::Access;

pub async fn read(aws: &Aws, access: &Access, subjects: &[Subject]) -> Result<Snapshot> {
    let reader = Reader::lenient(aws);
    let mut snapshot = reader.begin().await?;

    let mut resources: Vec<&Subject> = Vec::new();
    let mut cluster_names: BTreeSet<String> = BTreeSet::new();
    for subject in subjects {
        match subject.cluster_name() {
            Some(name) => {
                cluster_names.insert(name.into());
            }
            None if matches!(subject.kind, SubjectKind::Provider | SubjectKind::StackRole) => {}
            None => resources.push(subject),
        }
    }
    let (located, clusters) = try_join!(locate_all(reader, &resources), reader.clusters(cluster_names))?;
    snapshot.subjects.extend(located);
    snapshot.balancers_in_zones = Box::pin(balancers_in_zones(reader, &snapshot)).await?;
    for (name, cluster) in &clusters {
        let Some(cluster) = cluster.known() else { continue };
        let is_whole = subjects
            .iter()
            .any(|subject| subject.kind == SubjectKind::Cluster && subject.id == *name);
        let contents = cluster_subject::read(reader, access, name, cluster.as_ref(), is_whole).await?;
        snapshot.cluster_contents.insert(name.clone(), contents);
    }
    snapshot.clusters = clusters;

    let networks = read_networks(reader, subjects, &snapshot).await?;
    let names: BTreeSet<String> = networks.iter().flat_map(|network| Census::of(network).names).collect();
    let unread: Vec<String> = names
        .into_iter()
        .filter(|name| !snapshot.clusters.contains_key(name))
        .collect();
    snapshot.clusters.extend(reader.clusters(unread).await?);
    snapshot.networks = networks
        .into_iter()
        .map(|network| (network.id.clone(), Some(network)))
        .collect();
    snapshot.names_with_scaling_groups = reader.names_with_scaling_groups(&snapshot).await?;
    Ok(snapshot)
}

/// Adds the Kubernetes objects of clusters that nobody asked about, and that stand behind something in the way.
pub async fn add_objects(aws: &Aws, access: &Access, names: &BTreeSet<String>, snapshot: &mut Snapshot) -> Result<()> {
    let reader = Reader::lenient(aws);
    for name in names {
        if snapshot.cluster_contents.contains_key(name) {
            continue;
        }
        let Ok(Some(cluster)) = snapshot.cluster(name) else {
            continue;
        };
        let contents = match cluster_subject::read(reader, access, name, Some(cluster), false).await {
            Ok(contents) => contents,
            Err(error) if matches!(error.fault, Fault::Deadline | Fault::Credentials) => return Err(error),
            // The kubeconfig may be meant for another cluster, and the answer is of use without this one.
            Err(error) => ClusterContents {
                unusable: Some(super::cluster::unusable(aws, cluster, &error).await),
                ..ClusterContents::default()
            },
        };
        snapshot.cluster_contents.insert(name.clone(), contents);
    }
    Ok(())
}

/// The VPC of each load balancer that a zone's record points at, by host name.
async fn balancers_in_zones(reader: Reader<'_>, snapshot: &Snapshot) -> Result<Fact<BTreeMap<String, String>>> {
    let mut hosts: BTreeSet<&String> = BTreeSet::new();
    for located in snapshot.subjects.values().filter_map(Fact::known).flatten() {
        if let Located::HostedZone(records) = located {
            hosts.extend(records.iter().flat_map(|record| &record.hosts));
        }
    }
    if !hosts.iter().any(|host| is_balancer_host(host)) {
        return Ok(Fact::default());
    }
    let balancers = reader.fact(reader.aws.load_balancers()).await?;
    Ok(balancers.map(|all| {
        let by_host = all
            .into_iter()
            .map(|balancer| (plain_host(&balancer.dns_name), balancer.vpc_id));
        by_host.filter(|(host, _)| hosts.contains(host)).collect()
    }))
}

/// The VPCs in which the subjects were found, side by side.
async fn read_networks(reader: Reader<'_>, subjects: &[Subject], snapshot: &Snapshot) -> Result<Vec<Network>> {
    let mut with_contents: BTreeSet<&String> = BTreeSet::new();
    let mut with_owners: BTreeSet<&String> = BTreeSet::new();
    for subject in subjects {
        let exists = snapshot
            .subjects
            .get(&subject.key())
            .and_then(Fact::known)
            .is_some_and(Option::is_some);
        if exists && subject.kind == SubjectKind::Vpc {
            with_contents.insert(&subject.id);
        }
        if exists && matches!(subject.kind, SubjectKind::Vpc | SubjectKind::PublicAddresses) {
            with_owners.insert(&subject.id);
        }
    }
    for located in snapshot.subjects.values().filter_map(Fact::known).flatten() {
        with_owners.extend(located.vpc_ids());
    }
    with_owners.retain(|id| !id.is_empty());
    let of_clusters: BTreeSet<&String> = snapshot
        .cluster_contents
        .values()
        .flat_map(|contents| contents.vpc_ids.items())
        .chain(
            snapshot
                .balancers_in_zones
                .known()
                .into_iter()
                .flat_map(BTreeMap::values),
        )
        .filter(|id| !id.is_empty())
        .collect();

    let read = async |id: &&String| {
        let mut network = read_network(reader, id).await?;
        if with_owners.contains(*id) {
            add_owners(reader, &mut network).await?;
        }
        if with_contents.contains(*id) {
            network.contents = vpc_contents(reader, id).await?;
        }
        Result::Ok(network)
    };
    try_join_all(with_owners.union(&of_clusters).map(read)).await
}

/// What was found, by the subject's key.
async fn locate_all(reader: Reader<'_>, subjects: &[&Subject]) -> Result<BTreeMap<String, Fact<Option<Located>>>> {
    let found = try_join_all(subjects.iter().map(|subject| reader.fact(locate(reader, subject)))).await?;
    Ok(subjects.iter().map(|subject| subject.key()).zip(found).collect())
}

/// `None` if the subject does not exist.
async fn locate(reader: Reader<'_>, subject: &Subject) -> Result<Option<Located>> {
    let aws = reader.aws;
    let id = subject.id.as_str();
    let by_id = |filter| Filter::new(filter, [id]);
    Ok(match subject.kind {
        SubjectKind::Vpc | SubjectKind::PublicAddresses => aws.vpc(id).await?.map(|_| Located::Vpc),
        SubjectKind::Subnet => aws.subnets(by_id("subnet-id")).await?.pop().map(Located::Subnet),
        SubjectKind::SecurityGroup => {
            let Some(group) = aws.security_groups(by_id("group-id")).await?.pop() else {
                return Ok(None);
            };
            Some(Located::SecurityGroup(group, reader.fact(peers(aws, id)).await?))
        }
        SubjectKind::Eni => aws.enis(by_id("network-interface-id")).await?.pop().map(Located::Eni),
        SubjectKind::InternetGateway | SubjectKind::NatGateway => aws.gateway(id).await?.map(Located::Gateway),
        SubjectKind::LoadBalancer if subject.is_balancer_name() => {
            let mut all = aws.load_balancers().await?.into_iter();
            all.find(|balancer| balancer.name == id).map(Located::LoadBalancer)
        }
        SubjectKind::LoadBalancer => aws.load_balancer(id).await?.map(Located::LoadBalancer),
        SubjectKind::TargetGroup => target_group(reader, id).await?,
        SubjectKind::Listener => listener(aws, id).await?,
        SubjectKind::Certificate => certificate(aws, id).await?,
        SubjectKind::ElasticIp => match aws.address_user(id).await? {
            Some(eni_id) => Some(Located::ElasticIp(
                aws.enis(Filter::new("network-interface-id", eni_id)).await?.pop(),
            )),
            None => None,
        },
        SubjectKind::HostedZone => hosted_zone(aws, id).await?,
        SubjectKind::Role => role(reader, id).await?,
        SubjectKind::CidrBlock => {
            let Some((block, vpc_id)) = aws.cidr_block(id).await? else {
                return Ok(None);
            };
            let subnets = aws.subnets(Filter::vpc(&vpc_id)).await?;
            Some(Located::CidrBlock(block, vpc_id, subnets))
        }
        SubjectKind::LogGroup => log_groups::with_prefix(aws, id)
            .await?
            .into_iter()
            .find(|group| group.name == id)
            .map(Located::LogGroup),
        SubjectKind::OidcProvider => {
            let (exists, users) = try_join!(
                aws.has_oidc_provider(id),
                reader.fact(cluster_subject::clusters_using(aws, id))
            )?;
            Some(Located::OidcProvider(exists, users))
        }
        SubjectKind::Cluster
        | SubjectKind::Workloads
        | SubjectKind::Provider
        | SubjectKind::Access
        | SubjectKind::StackRole => None,
    })
}

async fn peers(aws: &Aws, group_id: &str) -> Result<BTreeMap<String, Vec<SecurityGroup>>> {
    let with_groups =
        async |vpc_id: String| Result::Ok((vpc_id.clone(), aws.security_groups(Filter::vpc(&vpc_id)).await?));
    Ok(
        try_join_all(aws.vpcs_referring_to(group_id).await?.into_iter().map(with_groups))
            .await?
            .into_iter()
            .collect(),
    )
}

async fn target_group(reader: Reader<'_>, arn: &str) -> Result<Option<Located>> {
    let aws = reader.aws;
    let Some(group) = aws.target_group(arn).await? else {
        return Ok(None);
    };
    let of_balancer = async |balancer: &String| Ok((balancer.clone(), aws.forwarders(balancer).await?));
    let forwarders = reader
        .fact(try_join_all(group.load_balancer_arns.iter().map(of_balancer)))
        .await?;
    Ok(Some(Located::TargetGroup(group, forwarders.map(BTreeMap::from_iter))))
}

async fn listener(aws: &Aws, arn: &str) -> Result<Option<Located>> {
    let Some(port) = aws.listener_port(arn).await? else {
        return Ok(None);
    };
    let balancer_arn = arn
        .rsplit_once('/')
        .map_or(arn, |(start, _)| start)
        .replace(":listener/", ":loadbalancer/");
    Ok(aws
        .load_balancer(&balancer_arn)
        .await?
        .map(|balancer| Located::Listener(balancer, port)))
}

async fn hosted_zone(aws: &Aws, id: &str) -> Result<Option<Located>> {
    let Some(mut records) = aws.dns_records(id, None).await? else {
        return Ok(None);
    };
    // The zone's own NS and SOA records go with it, so they block nothing.
    let apex = records
        .iter()
        .find(|record| record.record_type == "SOA")
        .map(|record| record.name.clone());
    records
        .retain(|record| Some(&record.name) != apex.as_ref() || !["NS", "SOA"].contains(&record.record_type.as_str()));
    Ok(Some(Located::HostedZone(records)))
}

async fn role(reader: Reader<'_>, name: &str) -> Result<Option<Located>> {
    let Some(profiles) = instance_profiles::of_role(reader.aws, name).await? else {
        return Ok(None);
    };
    let with_tags = async |profile: InstanceProfile| {
        let tags = reader
            .fact(instance_profiles::tags_of(reader.aws, &profile.name))
            .await?;
        Result::Ok(InstanceProfile {
            tags: tags.map(Option::unwrap_or_default),
            ..profile
        })
    };
    Ok(Some(Located::Role(
        try_join_all(profiles.into_iter().map(with_tags)).await?,
    )))
}

async fn certificate(aws: &Aws, arn: &str) -> Result<Option<Located>> {
    let Some(users) = aws.certificate_users(arn).await? else {
        return Ok(None);
    };
    let account = &aws.identity().await?.account;
    let balancer_ids = users.iter().filter_map(|user| {
        // API Gateway's load balancers are in AWS's own accounts.
        let name = Arn::parse(user)
            .filter(|arn| arn.account == account)?
            .resource
            .strip_prefix("loadbalancer/")?;
        Some(if name.contains('/') { user.as_str() } else { name })
    });
    let balancers = try_join_all(balancer_ids.map(|id| aws.load_balancer(id))).await?;
    Ok(Some(Located::Certificate(
        users,
        balancers.into_iter().flatten().collect(),
    )))
}

async fn read_network(reader: Reader<'_>, id: &str) -> Result<Network> {
    let vpc = reader.fact(reader.aws.vpc(id)).await?;
    let known = vpc.known().cloned().flatten().unwrap_or_default();
    let mut vpc_reader = VpcReader::new(reader, id, &known, None);
    vpc_reader.reads_all_locks = true;
    let mut network = vpc_reader.read(|_| false).await?;
    // Whose a target is cannot be told without the VPC's ranges.
    if let Some(gap) = vpc.gap() {
        network.targets = Fact::Unknown(gap.clone());
    }
    Ok(network)
}

/// What tells more of the ENIs' owners. Each read is made only if there is such an owner.
async fn add_owners(reader: Reader<'_>, network: &mut Network) -> Result<()> {
    let aws = reader.aws;
    let enis = network.enis.items();
    let owners: BTreeSet<Owner> = enis.iter().filter(|eni| !eni.detached).map(Owner::roughly).collect();
    let has_gateway = owners.iter().any(|owner| owner.kind == OwnerKind::NatGateway);
    let gateways = async {
        if has_gateway {
            aws.parts(PartKind::NatGateway, &network.id).await
        } else {
            Ok(Vec::new())
        }
    };
    let has_attachment = owners.iter().any(|owner| owner.kind == OwnerKind::TransitGateway);
    let attachments = async {
        if has_attachment {
            aws.transit_gateway_attachment_tags(&network.id).await
        } else {
            Ok(Vec::new())
        }
    };
    let function_names = owners
        .iter()
        .filter(|owner| owner.kind == OwnerKind::Lambda)
        .filter_map(|owner| owner.id.clone());
    let functions = try_join_all(function_names.map(async |name| Ok((name.clone(), aws.has_function(&name).await?))));
    let has_nlb = network
        .load_balancers
        .items()
        .iter()
        .any(|balancer| balancer.can_back_endpoint_service());
    let links = async { if has_nlb { aws.vpc_links().await } else { Ok(Vec::new()) } };
    let group_names = network
        .instances
        .items()
        .iter()
        .filter_map(|instance| instance.tags.get(marks::AUTO_SCALING_GROUP));
    let group_names: Vec<String> = BTreeSet::from_iter(group_names)
        .into_iter()
        .map(str::to_owned)
        .collect();

    let (endpoints, gateways, attachments, functions, links, groups) = try_join!(
        reader.fact(endpoints_behind(aws, enis)),
        reader.fact(gateways),
        reader.fact(attachments),
        reader.fact(functions),
        reader.fact(links),
        reader.fact(aws.auto_scaling_groups_named(&group_names))
    )?;
    // If the gateways cannot be listed, each is still shown as a blocker.
    let deleting_gateways = gateways
        .items()
        .iter()
        .filter(|gateway| gateway.deleting)
        .map(|gateway| &gateway.id);
    let vpc_endpoints = endpoints.known().into_iter().flat_map(|all| &all.vpc);
    let deleting_endpoints = vpc_endpoints
        .filter(|endpoint| endpoint.deleting)
        .map(|endpoint| &endpoint.id);
    network.being_deleted = deleting_gateways.chain(deleting_endpoints).cloned().collect();
    network.owner_tags = gateways
        .items()
        .iter()
        .map(|gateway| (gateway.id.clone(), gateway.tags.clone()))
        .chain(attachments.items().iter().cloned())
        .collect();
    network.endpoints = endpoints;
    network.functions = functions.map(BTreeMap::from_iter);
    network.vpc_links = links;
    network.auto_scaling_groups = groups;
    Ok(())
}

async fn vpc_contents(reader: Reader<'_>, id: &str) -> Result<VpcContents> {
    let aws = reader.aws;
    let (subnets, route_tables, endpoints, parts) = try_join!(
        reader.fact(aws.subnets(Filter::vpc(id))),
        reader.fact(aws.route_tables(id)),
        reader.fact(aws.vpc_endpoints(Filter::vpc(id))),
        try_join_all(PartKind::iter().map(async |kind| Ok((kind, reader.fact(aws.parts(kind, id)).await?))))
    )?;
    Ok(VpcContents {
        subnets,
        route_tables,
        endpoints,
        parts: parts.into_iter().collect(),
    })
}

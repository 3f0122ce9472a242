//! When a wait ends, for each way that a destroy can go.

use super::*;
use crate::kinds::instance::Instance;
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::scenes::{self, Make, build_all, items, ours};

const PATIENCE: Duration = Duration::from_secs(600);
const HOUR: u64 = 3600;

struct Moment {
    cluster: Option<Cluster>,
    compute: &'static str,
    network: Network,
    activity: Activity,
    teardown: Teardown,
}

/// The second at which the wait stops, and the assessment then. `change` shapes each snapshot from a serving cluster.
fn stop(change: impl Fn(u64, &mut Moment)) -> Option<(u64, Assessment)> {
    let mut patience = Patience::new(PATIENCE);
    for second in (0..HOUR).step_by(5) {
        let mut moment = Moment {
            cluster: Some(Cluster {
                name: "prod".into(),
                status: "ACTIVE".into(),
                ..Cluster::default()
            }),
            compute: "main=ACTIVE",
            network: build_all(&[ours(Make::ClusterGroup)]).0,
            activity: Activity::default(),
            teardown: Teardown::default(),
        };
        change(second, &mut moment);
        let mut snapshot = scenes::snapshot(&moment.network, None);
        snapshot
            .cluster_contents
            .insert("prod".into(), scenes::compute(moment.compute));
        let seen = Signs {
            snapshot: &snapshot,
            scope: &scenes::scope(true),
            teardown: &moment.teardown,
            living: moment.cluster.iter().collect(),
            activity: &[("prod".into(), moment.activity)].into(),
            deleted: 0,
        };
        let assessment = patience.step(&seen, Duration::from_secs(second));
        if assessment.stop.is_some() {
            return Some((second, assessment));
        }
    }
    None
}

fn when_and_why(change: impl Fn(u64, &mut Moment)) -> Option<(u64, Stop)> {
    stop(change).map(|(second, assessment)| (second, assessment.stop.unwrap()))
}

fn add_database(network: &mut Network, refers_to: &str) {
    let references = vec![Reference {
        holder: "sg-db".into(),
        target: refers_to.into(),
        ..Reference::default()
    }];
    items(&mut network.security_groups).push(SecurityGroup {
        id: "sg-db".into(),
        references,
        ..SecurityGroup::default()
    });
    items(&mut network.enis).push(Eni {
        description: "RDSNetworkInterface".into(),
        requester: "amazon-rds".into(),
        requester_managed: true,
        interface_type: "interface".into(),
        group_ids: vec!["sg-db".into()],
        ..scenes::eni("eni-rds")
    });
}

fn cluster_group(network: &Network) -> String {
    network.security_groups.items()[1].id.clone()
}

#[test]
fn node_groups_and_profiles_show_progress_or_a_blocker() {
    use Stop::*;
    type Case<'a> = (&'a [(u64, &'static str)], Option<(u64, Stop)>);
    let cases: [Case; 9] = [
        (
            &[(0, "fargate-a=DELETING fargate-b=ACTIVE"), (900, "fargate-b=ACTIVE")],
            Some((1010, ClusterCannotGo)),
        ),
        (&[(0, "main=ACTIVE")], Some((600, NoSign(PATIENCE)))),
        (&[(0, "main=DELETING")], None),
        (&[(0, "main=DELETING"), (900, "")], Some((1500, Stalled(PATIENCE)))),
        (
            &[(0, "main=DELETING eksctl=ACTIVE"), (900, "eksctl=ACTIVE")],
            Some((1000, ClusterCannotGo)),
        ),
        (
            &[(0, "main=DELETING fargate=ACTIVE"), (900, "fargate=ACTIVE")],
            Some((1000, ClusterCannotGo)),
        ),
        (
            &[
                (0, "main=DELETING eksctl=ACTIVE"),
                (900, "eksctl=ACTIVE"),
                (960, "eksctl=DELETING"),
            ],
            None,
        ),
        (
            &[(0, "main=DELETING"), (900, "main=DELETE_FAILED")],
            Some((1000, ClusterCannotGo)),
        ),
        // A replacement outlasts nothing.
        (
            &[(0, "main=ACTIVE old=DELETING"), (900, "new=ACTIVE")],
            Some((1500, Stalled(PATIENCE))),
        ),
    ];
    for (states, expected) in cases {
        let at = |second| states.iter().rfind(|(since, _)| *since <= second).unwrap().1;
        assert_eq!(
            when_and_why(|second, moment| moment.compute = at(second)),
            expected,
            "{states:?}"
        );
    }
}

#[test]
fn a_node_group_that_waits_for_a_helm_release_has_not_outlasted_the_others() {
    let stopped = when_and_why(|second, moment| {
        moment.compute = if second < 100 {
            "a=DELETING b=ACTIVE"
        } else {
            "b=ACTIVE"
        };
        moment.activity.is_working = second < 300;
    });
    assert_eq!(stopped, Some((400, Stop::ClusterCannotGo)));
}

#[test]
fn a_cluster_that_is_being_deleted_is_progress() {
    assert_eq!(
        when_and_why(|_, moment| moment.cluster.as_mut().unwrap().status = "DELETING".into()),
        None
    );
}

#[test]
fn deletion_protection_stops_the_wait_whatever_else_goes_on() {
    let (second, assessment) = stop(|_, moment| {
        moment.cluster.as_mut().unwrap().deletion_protection = true;
        moment.compute = "main=DELETING";
    })
    .unwrap();
    assert_eq!(
        (second, &assessment.blockers[0].reason),
        (100, &Reason::ProtectedFromDeletion)
    );
}

#[test]
fn a_database_counts_only_if_it_refers_to_the_clusters_own_group() {
    let goes_late = when_and_why(|second, moment| {
        let group = cluster_group(&moment.network);
        if second < 1200 {
            add_database(&mut moment.network, &group);
        }
    });
    assert_eq!(goes_late.map(|(second, _)| second), Some(1800));
    let unrelated = when_and_why(|_, moment| add_database(&mut moment.network, "sg-nodes"));
    assert_eq!(unrelated, Some((600, Stop::NoSign(PATIENCE))));
}

#[test]
fn the_churn_of_a_serving_cluster_is_no_progress() {
    let stopped = when_and_why(|second, moment| {
        if second % 10 == 0 {
            let tags = ours(Make::KarpenterNode).tags();
            items(&mut moment.network.instances).push(Instance {
                tags,
                ..Instance::default()
            });
        }
    });
    assert_eq!(stopped, Some((605, Stop::NoSign(PATIENCE))));
}

#[test]
fn helm_releases_that_go_are_progress_and_a_lost_api_server_is_none() {
    let stopped = when_and_why(|second, moment| {
        moment.activity.workloads = (second < 1200).then_some(9 - second.min(1000) as usize / 500);
    });
    assert_eq!(stopped, Some((1600, Stop::Stalled(PATIENCE))));
}

#[test]
fn the_sweep_waits_for_what_goes_by_itself_and_not_for_a_stranger() {
    let waiting_for = |reason: Reason| {
        when_and_why(|_, moment| {
            moment.cluster = None;
            add_database(&mut moment.network, "sg-nodes");
            moment
                .teardown
                .waiting
                .push(Entry::new(ResourceKind::SecurityGroup, "sg-1", reason.clone()));
        })
    };
    assert_eq!(waiting_for(Reason::ShuttingDown), None);
    assert_eq!(waiting_for(Reason::AwaitsHolder("eni-rds".into())), None);
    assert_eq!(
        waiting_for(Reason::AwaitsHolder("eni-bastion".into())),
        Some((600, Stop::Stalled(PATIENCE)))
    );
}

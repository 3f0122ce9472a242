//! Other services' ENIs and locks, where the description alone would give a wrong answer.

use super::{SUBNET, Scene, VPC, delete_security_group, known, push};
use crate::base::fact::{Fact, Gap};
use crate::eni_owner::tests::{ENI, detached, plain, requested_by, tagged, typed};
use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::load_balancer::{EndpointService, VpcLink};
use crate::remedy::{EniPlace, Remedy, Wait};
use crate::scenes::items;
use crate::why::{About, Advice, Finding, Node, SubjectKind, Topic};

const UUID: &str = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f";

#[test]
fn an_eni_that_its_service_has_left_behind_is_deleted() {
    for (kind, eni) in [
        (OwnerKind::Dms, plain("DMSNetworkInterface")),
        (OwnerKind::Glue, plain("Attached to Glue using role: etl")),
        (
            OwnerKind::Lambda,
            requested_by("AROAEXAMPLE:resize", &format!("AWS Lambda VPC ENI: {UUID}")),
        ),
    ] {
        let mut scene = Scene::new();
        scene.add_eni(ENI, detached(eni));

        let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

        assert_eq!(answer.verdict_on(ENI), (kind, vec![Advice::DeleteLeftEni]));
        assert_eq!(answer.runnable(), [Remedy::DeleteEni(ENI.into())], "{kind:?}");
    }
}

#[test]
fn an_attached_eni_is_not_deleted_by_hand_though_nothing_marks_it_as_a_services() {
    let of_pod = tagged(
        typed("branch", "aws-k8s-branch-eni"),
        &[("eks:eni:owner", "eks-vpc-resource-controller")],
    );
    for (kind, eni, advice) in [
        (
            OwnerKind::Eks,
            requested_by("AROA:AmazonEKS", "Amazon EKS old"),
            Advice::ClusterGoing,
        ),
        (OwnerKind::Branch, of_pod, Advice::GoesWithPod),
    ] {
        let mut scene = Scene::new();
        scene.add_eni(ENI, eni);

        let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

        assert_eq!(answer.verdict_on(ENI), (kind, vec![advice]));
        assert_eq!(answer.remedies(), [], "{kind:?}");
    }
}

#[test]
fn only_a_function_that_exists_is_deleted() {
    let mut scene = Scene::new();
    for (name, exists) in [("resize", true), ("deleted", false)] {
        scene.add_eni(
            &format!("eni-of-{name}"),
            typed("lambda", &format!("AWS Lambda VPC ENI-{name}-{UUID}")),
        );
        known(&mut scene.network.functions).insert(name.into(), exists);
    }

    let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

    assert_eq!(
        answer.verdict_on("eni-of-resize").1,
        [Advice::DeleteOwner(OwnerKind::Lambda)]
    );
    assert_eq!(answer.verdict_on("eni-of-deleted").1, [Advice::FunctionDeleted]);
    let resize = Owner {
        kind: OwnerKind::Lambda,
        id: Some("resize".into()),
        parent: None,
    };
    assert_eq!(answer.remedies(), [Remedy::DeleteEniOwner(resize)]);
}

#[test]
fn a_vpc_link_holds_its_nlb_whether_or_not_its_endpoint_service_is_listed() {
    let mut scene = Scene::new();
    let [listed, unlisted, _] = ["listed", "unlisted", "unrelated"].map(|name| {
        let nlb = scene.add_balancer(&format!("net/{name}/1"), &[]);
        let link = VpcLink {
            id: name.into(),
            load_balancer_arns: vec![nlb.clone()],
            ..VpcLink::default()
        };
        push(&mut scene.network.vpc_links, link);
        nlb
    });
    let service = EndpointService {
        id: "vpce-svc-1".into(),
        load_balancer_arns: vec![listed.clone()],
        ..Default::default()
    };
    push(&mut scene.network.endpoint_services, service);
    let link = |id: &str| About::VpcLink {
        id: id.into(),
        name: String::new(),
    };

    for (nlb, id, causes) in [
        (
            listed,
            "listed",
            vec![link("listed"), About::EndpointService("vpce-svc-1".into())],
        ),
        (unlisted, "unlisted", vec![link("unlisted")]),
    ] {
        let answer = scene.why_blocked(SubjectKind::LoadBalancer, &nlb);

        let below = answer.trees[0].children.iter().flat_map(Node::all);
        assert_eq!(below.map(|node| node.about.clone()).collect::<Vec<About>>(), causes);
        assert_eq!(answer.remedies(), [Remedy::DeleteVpcLink(id.into())]);
    }
}

#[test]
fn capabilities_and_vpc_links_that_cannot_be_read_are_no_all_clear() {
    let denied = |action: &str| Gap::Denied(action.into());
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    let nlb = scene.add_balancer("net/partners/1", &[]);
    scene.contents.capabilities = Fact::Unknown(denied("eks:ListCapabilities"));
    scene.network.vpc_links = Fact::Unknown(denied("apigateway:GET"));

    for (subject, topic, action) in [
        (
            (SubjectKind::Cluster, "prod"),
            Topic::Capabilities,
            "eks:ListCapabilities",
        ),
        (
            (SubjectKind::LoadBalancer, nlb.as_str()),
            Topic::VpcLinks,
            "apigateway:GET",
        ),
    ] {
        let answer = scene.ask(&[subject]);

        assert_eq!(answer.status, Finding::Incomplete, "{topic:?}");
        assert_eq!(
            answer.node(&About::Topic(topic)).advice,
            Some(Advice::NotChecked(denied(action)))
        );
    }
}

#[test]
fn guarddutys_group_goes_with_its_endpoint_unless_something_else_uses_it() {
    let mut scene = Scene::new();
    scene.add_endpoint("vpce-1", &[]);
    known(&mut scene.network.endpoints).vpc[0].service = "com.amazonaws.eu-west-1.guardduty-data".into();
    scene.add_security_group("sg-guard", &[]).name = format!("GuardDutyManagedSecurityGroup-{VPC}");
    scene.eni("eni-of-vpce-1").group_ids = vec!["sg-guard".into()];
    let endpoint = || Remedy::DeleteEndpoint("vpce-1".into());

    let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

    assert_eq!(answer.runnable(), [endpoint(), delete_security_group("sg-guard")]);
    assert!(answer.runnable_waits().contains(&Wait::Enis {
        place: EniPlace::SecurityGroup("sg-guard".into()),
        also: vec![OwnerKind::Guardduty],
    }));

    let other = scene.add_eni("eni-other", plain(""));
    other.subnet_id = super::OTHER_SUBNET.into();
    other.group_ids = vec!["sg-guard".into()];

    assert_eq!(scene.why_blocked(SubjectKind::Subnet, SUBNET).remedies(), [endpoint()]);
}

#[test]
fn an_endpoint_that_a_service_manages_is_not_deleted_by_hand() {
    let mut scene = Scene::new();
    scene.add_endpoint("vpce-service", &[]);
    scene.add_endpoint("vpce-own", &[]);
    known(&mut scene.network.endpoints).vpc[0].requester_managed = true;
    items(&mut scene.network.contents.endpoints)[0].requester_managed = true;

    let answer = scene.why_blocked(SubjectKind::Vpc, VPC);

    assert_eq!(answer.verdict_on("eni-of-vpce-service").0, OwnerKind::ServiceEndpoint);
    assert!(
        !answer
            .remedies()
            .contains(&Remedy::DeleteEndpoint("vpce-service".into()))
    );
    assert_eq!(answer.runnable(), [Remedy::DeleteEndpoint("vpce-own".into())]);
}

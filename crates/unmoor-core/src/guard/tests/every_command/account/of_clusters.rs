//! What a cluster has, and what its controllers make.

use serde_json::json;

use super::{Account, ZONE};
use crate::base::fact::Fact;
use crate::guard::tests::every_command::recipe::Piece;
use crate::guard::tests::leftovers;
use crate::kinds::cluster::{Capability, Tagged};
use crate::kinds::compute::{FargateProfile, NodeGroup};
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::load_balancer::eni_description;
use crate::kinds::marks;
use crate::kinds::object::ObjectKind;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::security_group::NlbRule;
use crate::scenes::scene::NODES_GROUP;
use crate::scenes::{self, HERE, Make, Recipe, Twist, items};
use crate::snapshot::ClusterContents;

impl Account {
    fn contents(&mut self, cluster: &str) -> &mut ClusterContents {
        self.snapshot.cluster_contents.get_mut(cluster).unwrap()
    }

    /// `why` and `eni-wait` find load balancers and instances by their ENIs.
    pub(super) fn add_controllers(&mut self, recipe: &Recipe) {
        let id = recipe.build(self.number, &mut self.scene.network);
        self.note_clusters(&id, recipe.cluster, recipe.twist);
        let eni = self.id("eni");
        if matches!(recipe.make, Make::Alb | Make::ClassicLb) {
            self.scene.service_eni(&eni, &eni_description(&id)).requester = "amazon-elb".into();
        }
        if recipe.make == Make::KarpenterNode {
            self.scene.eni_on(&eni, &id);
            if let Some(group) = recipe.tags().get(marks::AUTO_SCALING_GROUP) {
                self.truth.dependents.push((group.into(), id));
            }
        }
    }

    pub(super) fn add_outside(&mut self, kind: OutsideKind, piece: &Piece) {
        // A cluster has only one log group of its control plane.
        let log_group = format!("/aws/eks/{}/cluster", piece.cluster);
        if kind == OutsideKind::LogGroup && self.truth.clusters.contains_key(&log_group) {
            return;
        }
        let id = leftovers::add(&mut self.snapshot, kind, piece.cluster, &piece.tags());
        self.note_clusters(&id, piece.cluster, piece.twist);
    }

    /// One that is stuck, a budget that allows no eviction, and a service account whose OIDC provider is gone.
    pub(super) fn add_objects(&mut self, kind: ObjectKind, piece: &Piece) {
        let mut stuck = scenes::object(kind, "shop/stuck", json!({}));
        stuck.deleting = true;
        stuck.finalizers = vec!["example.com/backup".into()];
        let no_eviction = json!({"status": {"disruptionsAllowed": 0}});
        let budget = scenes::object(ObjectKind::PodDisruptionBudget, "shop/budget", no_eviction);
        let mut service_account = scenes::object(ObjectKind::ServiceAccount, "shop/app", json!({}));
        service_account.annotations = [("eks.amazonaws.com/role-arn", "")].into_iter().collect();

        let contents = self.contents(piece.cluster);
        contents.has_oidc_provider = Fact::Known(false);
        for object in [stuck, budget, service_account] {
            contents.objects.insert(object.kind, Fact::Known(vec![object]));
        }
    }

    /// Returns its ID.
    fn add_node(&mut self, cluster: &'static str, marks_of_group: &[(&str, &str)]) -> String {
        let (id, eni) = (self.id("i"), self.id("eni"));
        let node = self.scene.instance(&id, marks_of_group);
        node.tags.0.insert(marks::cluster_tag(cluster), "owned".into());
        self.scene.eni_on(&eni, &id);
        self.note_clusters(&id, cluster, Twist::None);
        id
    }

    /// A node group or a Fargate profile cannot outlive its cluster, whatever `shared` or a rival's tag says.
    fn note_compute(&mut self, name: &str, terraform_type: &str, piece: &Piece) {
        self.note_clusters(name, piece.cluster, piece.twist);
        self.truth.shared.remove(name);
        self.put_in_state(name, terraform_type, &format!("{}:{name}", piece.cluster), piece);
    }

    pub(super) fn add_node_group(&mut self, piece: &Piece) {
        let name = self.id("nodes");
        let group = NodeGroup {
            name: name.clone(),
            status: "ACTIVE".into(),
            tags: piece.tags(),
            ..NodeGroup::default()
        };
        items(&mut self.contents(piece.cluster).node_groups).push(group);
        self.note_compute(&name, "aws_eks_node_group", piece);
        let marks_of_group = [
            (marks::NODE_GROUP_CLUSTER, piece.cluster),
            (marks::NODE_GROUP, name.as_str()),
        ];
        let node = self.add_node(piece.cluster, &marks_of_group);
        self.note_dependent(&name, &node, piece);
    }

    pub(super) fn add_fargate_profile(&mut self, piece: &Piece) {
        let name = self.id("fargate");
        let profile = FargateProfile {
            name: name.clone(),
            status: "ACTIVE".into(),
            tags: piece.tags(),
        };
        items(&mut self.contents(piece.cluster).fargate_profiles).push(profile);
        self.note_compute(&name, "aws_eks_fargate_profile", piece);
    }

    pub(super) fn add_capability(&mut self, piece: &Piece) {
        let name = self.id("argocd");
        let capability = Capability {
            arn: name.clone(),
            name: name.clone(),
            ..Capability::default()
        };
        items(&mut self.contents(piece.cluster).capabilities).push(capability);
        self.note_clusters(&name, piece.cluster, Twist::None);
        self.put_in_state(&name, "aws_eks_capability", &name, piece);
    }

    /// It is listed with prod whoever it belongs to, so that `why` must tell the difference.
    pub(super) fn add_auto_scaling_group(&mut self, piece: &Piece) {
        let name = self.id("workers");
        let group = Tagged {
            name: name.clone(),
            vpc_ids: vec![HERE.into()],
            tags: piece.owned_tags(),
            ..Tagged::default()
        };
        items(&mut self.scene.network.auto_scaling_groups).push(group.clone());
        items(&mut self.contents("prod").auto_scaling_groups).push(group);
        self.note_clusters(&name, piece.cluster, piece.twist);
        self.put_in_state(&name, "aws_autoscaling_group", &name, piece);
        let node = self.add_node(piece.cluster, &[(marks::AUTO_SCALING_GROUP, name.as_str())]);
        self.note_dependent(&name, &node, piece);
    }

    /// It too is listed with prod.
    pub(super) fn add_stack(&mut self, is_protected: bool, piece: &Piece) {
        let name = self.id("eksctl-addon");
        let mut tags = piece.tags();
        tags.0.insert(marks::EKSCTL_CLUSTER.into(), piece.cluster.into());
        let stack = Tagged {
            name: name.clone(),
            status: "CREATE_COMPLETE".into(),
            tags,
            ..Tagged::default()
        };
        items(&mut self.contents("prod").stacks).push(stack);
        self.note_clusters(&name, piece.cluster, piece.twist);
        if is_protected {
            self.contents("prod").protected_stacks.insert(name.clone());
            self.truth.kept.insert(name);
        }
    }

    pub(super) fn add_self_managed_node(&mut self, piece: &Piece) {
        let id = self.add_admitted_instance(piece.owned_tags(), piece);
        self.truth.clusters.insert(id, piece.cluster);
    }

    /// The cloud provider's. With `Kept`, only what was made for it is listed. Returns its ARN.
    pub(super) fn add_clusters_nlb(&mut self, piece: &Piece) -> String {
        let mut tags = piece.owned_tags();
        tags.0.insert("kubernetes.io/service-name".into(), self.id("shop/feed"));
        let arn = self.add_balancer("net", tags);
        let twist = if piece.twist == Twist::Kept {
            Twist::None
        } else {
            piece.twist
        };
        self.note_clusters(&arn, piece.cluster, twist);
        self.note_dependent(&arn, &self.id("eni-edge"), piece);
        arn
    }

    pub(super) fn add_nlb_rule(&mut self, piece: &Piece) {
        self.add_clusters_nlb(piece);
        let rule = NlbRule {
            group_id: NODES_GROUP.into(),
            balancer_name: self.id("edge"),
            cidr: format!("192.0.2.{}/32", self.number),
            ..NlbRule::default()
        };
        self.note_clusters(&rule.id(), piece.cluster, piece.twist);
        items(&mut self.scene.network.security_groups)[0].nlb_rules.push(rule);
    }

    /// With external-dns's ownership record. Returns its name.
    pub(super) fn add_record(&mut self, host: String) -> String {
        let name = format!("{}.example.com", self.id("shop"));
        let alias = DnsRecord {
            zone_id: ZONE.into(),
            name: name.clone(),
            record_type: "A".into(),
            hosts: vec![host],
            ..DnsRecord::default()
        };
        let ownership = DnsRecord {
            zone_id: ZONE.into(),
            name: format!("a-{name}"),
            record_type: "TXT".into(),
            heritage_values: 1,
            ..DnsRecord::default()
        };
        items(&mut self.snapshot.outside_vpc.dns_records).extend([alias, ownership]);
        name
    }
}

//! What a random account is made of.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use strum::IntoEnumIterator;

use crate::base::tags::Tags;
use crate::kinds::object::ObjectKind;
use crate::kinds::vpc::PartKind;
use crate::kinds::{ResourceKind, marks};
use crate::scenes::{self, Recipe, Twist};

#[derive(Debug, Clone)]
pub struct AccountRecipe {
    /// The look-alike prod-2 always lives.
    pub prod: Life,
    pub by_controllers: Vec<Recipe>,
    pub pieces: Vec<Piece>,
    /// Whether `why` is given a state.
    pub has_state: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Life {
    Gone,
    Active,
    /// Active, with deletion protection.
    Protected,
}

#[derive(Debug, Clone, Copy)]
pub struct Piece {
    pub thing: Thing,
    pub cluster: &'static str,
    /// Here `Held` puts the keep tag on what would go with the thing, such as its ENI or its node.
    pub twist: Twist,
    pub is_in_state: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Thing {
    Kind(ResourceKind),

    // No teardown meets these. Only `why` and `eni-wait` print commands for them.
    AutoScalingGroup,
    SelfManagedNode,
    Capability,
    Stack { is_protected: bool },
    Server,
    AlbInThreeSubnets,
    EndpointService,
    VpcLink,
    Endpoint,
    MountTarget,
    Subnet,
    RouteTable,
    Part(PartKind),
    DanglingRecord,
    ProfileWithRole,
}

fn things() -> Vec<Thing> {
    let mut things = vec![
        Thing::Kind(ResourceKind::Object(ObjectKind::Service)),
        Thing::AutoScalingGroup,
        Thing::SelfManagedNode,
        Thing::Capability,
        Thing::Stack { is_protected: false },
        Thing::Stack { is_protected: true },
        Thing::Server,
        Thing::AlbInThreeSubnets,
        Thing::EndpointService,
        Thing::VpcLink,
        Thing::Endpoint,
        Thing::MountTarget,
        Thing::Subnet,
        Thing::RouteTable,
        Thing::DanglingRecord,
        Thing::ProfileWithRole,
    ];
    things.extend(ResourceKind::all().map(Thing::Kind));
    things.extend(PartKind::iter().map(Thing::Part));
    things
}

fn pieces() -> impl Strategy<Value = Piece> {
    let mut twists = vec![Twist::None; 5];
    twists.extend([
        Twist::Kept,
        Twist::KeepTag,
        Twist::Shared,
        Twist::AlsoClaimed,
        Twist::Held,
    ]);
    let choices = (
        select(things()),
        select(vec!["prod", "prod", "prod", "prod-2"]),
        select(twists),
        proptest::bool::weighted(0.25),
    );
    choices.prop_map(|(thing, cluster, twist, is_in_state)| Piece {
        thing,
        cluster,
        twist,
        is_in_state,
    })
}

/// Every deleted cluster's teardown is planned for each question, so time grows with `most_by_controllers`.
pub fn accounts(most_by_controllers: usize) -> impl Strategy<Value = AccountRecipe> {
    let lives = vec![
        Life::Gone,
        Life::Gone,
        Life::Gone,
        Life::Active,
        Life::Active,
        Life::Active,
        Life::Protected,
    ];
    let choices = (select(lives), scenes::recipes(), vec(pieces(), 0..18), any::<bool>());
    choices.prop_map(move |(prod, mut by_controllers, pieces, has_state)| {
        by_controllers.truncate(most_by_controllers);
        AccountRecipe {
            prod,
            by_controllers,
            pieces,
            has_state,
        }
    })
}

impl Piece {
    /// Those of something that is no cluster's.
    pub fn tags(&self) -> Tags {
        let own = marks::cluster_tag(self.cluster);
        let pairs = match self.twist {
            Twist::KeepTag => vec![("unmoor/keep".to_owned(), "")],
            Twist::Shared => vec![(own, "shared")],
            Twist::AlsoClaimed => vec![(own, "owned"), (marks::cluster_tag("green"), "owned")],
            Twist::None | Twist::Kept | Twist::Held | Twist::Unmarked | Twist::OtherVpc => Vec::new(),
        };
        pairs.into_iter().collect()
    }

    /// Those of something that the cluster owns.
    pub fn owned_tags(&self) -> Tags {
        let mut tags = self.tags();
        tags.0
            .entry(marks::cluster_tag(self.cluster))
            .or_insert_with(|| "owned".into());
        tags
    }
}

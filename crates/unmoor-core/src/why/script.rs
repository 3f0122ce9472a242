//! The commands of an explanation, in an order that works.

use std::collections::BTreeSet;

use crate::guard::{Condition, Ruling};
use crate::remedy::{Remedy, Wait};

/// When a command can run. Each clears the way for the later ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Deleting an ENI ends its associations, and the commands that name them would then fail.
    ReleaseAddresses,
    Unlock,
    /// unmoor's own teardown. It runs before anything else changes, so that it does what was foreseen.
    Teardown,
    DeleteOwners,
    AwaitOwners,
    DeleteEnis,
    AwaitEnis,
    Detach,
    DeleteParts,
    /// Route tables and network ACLs, which subnets hold, and stacks, which hold each other.
    DeleteLast,
    MendState,
}

#[derive(Debug, Clone)]
pub enum Command {
    Change(Ruling),
    Wait(Wait, Option<Condition>),
}

/// What a command does, whatever its condition.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Purpose<'a> {
    Change(&'a Remedy),
    Wait(&'a Wait),
}

impl Command {
    pub fn condition(&self) -> Option<Condition> {
        match self {
            Self::Change(ruling) => ruling.condition(),
            Self::Wait(_, condition) => condition.clone(),
        }
    }

    fn purpose(&self) -> Purpose<'_> {
        match self {
            Self::Change(ruling) => Purpose::Change(ruling.remedy()),
            Self::Wait(wait, _) => Purpose::Wait(wait),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Step {
    pub order: Order,
    pub command: Command,
}

impl Step {
    pub(super) fn change(order: Order, ruling: Ruling) -> Self {
        Self {
            order,
            command: Command::Change(ruling),
        }
    }

    pub(super) fn wait(order: Order, wait: Wait) -> Self {
        Self {
            order,
            command: Command::Wait(wait, None),
        }
    }

    pub(super) fn only_if(self, condition: &Condition) -> Self {
        let command = match self.command {
            // Mending the state removes nothing from AWS.
            command if self.order == Order::MendState => command,
            Command::Change(ruling) => Command::Change(ruling.only_if(Some(condition))),
            Command::Wait(wait, None) => Command::Wait(wait, Some(condition.clone())),
            Command::Wait(wait, Some(own)) => Command::Wait(wait, Some(own.or_graver(condition))),
        };
        Self { command, ..self }
    }
}

/// Each command once. One that is runnable anywhere has passed the guard, and is not repeated as a comment.
pub(super) fn script(mut steps: Vec<&Step>) -> Vec<Command> {
    steps.sort_by_key(|step| step.order);
    let commands: Vec<&Command> = steps.into_iter().map(|step| &step.command).collect();
    let runnable: BTreeSet<Purpose> = commands
        .iter()
        .filter(|command| command.condition().is_none())
        .map(|command| command.purpose())
        .collect();
    let mut seen = BTreeSet::new();
    let mut script = Vec::new();
    for command in commands {
        let is_superseded = command.condition().is_some() && runnable.contains(&command.purpose());
        if is_superseded {
            continue;
        }
        let is_new = seen.insert(command.purpose());
        if is_new {
            script.push(command.clone());
        }
    }
    script
}

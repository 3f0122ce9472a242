//! Every read of AWS and Kubernetes.

pub mod before_change;
pub mod cluster;
mod cluster_subject;
mod dns;
pub mod enis;
pub mod forecast;
pub mod network;
pub mod outside_vpc;
pub mod pre_destroy;
pub mod probe;
mod reader;
pub mod region;
mod stacks;
pub mod subjects;
pub mod subnets;
pub mod sweep;
mod tags;
pub mod targets;
mod terminating;

pub use self::reader::{Reader, incomplete};

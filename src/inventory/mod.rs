//! Every read of AWS and Kubernetes.

pub mod before_change;
pub mod cluster;
mod cluster_subject;
pub mod dns;
pub mod enis;
pub mod forecast;
mod global;
pub mod network;
pub mod outside_vpc;
pub mod pre_destroy;
pub mod probe;
mod reader;
pub mod region;
pub mod scan;
mod stacks;
pub mod subjects;
pub mod subnets;
pub mod sweep;
mod tags;
pub mod targets;
mod terminating;

pub use self::reader::{Reader, incomplete};

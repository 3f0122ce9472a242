//! AWS, Kubernetes and Terraform: outside data in, plain records out.

pub mod aws;
pub mod input;
pub mod kube;
pub mod process;
pub mod programs;
pub mod shell;
pub mod snapshot_file;
pub mod terraform;
mod tls;

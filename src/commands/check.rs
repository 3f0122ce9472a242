//! `unmoor-eks check`: shows while a stack is built that its hook will work when it is destroyed.

use std::time::Duration;

use serde_json::json;
use unmoor_core::base::error::{Error, Result};
use unmoor_core::base::exit::Exit;
use unmoor_core::base::ids;

use super::options::{Session, Switch};
use crate::inventory::{network, probe};
use crate::report::outcome::Outcome;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// A VPC that was made a moment ago may not be listed yet.
const LISTING_LAG: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Also check that this VPC can be seen
    #[arg(long, value_name = "ID", value_parser = ids::vpc)]
    vpc_id: Option<String>,
    #[command(flatten)]
    switch: Switch,
    #[command(flatten)]
    session: Session,
}

pub async fn run(options: Options) -> Result<Outcome> {
    let aws = options.session.open(DEFAULT_TIMEOUT).await?;
    let account = &probe::caller(&aws).await?.account;
    let region = &aws.shell.region;
    if let Some(id) = &options.vpc_id
        && !network::vpc_appears(&aws, id, LISTING_LAG).await?
    {
        return Err(Error::failed(format!(
            "{id} was not found in region {region} of account {account}, \
             so the hook would take it for gone"
        ))
        .hint(
            "helpers do not see the provider block: give the module the VPC's region, \
             and the provider's endpoint_url if it has one",
        ));
    }
    Outcome::json(
        Exit::Done,
        &json!({"status": "ok", "account_id": account, "region": region}),
    )
}
